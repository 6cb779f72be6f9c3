import { homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { type Copy, digestOf } from '@faucet/alerts/memory.ts';
import type { AlertSettings, Environment } from '@faucet/config';
import type { ShardFlags } from '../flags.ts';
import { fileStoreAt, type LoadFlags, type Session } from '../session.ts';

export type MemoryFlags = Pick<LoadFlags, 'profile' | 'statePath'> & ShardFlags;

/** Where a job's alerts are remembered: on this machine, and in the pipeline's state store if it has one. */
export async function memoryCopies(
  { path, pipeline, params, state }: AlertSettings,
  env: Environment,
  { profile, statePath, shard }: MemoryFlags,
  session: Session,
): Promise<Copy[]> {
  // The success of one region, profile or shard must not pass for the recovery of another.
  const job = [
    session.secrets.masked(pipeline),
    profile || null,
    params,
    shard && [shard.index, shard.count],
  ];
  const folder = join(env.XDG_STATE_HOME || join(homedir(), '.local/state'), 'faucet/alerts');
  const local = { store: await fileStoreAt(folder).create(session), key: digestOf(resolve(path), job) };
  const store = await (statePath === undefined ? state : fileStoreAt(statePath))?.create(session);
  return store?.isDurable ? [local, { store, key: `faucet-alerts-${digestOf(job)}` }] : [local];
}
