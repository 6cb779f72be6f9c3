// Soft-deleted rows outlive the config that made them, and a mirror may have no bookmark to say what that was.
// So the target has a record of the columns that all the rows of each table hide.
import { asFaucetError, type Sink } from '@faucet/core';
import { commitState } from './bookmark-keeper.ts';

/** Among the sink's states. No pipeline's key is like it, so it outlasts a reset or a new name. */
const KEY = 'masks@tables';
const FORMAT = 1;

export interface TableMasks {
  /** A digest of the config that last loaded the table. */
  readonly recipe: string;
  /** The source's columns that no row has in the clear. */
  readonly hidden: readonly string[];
}

/** By the target table's name. */
export type MaskRecord = ReadonlyMap<string, TableMasks>;

/** A record that cannot be read is empty, and so vouches for nothing. */
function decode(json: string | undefined): MaskRecord {
  try {
    const { format, tables } = JSON.parse(json ?? '{}');
    return new Map(format === FORMAT ? Object.entries(tables) : []);
  } catch {
    return new Map();
  }
}

function readJson(sink: Sink, signal: AbortSignal): Promise<string | undefined> | undefined {
  return sink.states?.read(KEY, signal).catch((thrown: unknown) => {
    if (asFaucetError(thrown).code !== 'PERMISSION_DENIED') throw thrown;
    return undefined;
  });
}

export async function readMasks(sink: Sink, signal: AbortSignal): Promise<MaskRecord> {
  return decode(await readJson(sink, signal));
}

/** Changes the entries of these tables. Shards and other mirrors may be changing theirs. */
export async function saveMasks(sink: Sink, changed: MaskRecord, signal: AbortSignal): Promise<void> {
  for (let previous = await readJson(sink, signal); ; ) {
    const tables = Object.fromEntries([...decode(previous), ...changed]);
    const json = JSON.stringify({ format: FORMAT, tables });
    try {
      return await commitState(sink, { key: KEY, json, previous }, signal);
    } catch (thrown) {
      const now = asFaucetError(thrown).code === 'STATE_LOCKED' ? await readJson(sink, signal) : previous;
      if (now === previous) throw thrown;
      previous = now;
    }
  }
}
