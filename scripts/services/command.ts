import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { basename } from 'node:path';

const KEPT_OUTPUT_CHARS = 16_000;
const TAIL_LINES = 30;

const INSTALL_HINTS: Readonly<Record<string, string>> = {
  go: 'Install Go 1.26 or later (see go.dev). It compiles fake-gcs-server.',
  java: 'Install Java 17 or later (apt-get install default-jre-headless, or brew install openjdk).',
  micromamba:
    'Install micromamba (brew install micromamba, or see mamba.readthedocs.io). It fetches SeaweedFS and rclone.',
  'mariadb-install-db': 'Install MariaDB (apt-get install mariadb-server, or brew install mariadb).',
  mvn: 'Install Maven (apt-get install maven, or brew install maven).',
  openssl: 'Install OpenSSL (apt-get install openssl, or brew install openssl).',
  pgbouncer: 'Install PgBouncer (apt-get install pgbouncer, or brew install pgbouncer).',
  'python3.13':
    'Install Python 3.13 (apt-get install python3.13-venv, brew install python@3.13, or pyenv install 3.13).',
};

export interface CommandOptions {
  readonly cwd: string;
  /** Added to this process's environment. */
  readonly env?: Readonly<Record<string, string>>;
  /** It starts programs of its own, which must end with it. */
  readonly hasWorkers?: boolean;
  /** Whom it runs as. */
  readonly user?: { readonly uid: number; readonly gid: number };
}

export interface Command {
  readonly child: ChildProcess;
  /** Resolves to the exit code, or to the name of the signal that ended the program. */
  readonly ended: Promise<number | string>;
  /** The end of what the program has printed so far, on either stream. */
  output(): string;
  failure(summary: string): Error;
  kill(): void;
}

/** Starts a program that does not outlive this process's exit. */
export async function launch(
  program: string,
  args: readonly string[],
  { cwd, env, hasWorkers, user }: CommandOptions,
): Promise<Command> {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: 'pipe',
    detached: hasWorkers,
    ...user,
  });
  await once(child, 'spawn').catch((cause: NodeJS.ErrnoException): never => {
    const hint = INSTALL_HINTS[program];
    if (cause.code !== 'ENOENT' || hint === undefined) throw cause;
    throw new Error(`${program} was not found on the PATH. ${hint}`, { cause });
  });

  let output = '';
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding('utf8').on('data', (text: string): void => {
      output = (output + text).slice(-KEPT_OUTPUT_CHARS);
    });
  }
  function kill(): void {
    try {
      if (hasWorkers) process.kill(-child.pid!, 'SIGKILL');
      else child.kill('SIGKILL');
    } catch {
      // The whole group has ended already.
    }
  }
  child.once('exit', kill);
  process.once('exit', kill);
  const ended = once(child, 'close').then(([code, signal]): number | string => {
    process.off('exit', kill);
    return code ?? signal;
  });
  return {
    child,
    ended,
    kill,
    output: (): string => output,
    failure(summary: string): Error {
      const tail = output.trimEnd().split('\n').slice(-TAIL_LINES).join('\n');
      return new Error(`${summary} Its log ends:\n${tail}`);
    },
  };
}

/** Runs a program to its end. */
export async function run(program: string, args: readonly string[], options: CommandOptions): Promise<void> {
  const command = await launch(program, args, options);
  const status = await command.ended;
  if (status !== 0) throw command.failure(`${basename(program)} failed (${status}).`);
}

export function shellQuoted(value: string): string {
  return `'${value.replaceAll("'", "'\\''")}'`;
}
