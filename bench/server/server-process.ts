import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';

const TICKS_PER_SECOND = 100;

export interface ServerProcess {
  readonly url: string;
  /** User and system time so far. It is read from /proc, as the memory is. */
  cpuSeconds(): number;
  peakMiB(): number;
  stop(signal?: NodeJS.Signals): Promise<unknown>;
}

/** Runs Node with these arguments, until it says where it listens. */
export async function startProcess(args: readonly string[], cwd: string): Promise<ServerProcess> {
  const env = { ...process.env, NODE_EXTRA_CA_CERTS: undefined };
  const child = spawn(process.execPath, args, { cwd, env, stdio: ['ignore', 'inherit', 'pipe'] });
  const ended = once(child, 'close');
  const url = await new Promise<string>((resolve, reject) => {
    let said = '';
    child.stderr.on('data', (text) => {
      said += text;
      const [, found] = /listening on (\S+)\n/.exec(said) ?? [];
      if (found !== undefined) resolve(found);
    });
    ended.then(() => reject(new Error(`the server ended:\n${said}`)));
  });
  const about = (file: string): string => readFileSync(`/proc/${child.pid}/${file}`, 'utf8');
  return {
    url,
    cpuSeconds(): number {
      const [user, system] = about('stat').split(') ')[1]!.split(' ').slice(11);
      return (Number(user) + Number(system)) / TICKS_PER_SECOND;
    },
    peakMiB: () => Number(/VmHWM:\s*(\d+)/.exec(about('status'))![1]) / 1024,
    stop(signal: NodeJS.Signals = 'SIGTERM'): Promise<unknown> {
      child.kill(signal);
      return ended;
    },
  };
}
