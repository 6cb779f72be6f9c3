import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installed } from './install.ts';
import { installedRclone } from './s3.ts';
import { startServer } from './server.ts';

const PACKAGE = 'azurite@3.35.0';
const ACCOUNT = 'shoplake';
const CONTAINER = 'faucet-test';

export interface AzureService {
  /** Of the account. */
  readonly url: string;
  readonly container: string;
  /** For faucet, and for rclone, whose remote `azure:` is this server. */
  readonly env: Readonly<Record<string, string>>;
  stop(): Promise<void>;
}

/** Starts Azurite, Microsoft's emulator of Blob Storage, on loopback. It checks signatures. */
export async function startAzure(): Promise<AzureService> {
  const home = await installed('azure', PACKAGE, (cwd) =>
    run('npm', ['install', '--prefix', cwd, '--ignore-scripts', '--no-audit', '--no-fund', PACKAGE], { cwd }),
  );
  const rclone = await installedRclone();
  const port = await freePort();
  const url = `http://127.0.0.1:${port}/${ACCOUNT}`;
  const key = randomBytes(64).toString('base64');
  const env = {
    AZURE_STORAGE_CONNECTION_STRING: `AccountName=${ACCOUNT};AccountKey=${key};BlobEndpoint=${url}`,
    RCLONE_CONFIG: '/dev/null',
    RCLONE_CONFIG_AZURE_TYPE: 'azureblob',
    RCLONE_CONFIG_AZURE_ACCOUNT: ACCOUNT,
    RCLONE_CONFIG_AZURE_KEY: key,
    RCLONE_CONFIG_AZURE_ENDPOINT: url,
  };
  const flags = `--blobHost 127.0.0.1 --blobPort ${port} --inMemoryPersistence --disableTelemetry --skipApiVersionCheck --silent`;
  const main = join(home, 'node_modules/azurite/dist/src/blob/main.js');
  const server = await startServer({
    name: 'azure',
    start: (cwd) =>
      launch(process.execPath, [main, ...flags.split(' ')], {
        cwd,
        env: { AZURITE_ACCOUNTS: `${ACCOUNT}:${key}` },
      }),
    isReady: async (command) =>
      command.output().includes('listens') &&
      (await run(rclone, ['mkdir', `azure:${CONTAINER}`], { cwd: home, env }).then(() => true)),
  });
  return { url, container: CONTAINER, env, stop: server.stop };
}
