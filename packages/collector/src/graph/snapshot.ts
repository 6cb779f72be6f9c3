import { promisify } from 'node:util';
import { deserialize, serialize } from 'node:v8';
import { constants, deflate, inflate } from 'node:zlib';
import { messageOf } from '@faucet/core';
import { type BuilderState, revived, type Skipped, STATE_SHARING, STATE_VERSION } from '@faucet/graph';
import type { ServerContext } from '../context.ts';
import type { Arrivals } from './arrivals.ts';
import { pack, unpack } from './packing.ts';

const SLOT = 'graph';
/** The last two digits are for this file's own fields. */
export const SNAPSHOT_VERSION: number = STATE_VERSION * 100 + 3;
const CHUNK_BYTES = 1024 * 1024;
/** Several chunks would be copied into one. The pages that are not filled take no memory. */
const ONE_CHUNK_BYTES = 128 * 1024 * 1024;

/** All that was made of the log up to a position. It only saves time: the log always gives it again. */
export interface Snapshot {
  position: number;
  /** How many events retention had removed when the graph last let its old runs go. */
  removed: number;
  readonly builder: BuilderState;
  readonly skipped: Skipped;
  readonly arrivals: Arrivals;
}

/** It is copied before the first wait, so events may go on arriving. */
export async function saveSnapshot({ store }: ServerContext, snapshot: Snapshot): Promise<void> {
  const packed = await promisify(deflate)(serialize(pack(snapshot, STATE_SHARING)), {
    level: constants.Z_BEST_SPEED,
    chunkSize: CHUNK_BYTES,
  });
  await store.save(SLOT, SNAPSHOT_VERSION, packed);
}

export async function loadSnapshot({ store, log }: ServerContext): Promise<Snapshot | undefined> {
  const packed = await store.load(SLOT, SNAPSHOT_VERSION);
  if (packed === undefined) return undefined;
  try {
    const bytes = await promisify(inflate)(packed, { chunkSize: ONE_CHUNK_BYTES });
    const snapshot = unpack(deserialize(bytes)) as Snapshot;
    revived(snapshot.builder);
    return snapshot;
  } catch (thrown) {
    // It is damaged, or a later Node wrote it.
    log.warn(`cannot read the graph's snapshot, so the graph is built from the log: ${messageOf(thrown)}`);
    return undefined;
  }
}
