import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { systemCodeOf } from '@faucet/core';
import { badConnection, type Given, type GivenParameters } from './parameters.ts';

const IS_WINDOWS = process.platform === 'win32';

/** Where libpq looks for a file of the user's. */
export function userFile(path: string, onWindows: string): string {
  return IS_WINDOWS ? join(process.env.APPDATA ?? '', 'postgresql', onWindows) : join(homedir(), path);
}

/** Whether a file's mode has none of these bits. Windows has no such modes. */
export function lacksModeBits(mode: number, bits: number): boolean {
  return IS_WINDOWS || (mode & bits) === 0;
}

/** `label` names the parameter that gave the path. */
export function readNamedFile(path: string, label: string): Buffer {
  try {
    return readFileSync(path);
  } catch (thrown) {
    throw badConnection(`the file for ${label}, ${path}, cannot be read (${systemCodeOf(thrown)})`);
  }
}

/** psql's own is fixed when it is built. These are Debian's, the PostgreSQL project's RPMs' and Red Hat's. */
const SYSTEM_FOLDERS = ['/etc/postgresql-common', '/etc/sysconfig/pgsql', '/etc'];

/** The parameters of a service, from the first file that has it. */
export function serviceParameters(service: Given): GivenParameters {
  const { PGSERVICEFILE, PGSYSCONFDIR } = process.env;
  const own = PGSERVICEFILE || userFile('.pg_service.conf', '.pg_service.conf');
  const shared = (PGSYSCONFDIR ? [PGSYSCONFDIR] : SYSTEM_FOLDERS).map((folder) =>
    join(folder, 'pg_service.conf'),
  );
  for (const path of [own, ...shared]) {
    const isNamed = path === PGSERVICEFILE;
    if (!isNamed && !existsSync(path)) continue;
    const text = readNamedFile(path, isNamed ? 'PGSERVICEFILE' : service.label).toString();
    const found = sectionOf(text, service.value, path);
    if (found !== undefined) return found;
  }
  throw badConnection(`${service.label} names a service that no service file has`, `Add it to ${own}.`);
}

function sectionOf(text: string, service: string, path: string): GivenParameters | undefined {
  const lines = text.split('\n').map((line) => line.trim());
  const heading = lines.findIndex((line) => line.startsWith(`[${service}]`));
  if (heading < 0) return undefined;
  const given = new Map<string, Given>();
  for (let index = heading + 1; index < lines.length && !lines[index]!.startsWith('['); index++) {
    const line = lines[index]!;
    if (line === '' || line.startsWith('#')) continue;
    const place = `line ${index + 1} of ${path}`;
    if (line.startsWith('ldap'))
      throw badConnection(`${place} asks for an ldap lookup, which is not supported`);
    const [, name, value = ''] = /^(\w+)=(.*)$/s.exec(line) ?? [];
    if (name === undefined) throw badConnection(`${place} is not name=value`, 'Put no space around the =.');
    if (name === 'service') throw badConnection(`${place} names a service inside a service`);
    if (!given.has(name)) given.set(name, { value, label: `${name} on ${place}` });
  }
  return given;
}
