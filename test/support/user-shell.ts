import { execFile } from 'node:child_process';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, vi } from 'vitest';
import { CLI } from './cli.ts';
import { scratchFolder } from './scratch.ts';

const GUARD = fileURLToPath(new URL('named-servers-only.cjs', import.meta.url));

function addressOf(server) {
  if (!server.includes('://')) return server;
  const { protocol, hostname, port } = new URL(server);
  return `${hostname}:${port || { 'http:': 80, 'https:': 443 }[protocol]}`;
}

/**
 * A shell in the folder `here` of these files, with `faucet` and these shell `programs` on its PATH, and none of this
 * process's settings. faucet can connect only to the servers in the variables that end in _URL, _HOST or _BROKERS.
 */
export function userShell({ files = {}, programs = {}, env = {} }) {
  const scripts = Object.entries({ faucet: `exec '${process.execPath}' -- '${CLI}' "$@"`, ...programs });
  const root = scratchFolder({
    ...files,
    ...Object.fromEntries(scripts.map(([name, script]) => [`bin/${name}`, `#!/bin/sh\n${script}\n`])),
  });
  for (const [name] of scripts) chmodSync(join(root, 'bin', name), 0o755);
  const here = join(root, 'here');
  const servers = Object.entries(env).filter(([name]) => /_(URL|HOST|BROKERS)$/.test(name));
  const variables = {
    ...env,
    PATH: `${join(root, 'bin')}:${process.env.PATH}`,
    HOME: root,
    PGPASSWORD: process.env.PGPASSWORD,
    METADATA_SERVER_DETECTION: 'none',
    AWS_EC2_METADATA_DISABLED: 'true',
    NODE_OPTIONS: `--require ${JSON.stringify(GUARD)}`,
    ALLOWED_ADDRESSES: servers.map(([, server]) => addressOf(server)).join(),
  };
  const bash = (script) =>
    promisify(execFile)('bash', ['-O', 'expand_aliases', '-ec', script], { cwd: here, env: variables });
  return {
    here,
    bash,
    /** Starts a command that goes on until the test ends. Gives what it has printed, once that fits `ready`. */
    async inBackground(command, ready) {
      const ended = bash(`exec ${command}`);
      let stdout = '';
      ended.child.stdout.on('data', (text) => (stdout += text));
      const settled = ended.catch(() => {});
      onTestFinished(() => ended.child.kill('SIGKILL') && settled);
      await vi.waitUntil(() => ready.test(stdout) || ended.child.exitCode !== null, { timeout: 60_000 });
      return { stdout, code: ended.child.exitCode ?? 0 };
    },
    read: (name, encoding = 'utf8') => readFileSync(join(here, name), encoding),
    /** Gives the summary of a run that succeeds with no warning. */
    async run(flags = '') {
      const { stderr } = await bash(`faucet run ${flags} --log-format text --output json >&2`);
      expect(stderr).not.toMatch(/^warn/m);
      return JSON.parse(stderr.trimEnd().split('\n').at(-1));
    },
  };
}
