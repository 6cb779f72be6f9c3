import { randomBytes } from 'node:crypto';
import { join } from 'node:path';
import { launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installed } from './install.ts';
import { startServer } from './server.ts';

const PACKAGE = 'vault=2.0.1';

export interface VaultService {
  readonly url: string;
  /** It may do anything. */
  readonly token: string;
  stop(): Promise<void>;
}

/** Starts Vault in its development mode on loopback: unsealed, in memory, and with KV version 2 at `secret/`. */
export async function startVault(): Promise<VaultService> {
  const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  const home = await installed('vault', PACKAGE, (cwd) =>
    run('micromamba', ['create', ...options, '--prefix', join(cwd, 'env'), PACKAGE], { cwd }),
  );
  const address = `127.0.0.1:${await freePort()}`;
  const token = randomBytes(12).toString('hex');
  const flags = `-dev -dev-root-token-id=${token} -dev-no-store-token -dev-listen-address=${address}`;
  const { stop } = await startServer({
    name: 'vault',
    start: (cwd) =>
      launch(join(home, 'env/bin/vault'), ['server', ...flags.split(' ')], { cwd, env: { HOME: cwd } }),
    isReady: (command) => command.output().includes('Root Token:'),
  });
  return { url: `http://${address}`, token, stop };
}
