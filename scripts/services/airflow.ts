import { randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { type Command, launch, run, shellQuoted } from './command.ts';
import { freePort } from './free-port.ts';
import { installPython, pythonIn } from './python.ts';
import { startServer } from './server.ts';

type Variables = Readonly<Record<string, string>>;

// The scheduler's log server would listen on every address.
const PARTS = 'airflow api-server & airflow scheduler --skip-serve-logs & airflow dag-processor & wait -n';
const READY_SECONDS = 600;

export interface AirflowSetup {
  readonly dagsFolder: string;
  /** An empty PostgreSQL database, for Airflow's own tables. */
  readonly databaseUrl: string;
  /** The id of a DAG that must have been read before Airflow counts as ready. */
  readonly dagId: string;
  /** Commands that tasks find on their PATH, besides `dbt` and `dbt-ol`. */
  readonly commands: Readonly<Record<string, readonly string[]>>;
  /** Airflow and its tasks get these. */
  readonly env: Variables;
}

export interface AirflowService {
  /** Of the REST API, which asks for no login. */
  readonly url: string;
  /** The tasks' logs are under it. */
  readonly logsFolder: string;
  stop(): Promise<void>;
}

/** Starts Airflow with the OpenLineage provider on loopback. It runs only the DAG runs that are triggered. */
export async function startAirflow(setup: AirflowSetup): Promise<AirflowService> {
  // The two pin different versions of their libraries.
  const [airflow, dbt] = await Promise.all([installPython('airflow'), installPython('dbt')]);
  // Each script is given to Python because its first line names the folder that it was installed in.
  const script = (home: string, name: string): string[] => [pythonIn(home), join(home, 'venv/bin', name)];
  const commands = {
    airflow: script(airflow, 'airflow'),
    dbt: script(dbt, 'dbt'),
    'dbt-ol': script(dbt, 'dbt-ol'),
    ...setup.commands,
  };
  const address = new URL(`http://127.0.0.1:${await freePort()}`);
  const url = `${address.origin}/api/v2`;
  const { folder, stop } = await startServer({
    name: 'airflow',
    readySeconds: READY_SECONDS,
    async start(cwd: string): Promise<Command> {
      const PATH = await pathWith(commands, join(cwd, 'bin'));
      const env = { ...settings(setup, address), AIRFLOW_HOME: cwd, PATH, ...setup.env };
      await run('airflow', ['db', 'migrate'], { cwd, env });
      return launch('bash', ['-c', PARTS], { cwd, env, hasWorkers: true });
    },
    isReady: (): Promise<boolean> =>
      fetch(`${url}/dags/${setup.dagId}`).then(
        ({ ok }: Response): boolean => ok,
        (): boolean => false,
      ),
  });
  return { url, logsFolder: join(folder, 'logs'), stop };
}

async function pathWith(commands: AirflowSetup['commands'], folder: string): Promise<string> {
  await mkdir(folder);
  for (const [name, words] of Object.entries(commands)) {
    const text = `#!/bin/sh\nexec ${words.map(shellQuoted).join(' ')} "$@"\n`;
    await writeFile(join(folder, name), text, { mode: 0o755 });
  }
  return `${folder}${delimiter}${process.env.PATH}`;
}

function settings({ dagsFolder, databaseUrl }: AirflowSetup, address: URL): Variables {
  return {
    AIRFLOW__DATABASE__SQL_ALCHEMY_CONN: databaseUrl.replace(/^postgres(ql)?:/, 'postgresql+psycopg2:'),
    AIRFLOW__CORE__DAGS_FOLDER: dagsFolder,
    AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: 'false',
    AIRFLOW__CORE__EXECUTOR: 'LocalExecutor',
    AIRFLOW__CORE__PARALLELISM: '4',
    AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_ALL_ADMINS: 'true',
    AIRFLOW__SCHEDULER__USE_JOB_SCHEDULE: 'false',
    AIRFLOW__API__HOST: address.hostname,
    AIRFLOW__API__PORT: address.port,
    AIRFLOW__API__BASE_URL: address.origin,
    AIRFLOW__API_AUTH__JWT_SECRET: randomBytes(64).toString('hex'),

    // Nothing leaves the machine. dbt looks for a newer version only in `dbt --version`, which nothing calls.
    AIRFLOW__CORE__LOAD_EXAMPLES: 'false',
    AIRFLOW__CORE__HOSTNAME_CALLABLE: 'socket.gethostname',
    OTEL_SDK_DISABLED: 'true',
    SCARF_ANALYTICS: 'false',
    DO_NOT_TRACK: '1',
    DBT_SEND_ANONYMOUS_USAGE_STATS: 'false',

    // The defaults give up too soon on a busy machine.
    AIRFLOW__CORE__DAGBAG_IMPORT_TIMEOUT: '300',
    AIRFLOW__DAG_PROCESSOR__DAG_FILE_PROCESSOR_TIMEOUT: '300',
    AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: '60',
    AIRFLOW__OPENLINEAGE__EXECUTION_TIMEOUT: '120',
    AIRFLOW__CORE__TASK_SUCCESS_OVERTIME: '120',
  };
}
