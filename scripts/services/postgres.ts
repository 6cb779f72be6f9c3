import { execFile, execFileSync } from 'node:child_process';
import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { chown, mkdtemp, readdir, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { makeCertificates } from './certificates.ts';
import { freePort } from './free-port.ts';

export const POSTGRES_INSTALL_HINT =
  'Install PostgreSQL (apt-get install postgresql, or brew install postgresql), or set FAUCET_TEST_PG_URL to a superuser URL.';

const DEBIAN_VERSIONS = '/usr/lib/postgresql';

export interface PostgresService {
  /** A superuser's URL. */
  readonly url: string;
  /** Its data folder. */
  readonly folder: string;
  /** Stops it cleanly, does the work, and starts it again. */
  restart(meanwhile: () => Promise<unknown>): Promise<void>;
  stop(): Promise<void>;
}

/** The folder that holds initdb, pg_ctl and psql. Debian keeps the first two off the PATH. */
export function postgresBinaries(): string | undefined {
  const versions = existsSync(DEBIAN_VERSIONS) ? readdirSync(DEBIAN_VERSIONS) : [];
  const debian = versions
    .sort((a, b) => Number(b) - Number(a))
    .map((each) => join(DEBIAN_VERSIONS, each, 'bin'));
  const candidates = [...(process.env.PATH ?? '').split(delimiter), ...debian].map((folder) =>
    join(folder, 'initdb'),
  );
  const initdb = candidates.find((path) => existsSync(path));
  return initdb && dirname(realpathSync(initdb));
}

/** PostgreSQL and PgBouncer refuse to run as root. */
export function serverUser(): { uid: number; gid: number } | undefined {
  if (process.getuid?.() !== 0) return undefined;
  const idOfNobody = (flag: string): number =>
    Number(execFileSync('id', [flag, 'nobody'], { encoding: 'utf8' }));
  return { uid: idOfNobody('-u'), gid: idOfNobody('-g') };
}

/** Gives a folder, and the files in it, to the user that the servers run as. */
export async function giveToServer(folder: string): Promise<void> {
  const user = serverUser();
  if (user === undefined) return;
  for (const name of ['.', ...(await readdir(folder))]) await chown(join(folder, name), user.uid, user.gid);
}

/**
 * Starts a throwaway cluster on loopback. The default settings give up durability for speed.
 * `prepare` may add files to the data folder first.
 */
export async function startPostgres(
  settings: readonly string[] = [
    'fsync=off',
    'wal_level=logical',
    'max_replication_slots=40',
    'max_wal_senders=40',
  ],
  prepare?: (data: string) => Promise<void>,
): Promise<PostgresService> {
  const binaries = postgresBinaries();
  if (binaries === undefined) throw new Error(`No PostgreSQL server was found. ${POSTGRES_INSTALL_HINT}`);
  const user = serverUser();
  const folder = await mkdtemp(join(tmpdir(), 'faucet-postgres-'));
  const data = join(folder, 'data');
  await giveToServer(folder);
  const run = (program: string, ...args: string[]): Promise<unknown> =>
    promisify(execFile)(join(binaries, program), ['-D', 'data', ...args], { cwd: folder, ...user });

  const port = await freePort();
  const all = [`port=${port}`, 'listen_addresses=127.0.0.1', 'unix_socket_directories=', ...settings];
  await run('initdb', '--username=postgres', '--auth=trust', '--encoding=UTF8', '--no-locale', '--no-sync');
  await prepare?.(data);
  await giveToServer(data);
  const start = (): Promise<unknown> =>
    run('pg_ctl', 'start', '--wait', '--log=server.log', '-o', all.map((each) => `-c ${each}`).join(' '));
  await start();
  return {
    url: `postgres://postgres@127.0.0.1:${port}/postgres`,
    folder: data,
    async restart(meanwhile): Promise<void> {
      await run('pg_ctl', 'stop', '--wait', '--mode=fast');
      await meanwhile();
      await start();
    },
    async stop(): Promise<void> {
      await run('pg_ctl', 'stop', '--wait', '--mode=immediate');
      await rm(folder, { recursive: true, force: true });
    },
  };
}

/** A cluster in recovery, which follows no primary. */
export function startStandby(): Promise<PostgresService> {
  return startPostgres(undefined, (data) => writeFile(join(data, 'standby.signal'), ''));
}

/** A cluster with TLS and these lines for its pg_hba.conf. Its folder has the files of `makeCertificates`, and its Unix socket. */
export function startTlsPostgres(hba: string): Promise<PostgresService> {
  return startPostgres(
    ['fsync=off', 'ssl=on', 'ssl_ca_file=ca.crt', 'unix_socket_directories=.'],
    async (data) => {
      await makeCertificates(data);
      await writeFile(join(data, 'pg_hba.conf'), hba);
    },
  );
}
