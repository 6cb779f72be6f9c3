import { type Command, launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installPython, pythonIn } from './python.ts';
import { startServer } from './server.ts';

const SEED = 'import sqlite3, sys; sqlite3.connect("shop.db").executescript(sys.argv[1])';

export interface DatasetteService {
  readonly url: string;
  stop(): Promise<void>;
}

/** Starts Datasette on loopback, serving the database `shop` that this SQLite script makes. */
export async function startDatasette(script: string): Promise<DatasetteService> {
  const python = pythonIn(await installPython('datasette'));
  const port = await freePort();
  const { stop } = await startServer({
    name: 'datasette',
    async start(cwd: string): Promise<Command> {
      await run(python, ['-c', SEED, script], { cwd });
      // A busy machine would otherwise fail a page that takes over a second.
      const patience = ['--setting', 'sql_time_limit_ms', '60000'];
      return launch(
        python,
        ['-m', 'datasette', 'shop.db', '--host=127.0.0.1', `--port=${port}`, ...patience],
        { cwd },
      );
    },
    isReady: (command: Command): boolean => command.output().includes('Uvicorn running'),
  });
  return { url: `http://127.0.0.1:${port}`, stop };
}
