// A folder of the test's own in each place that a `file` source or sink can name. Its methods do not go through faucet.
import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { inject, onTestFinished, vi } from 'vitest';
import { installedRclone } from '../../scripts/services/s3.ts';
import { s3Folder } from './s3.ts';
import { scratchFolder } from './scratch.ts';

/** Hidden files too, by their paths within the folder. */
export function filesUnder(folder) {
  const entries = existsSync(folder) ? readdirSync(folder, { recursive: true, withFileTypes: true }) : [];
  const paths = entries.filter((entry) => entry.isFile()).map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.sort().map((path) => [relative(folder, path), readFileSync(path)]));
}

const onDisk = (folder) => ({
  put: async (files) => cpSync(scratchFolder(files), folder, { recursive: true }),
  files: async () => filesUnder(folder),
});

export async function rclone(...args) {
  return (await promisify(execFile)(await installedRclone(), args, { env: inject('services') })).stdout;
}

const throughRclone = (remote) => ({
  remote,
  put: (files, ...flags) => rclone('copy', '--ignore-times', ...flags, scratchFolder(files), remote),
  async files() {
    const copy = scratchFolder();
    // rclone fails on a folder with no files.
    await rclone('copy', '--retries=1', remote, copy).catch(
      (thrown) => /not found/.test(thrown.stderr) || Promise.reject(thrown),
    );
    return filesUnder(copy);
  },
});

/** Each gives `url`, which ends in a slash, the `options` that reach it, and its `namespace` and `name` in lineage. */
export const PLACES = {
  local: {
    open() {
      const folder = join(scratchFolder(), 'place');
      return { ...onDisk(folder), url: `${folder}/`, options: {}, namespace: 'file', name: folder };
    },
  },
  s3: {
    needs: 'S3_URL',
    open() {
      const { bucket, prefix, remote, url } = s3Folder();
      const names = { namespace: `s3://${bucket}`, name: prefix.slice(0, -1) };
      return {
        ...throughRclone(remote),
        ...names,
        url: `s3://${bucket}/${prefix}`,
        options: { s3: { endpoint_url: url } },
      };
    },
  },
  gcs: {
    needs: 'GCS_URL',
    open() {
      const { GCS_URL, GCS_BUCKET } = inject('services');
      const name = randomUUID();
      const objects = `storage/v1/b/${GCS_BUCKET}/o`;
      return {
        url: `gs://${GCS_BUCKET}/${name}/`,
        options: { gcs: { auth: { type: 'anonymous' }, storage_host: GCS_URL } },
        namespace: `gs://${GCS_BUCKET}`,
        name,
        async put(files, query = '') {
          for (const [key, body] of Object.entries(files)) {
            const url = `${GCS_URL}/upload/${objects}?uploadType=media&name=${encodeURIComponent(`${name}/${key}`)}${query}`;
            await (await fetch(url, { method: 'POST', body })).text();
          }
        },
        async files() {
          const { items = [] } = await (await fetch(`${GCS_URL}/${objects}?prefix=${name}/`)).json();
          const bytesOf = async (key) =>
            Buffer.from(
              await (await fetch(`${GCS_URL}/${objects}/${encodeURIComponent(key)}?alt=media`)).arrayBuffer(),
            );
          return Object.fromEntries(
            await Promise.all(
              items.map(async (item) => [item.name.slice(name.length + 1), await bytesOf(item.name)]),
            ),
          );
        },
      };
    },
  },
  azure: {
    needs: 'AZURE_URL',
    open() {
      const { AZURE_CONTAINER, AZURE_STORAGE_CONNECTION_STRING } = inject('services');
      vi.stubEnv('AZURE_STORAGE_CONNECTION_STRING', AZURE_STORAGE_CONNECTION_STRING);
      onTestFinished(() => void vi.unstubAllEnvs());
      const name = randomUUID();
      const namespace = `wasbs://${AZURE_CONTAINER}@shoplake.dfs.core.windows.net`;
      return {
        ...throughRclone(`azure:${AZURE_CONTAINER}/${name}`),
        url: `az://${AZURE_CONTAINER}/${name}/`,
        options: {},
        namespace,
        name,
      };
    },
  },
  sftp: {
    needs: 'SFTP_URL',
    open() {
      const { SFTP_URL, SFTP_FOLDER, SFTP_KNOWN_HOSTS } = inject('services');
      const name = `/${randomUUID()}`;
      return {
        ...onDisk(SFTP_FOLDER + name),
        // The server caches a folder's listing for 100 ms.
        put: (files) =>
          onDisk(SFTP_FOLDER + name)
            .put(files)
            .then(() => sleep(110)),
        url: `${SFTP_URL}${name}/`,
        options: { sftp: { known_hosts: { mode: 'strict', known_hosts_path: SFTP_KNOWN_HOSTS } } },
        namespace: `file://${new URL(SFTP_URL).host}`,
        name,
      };
    },
  },
};

/** Those whose server is running, for `describe.each`. */
export const runningPlaces = () =>
  Object.entries(PLACES).filter(([, { needs }]) => needs === undefined || inject('services')[needs]);
