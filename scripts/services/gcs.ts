import { join } from 'node:path';
import { launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installed } from './install.ts';
import { startServer } from './server.ts';

const MODULE = 'github.com/fsouza/fake-gcs-server@v1.56.1';
const BUCKET = 'faucet-test';

export interface GcsService {
  readonly url: string;
  readonly bucket: string;
  stop(): Promise<void>;
}

/** Starts fake-gcs-server on loopback. It takes any credentials, and none. */
export async function startGcs(): Promise<GcsService> {
  // No registry has a build by its makers. Compiling it takes two minutes of one core.
  const home = await installed('gcs', MODULE, (cwd) =>
    run('go', ['install', MODULE], { cwd, env: { GOBIN: cwd, CGO_ENABLED: '0' } }),
  );
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  const flags = `-scheme http -host 127.0.0.1 -port ${port} -backend memory -log-level error -external-url ${url}`;
  const body = JSON.stringify({ name: BUCKET });
  const server = await startServer({
    name: 'gcs',
    start: (cwd) =>
      launch(join(home, 'fake-gcs-server'), [...flags.split(' '), '-public-host', `127.0.0.1:${port}`], {
        cwd,
      }),
    isReady: () =>
      fetch(`${url}/storage/v1/b`, { method: 'POST', body }).then(
        ({ ok }) => ok,
        () => false,
      ),
  });
  return { url, bucket: BUCKET, stop: server.stop };
}
