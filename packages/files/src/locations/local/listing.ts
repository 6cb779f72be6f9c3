import { type Dirent, existsSync } from 'node:fs';
import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { FaucetError } from '@faucet/core';
import { failing, fileError } from '../../bytes/file-errors.ts';
import { isHidden, refuseTableFormat } from '../../data-files.ts';
import { isPartition } from '../../partitions/names.ts';
import { entersFolder, fixedFolder, isGlob, isSettledName, type PathSelection } from '../selection.ts';
import { entriesIn } from './commit/paths.ts';
import { isWorkFile } from './commit/work-files.ts';
import { withoutUncommitted } from './committed-files.ts';

const RELATIVE_HINT =
  'A relative path starts at the current folder; ${config.dir} is the folder of the config.';

export interface Listed {
  /** In a stable order. */
  readonly paths: readonly string[];
  /** For `FileEntry.prefix`. */
  readonly prefix?: string;
}

export function hasExtension(path: string, extension: string): boolean {
  return path.toLowerCase().endsWith(extension);
}

export async function isFolder(path: string): Promise<boolean> {
  return (await stat(path).catch(() => undefined))?.isDirectory() ?? false;
}

/** The files that a path names, in a stable order. A file that exists is never taken for a glob. */
export async function matchingFiles(path: string, mayBeEmpty = false): Promise<string[]> {
  if (!isGlob(path) || existsSync(path)) return [path];
  const { glob } = await import('tinyglobby');
  const found = await glob(path, { expandDirectories: false, absolute: path.startsWith('/') });
  const matches = found.filter((match) => !(match.includes('.faucet-') && isWorkFile(match)));
  if (matches.length > 0 || (mayBeEmpty && existsSync(fixedFolder(path) || '.'))) return matches.sort();
  throw new FaucetError('NOT_FOUND', `no file matches ${path}`, { hint: RELATIVE_HINT });
}

/** What a caller can do without, which spares passes over a large folder. */
export interface Shortcuts {
  /** Of a folder's files, only links and those with one of these names are wanted. */
  readonly names?: ReadonlySet<string>;
  /** The caller itself sorts the files, and leaves out those that are not committed. */
  readonly isRaw?: boolean;
}

/** The committed files of a folder or a glob, of any format, or the one file that the path names. */
export async function selectedFiles(
  { path, recursive, mayBeEmpty }: PathSelection,
  { names, isRaw }: Shortcuts = {},
): Promise<Listed> {
  const committed = async (paths: string[]): Promise<string[]> =>
    isRaw ? paths : withoutUncommitted(paths.sort());
  if (await isFolder(path)) {
    const takes = (entry: Dirent): boolean =>
      (names === undefined || names.has(entry.name) || entry.isSymbolicLink()) && isSettledName(entry.name);
    const paths = await committed(
      await filesBelow(path, (name) => entersFolder(name, recursive, path), takes),
    );
    if (paths.length > 0 || mayBeEmpty) return { paths, prefix: join(path, '/').replace(/^\.\/$/, '') };
    const hint = recursive ? undefined : 'For files in folders below it, set recursive: true.';
    throw new FaucetError('NOT_FOUND', `the folder ${path} has no file`, { hint });
  }
  if (!isGlob(path) && path !== '-') await stat(path).catch(failing('read', path));
  if (!isGlob(path) || existsSync(path)) return { paths: [path] };
  const prefix = join(fixedFolder(path) || '.', '/').replace(/^\.\/$/, '');
  return { paths: await committed(await matchingFiles(path, mayBeEmpty)), prefix };
}

/** The committed matches of a glob, or a folder's files of one format. */
export async function filesEndingIn(path: string, extension: string): Promise<string[]> {
  if (!(await isFolder(path))) return withoutUncommitted(await matchingFiles(path));
  refuseTableFormat(path, await readdir(path).catch(failing('read', path)), 'name its files with type: glob');
  const files = await dataFilesIn(path, extension);
  if (files.length > 0) return files;
  throw new FaucetError('NOT_FOUND', `the folder ${path} has no ${extension} file`, {
    hint: `For files in folders below it, use type: glob with a pattern such as data/**/*${extension}.`,
  });
}

/** Also those of its partitions. Hive gives its files no extension, and calls them such as `000000_0`. */
export async function dataFilesIn(folder: string, extension: string): Promise<string[]> {
  const isData = ({ name }: Dirent): boolean =>
    !isHidden(name) && (hasExtension(name, extension) || /^\d+_\d+(_copy_\d+)?$/.test(name));
  return withoutUncommitted(
    (await filesBelow(folder, (name) => !name.startsWith('.') && isPartition(name), isData)).sort(),
  );
}

async function filesBelow(
  top: string,
  enters: (name: string) => boolean,
  takes: (entry: Dirent) => boolean,
): Promise<string[]> {
  const paths: string[] = [];
  // A link may lead to a folder that was listed already. The loop also visits what it adds.
  const folders = new Map([[await realpath(top), top]]);
  for (const folder of folders.values()) {
    const start = join(folder, '/').replace(/^\.\/$/, '');
    const others = await entriesOf(folder, (entry) => {
      if (entry.isDirectory() || entry.isSymbolicLink()) return true;
      if (takes(entry)) paths.push(start + entry.name);
      return false;
    });
    for (const entry of others.sort((a, b) => (a.name < b.name ? -1 : 1))) {
      const path = start + entry.name;
      if (entry.isSymbolicLink() && !(await isFolder(path))) {
        if (takes(entry)) paths.push(path);
      } else if (enters(entry.name)) {
        const real = await realpath(path);
        if (!folders.has(real)) folders.set(real, path);
      }
    }
  }
  return paths;
}

async function entriesOf(folder: string, isWanted: (entry: Dirent) => boolean): Promise<Dirent[]> {
  try {
    return entriesIn(folder, isWanted);
  } catch (thrown) {
    throw fileError('read', folder, thrown);
  }
}

/** Of those that exist. Only links and folders are looked up, since there may be very many files. */
export async function realPaths(paths: readonly string[]): Promise<string[]> {
  const resolved = (path: string): Promise<string | undefined> => realpath(path).catch(() => undefined);
  const folders = new Map<string, { real: string | undefined; plain: Set<string> }>();
  const found: string[] = [];
  for (const path of paths) {
    const [folder, name] = [dirname(path), basename(path)];
    if (!folders.has(folder)) {
      const entries =
        paths.length === 1 ? [] : await entriesOf(folder, (entry) => !entry.isSymbolicLink()).catch(() => []);
      const plain = new Set(entries.map((entry) => entry.name));
      folders.set(folder, { real: (await resolved(folder))?.replace(/\/$/, ''), plain });
    }
    const { real, plain } = folders.get(folder)!;
    const target = plain.has(name) ? `${real}/${name}` : await resolved(path);
    if (target !== undefined) found.push(target);
  }
  return found;
}
