import { userInfo } from 'node:os';
import { delimiter, join } from 'node:path';
import { makeCertificates } from './certificates.ts';
import { launch, run } from './command.ts';
import { freePort } from './free-port.ts';
import { installed } from './install.ts';
import { startServer } from './server.ts';

/** Each would change values for a client that relied on the usual one. */
export const AWKWARD_SETTINGS = [
  '--sql-mode=NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH,EMPTY_STRING_IS_NULL',
  '--default-time-zone=+05:30',
  '--character-set-server=latin1',
  '--skip-character-set-client-handshake',
  '--autocommit=0',
  '--innodb-flush-log-at-trx-commit=0',
  '--log-bin=binlog',
  '--binlog-format=ROW',
  '--binlog-row-metadata=FULL',
];

const MYSQL_8 = 'mysql-server=8.4.2';
/** The binary log has its default settings, which a mirror must cope with. */
const MYSQL_8_SETTINGS = [
  '--sql-mode=NO_BACKSLASH_ESCAPES,PAD_CHAR_TO_FULL_LENGTH',
  '--default-time-zone=+05:30',
  '--character-set-server=latin1',
  '--autocommit=0',
  '--innodb-flush-log-at-trx-commit=0',
  '--sync-binlog=0',
];

export interface MysqlService {
  /** A superuser's URL, with no database. */
  readonly url: string;
  /** It signed the server's certificate. */
  readonly caFile: string;
  stop(): Promise<void>;
}

/** Starts a throwaway MariaDB on loopback. `serverNames` are those in its certificate. */
export async function startMysql(
  settings: readonly string[] = AWKWARD_SETTINGS,
  serverNames?: string,
): Promise<MysqlService> {
  const port = await freePort();
  const { folder, stop } = await startServer({
    name: 'mariadb',
    async start(cwd) {
      // Debian keeps the server off a user's PATH.
      const options = { cwd, env: { PATH: [process.env.PATH, '/usr/sbin'].join(delimiter) } };
      const common = ['--no-defaults', `--datadir=${join(cwd, 'data')}`, `--user=${userInfo().username}`];
      await makeCertificates(cwd, serverNames);
      await run(
        'mariadb-install-db',
        [...common, '--auth-root-authentication-method=normal', '--skip-test-db'],
        options,
      );
      const address = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${join(cwd, 'socket')}`];
      const tls = [`--ssl-cert=${join(cwd, 'server.crt')}`, `--ssl-key=${join(cwd, 'server.key')}`];
      return launch('mariadbd', [...common, ...address, ...tls, ...settings], options);
    },
    isReady: (command) => command.output().includes('ready for connections'),
  });
  return { url: `mysql://root@127.0.0.1:${port}`, caFile: join(folder, 'ca.crt'), stop };
}

/** Starts a throwaway MySQL 8 on loopback. */
export async function startMysql8(): Promise<MysqlService> {
  const home = join(await installed('mysql8', MYSQL_8, installMysql8), 'env');
  const mysqld = join(home, 'bin/mysqld');
  const port = await freePort();
  const { folder, stop } = await startServer({
    name: 'mysql8',
    async start(cwd) {
      const common = [
        '--no-defaults',
        `--basedir=${home}`,
        `--datadir=${join(cwd, 'data')}`,
        `--user=${userInfo().username}`,
        '--mysqlx=OFF',
        '--innodb-redo-log-capacity=16M',
        '--innodb-doublewrite=OFF',
        `--ssl-cert=${join(cwd, 'server.crt')}`,
        `--ssl-key=${join(cwd, 'server.key')}`,
      ];
      await makeCertificates(cwd);
      await run(mysqld, [...common, '--initialize-insecure'], { cwd });
      const address = ['--bind-address=127.0.0.1', `--port=${port}`, `--socket=${join(cwd, 'socket')}`];
      return launch(mysqld, [...common, ...address, ...MYSQL_8_SETTINGS], { cwd });
    },
    isReady: (command) => command.output().includes('ready for connections'),
  });
  return { url: `mysql://root@127.0.0.1:${port}`, caFile: join(folder, 'ca.crt'), stop };
}

// The server finds its libraries by relative paths, so the folder can be renamed afterwards.
async function installMysql8(cwd: string): Promise<void> {
  const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
  await run('micromamba', ['create', ...options, '--prefix', join(cwd, 'env'), MYSQL_8], { cwd });
}

/** The command of MariaDB's own client, in the usual settings, with a tab between cells. */
export function mysqlClient(url: string): string[] {
  const { hostname, port, username, pathname } = new URL(url);
  return [
    'mariadb',
    '--no-defaults',
    ...[
      `--host=${hostname}`,
      `--port=${port}`,
      `--user=${username}`,
      '--protocol=tcp',
      '--batch',
      '--raw',
      '--skip-column-names',
    ],
    '--default-character-set=utf8mb4',
    `--init-command=set names utf8mb4, sql_mode = '', time_zone = '+00:00', autocommit = 1`,
    ...(pathname.length > 1 ? [pathname.slice(1)] : []),
  ];
}
