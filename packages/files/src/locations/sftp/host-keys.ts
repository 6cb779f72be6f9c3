// Checks a server's key against OpenSSH's known_hosts files.

import { createHash, createHmac } from 'node:crypto';
import { appendFile, mkdir, readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { FaucetError } from '@faucet/core';
import { failing, unlessMissing } from '../../bytes/file-errors.ts';
import type { SftpSettings } from './options.ts';

const SYSTEM_FILE = '/etc/ssh/ssh_known_hosts';

interface KnownKey {
  readonly marker: string | undefined;
  readonly type: string;
  readonly key: string;
}

export interface HostCheck {
  /** The types of the host's known keys. The server has several, and must be asked for one of these. */
  readonly types: readonly string[];
  /** Throws unless the key may be trusted. */
  verify(key: Buffer): Promise<void>;
}

export async function hostCheck({ host, port, known_hosts: policy }: SftpSettings): Promise<HostCheck> {
  const name = port === 22 ? host.toLowerCase() : `[${host.toLowerCase()}]:${port}`;
  const refusal = (key: Buffer, problem: string, hint: string): FaucetError =>
    new FaucetError('CONNECTION_FAILED', `the key of ${name}, ${fingerprintOf(key)}, ${problem}`, { hint });
  const changed =
    "Someone may be in between. If the server's owner confirms the new key, put it in place of the old.";
  if (policy.mode === 'insecure') return { types: [], verify: async () => {} };
  if (policy.mode === 'fingerprint') {
    const wanted = `SHA256:${policy.sha256.replace(/^SHA256:|=+$/g, '')}`;
    return {
      types: [],
      async verify(key) {
        if (fingerprintOf(key) !== wanted)
          throw refusal(key, 'is not the one in known_hosts.sha256', changed);
      },
    };
  }
  const path = policy.known_hosts_path ?? join(homedir(), '.ssh', 'known_hosts');
  const own = (await readFile(path, 'utf8').catch(unlessMissing).catch(failing('read', path))) ?? '';
  const system = policy.known_hosts_path ? '' : await readFile(SYSTEM_FILE, 'utf8').catch(() => '');
  const entries = keysOf(name, `${own}\n${system}`);
  const known = entries.filter(({ marker }) => marker === undefined);
  return {
    types: known.map(({ type }) => type),
    async verify(key) {
      const text = key.toString('base64');
      if (entries.some((entry) => entry.marker === '@revoked' && entry.key === text))
        throw refusal(key, `is revoked in ${path}`, "Ask the server's owner for a new key.");
      if (known.some((entry) => entry.key === text)) return;
      if (known.length > 0) throw refusal(key, `is not the one in ${path}`, changed);
      if (policy.mode === 'strict' || entries.some(({ marker }) => marker === '@cert-authority')) {
        const hint = `Check that fingerprint with the server's owner. Then add the output of ssh-keyscan -p ${port} ${host} to the file, or set known_hosts: {mode: fingerprint, sha256: ${fingerprintOf(key)}}.`;
        throw refusal(key, `is not in ${path}`, hint);
      }
      const line = `${/[^\n]$/.test(own) ? '\n' : ''}${name} ${key.toString('latin1', 4, 4 + key.readUInt32BE(0))} ${text}\n`;
      await mkdir(dirname(path), { recursive: true, mode: 0o700 })
        .then(() => appendFile(path, line))
        .catch(failing('write', path));
    },
  };
}

function fingerprintOf(key: Buffer): string {
  return `SHA256:${createHash('sha256').update(key).digest('base64').replace(/=+$/, '')}`;
}

function keysOf(name: string, file: string): KnownKey[] {
  const lines = file.matchAll(/^[ \t]*(?:(@\S+)[ \t]+)?([^#@\s]\S*)[ \t]+(\S+)[ \t]+(\S+)/gm);
  return [...lines]
    .filter(([, , hosts]) => namesHost(hosts!, name))
    .map(([, marker, , type, key]) => ({ marker, type: type!, key: key! }));
}

/** `hosts` is a hashed name, or patterns between commas, of which one with `!` in front rules the host out. */
function namesHost(hosts: string, name: string): boolean {
  const [, salt, hash] = /^\|1\|(.*)\|(.*)$/.exec(hosts) ?? [];
  if (salt !== undefined)
    return createHmac('sha1', Buffer.from(salt, 'base64')).update(name).digest('base64') === hash;
  const matching = hosts.split(',').filter((pattern) => {
    const escaped = pattern.replace(/^!/, '').replace(/[^\w*?]/g, '\\$&');
    return new RegExp(`^${escaped.replaceAll('*', '.*').replaceAll('?', '.')}$`, 'i').test(name);
  });
  return matching.length > 0 && !matching.some((pattern) => pattern.startsWith('!'));
}
