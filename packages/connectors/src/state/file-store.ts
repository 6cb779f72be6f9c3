import { mkdir, readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import {
  checkLocalPath,
  defineStateStore,
  option,
  type ProbeResult,
  probe,
  type StateLease,
} from '@faucet/core';
import { failing, unlessMissing } from '@faucet/files/bytes/file-errors.ts';
import { checkWritable, readWhole } from '@faucet/files/locations/local/commit/paths.ts';
import { clearAbandonedWork } from '@faucet/files/locations/local/commit/recovery.ts';
import { replaceFile } from '@faucet/files/locations/local/commit/staged-file.ts';
import { takeLock } from '@faucet/files/locations/local/commit/work-files.ts';
import { LEASE_TIMEOUT_MS, stateLocked } from './locked.ts';

const SUFFIX = '.json';

export const fileStore = defineStateStore({
  type: 'file',
  summary: 'Keeps each bookmark in a JSON file of its own.',
  options: option.object('', {
    path: option.string('The folder. It is made if it is missing.').example('state'),
  }),
  check: ({ path }) => checkLocalPath('path', path),
  create({ path: folder }) {
    const fail = failing('write', folder);
    return {
      isDurable: true,
      lease: (key) => lease(folder, key).catch(fail),
      read: (prefix) => readAll(folder, prefix).catch(fail),
      async *probe(): AsyncGenerator<ProbeResult> {
        yield await probe('folder', () =>
          checkWritable(join(folder, `any${SUFFIX}`)).then(() => `${folder} can be written`, fail),
        );
      },
    };
  },
});

async function lease(folder: string, key: string): Promise<StateLease> {
  const path = join(folder, key.replaceAll(':', '%3A') + SUFFIX);
  await mkdir(folder, { recursive: true });
  const lock = await takeLock(path, 'lease', { timeoutMs: LEASE_TIMEOUT_MS });
  if (lock === undefined) throw stateLocked(key);
  const release = (): Promise<void> => lock.remove().catch(() => {});
  try {
    await clearAbandonedWork(path);
    return {
      stored: await readState(path),
      save: (json) => replaceFile(path, `${json}\n`),
      clear: () => rm(path, { force: true }),
      release,
    };
  } catch (thrown) {
    await release();
    throw thrown;
  }
}

function readState(path: string): Promise<string | undefined> {
  return readWhole(path).catch(unlessMissing).catch(failing('read', path));
}

async function readAll(folder: string, prefix: string): Promise<Map<string, string>> {
  const states = new Map<string, string>();
  for (const name of (await readdir(folder).catch(unlessMissing)) ?? []) {
    const key = name.slice(0, -SUFFIX.length).replaceAll('%3A', ':');
    if (!name.endsWith(SUFFIX) || !key.startsWith(prefix)) continue;
    const state = await readState(join(folder, name));
    if (state !== undefined) states.set(key, state);
  }
  return states;
}
