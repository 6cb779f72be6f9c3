import { mkdir, readdir, rename } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { type Command, launch } from './command.ts';
import { freePort } from './free-port.ts';
import { installJars, JVM_FLAGS } from './java.ts';
import { installPython, pythonIn } from './python.ts';
import { startServer } from './server.ts';

// The REST servlet is in the jar of Iceberg's tests.
const JARS = [
  'org.apache.iceberg:iceberg-core:1.10.1',
  'org.apache.iceberg:iceberg-core:1.10.1:tests',
  'org.apache.iceberg:iceberg-aws:1.10.1',
  'org.apache.iceberg:iceberg-aws-bundle:1.10.1',
  'org.apache.hadoop:hadoop-client-runtime:3.4.1',
  'org.eclipse.jetty:jetty-servlet:11.0.26',
  'org.xerial:sqlite-jdbc:3.50.3.0',
];
const LAUNCHER = fileURLToPath(new URL('iceberg-catalog.java', import.meta.url));
const DUCKDB_VERSION = 'v1.5.5';

export interface IcebergService {
  readonly url: string;
  /** A Python that has pyiceberg. */
  readonly python: string;
  /** DuckDB's iceberg, avro and httpfs extensions, laid out as a repository and as an installation both are. */
  readonly extensions: string;
  stop(): Promise<void>;
}

/** Starts Apache Iceberg's REST catalog. Its warehouse is a temporary folder, unless `properties` names another. */
export async function startIceberg(
  properties: Readonly<Record<string, string>> = {},
): Promise<IcebergService> {
  const [classPath, home, port] = await Promise.all([
    installJars('iceberg-catalog', JARS),
    installPython('iceberg', gatherExtensions),
    freePort(),
  ]);
  const { stop } = await startServer({
    name: 'iceberg',
    start(cwd: string): Promise<Command> {
      const settings = Object.entries({
        type: 'jdbc',
        uri: 'jdbc:sqlite:catalog.db?synchronous=off',
        clients: '1',
        warehouse: `file://${cwd}/warehouse`,
        ...properties,
      }).map((pair) => pair.join('='));
      const java = [...JVM_FLAGS, `-Djava.io.tmpdir=${cwd}`, '-cp', classPath];
      return launch('java', [...java, LAUNCHER, String(port), ...settings], { cwd });
    },
    isReady: (command: Command): boolean => command.output().includes('The catalog is ready'),
  });
  return {
    url: `http://127.0.0.1:${port}`,
    python: pythonIn(home),
    extensions: join(home, 'extensions'),
    stop,
  };
}

async function gatherExtensions(home: string): Promise<void> {
  const system = process.platform === 'darwin' ? 'osx' : process.platform;
  const platform = `${system}_${process.arch === 'x64' ? 'amd64' : process.arch}`;
  const folder = join(home, 'extensions', DUCKDB_VERSION, platform);
  await mkdir(folder, { recursive: true });
  for (const path of await readdir(join(home, 'venv/lib'), { recursive: true }))
    if (path.endsWith('.duckdb_extension'))
      await rename(join(home, 'venv/lib', path), join(folder, basename(path)));
}
