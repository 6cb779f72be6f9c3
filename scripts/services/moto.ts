import { launch } from './command.ts';
import { freePort } from './free-port.ts';
import { installPython, pythonIn } from './python.ts';
import { startServer } from './server.ts';

export interface MotoService {
  readonly url: string;
  stop(): Promise<void>;
}

/** Starts moto, an emulator of AWS, on loopback for its Secrets Manager. It takes any credentials. */
export async function startMoto(): Promise<MotoService> {
  const home = await installPython('moto');
  const port = await freePort();
  const { stop } = await startServer({
    name: 'moto',
    start: (cwd) =>
      launch(pythonIn(home), ['-m', 'moto.server', '-H', '127.0.0.1', '-p', String(port)], { cwd }),
    isReady: (command) => command.output().includes('Running on'),
  });
  return { url: `http://127.0.0.1:${port}`, stop };
}
