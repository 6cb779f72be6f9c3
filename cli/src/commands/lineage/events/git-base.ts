import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, readdirSync, realpathSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, sep } from 'node:path';
import { FaucetError, quoted, systemCodeOf } from '@faucet/core';

/** The files of a git ref, standing in for the working tree. */
export interface BaseTree {
  /** Goes before an absolute path to give that path as it is at the ref. */
  readonly prefix: string;
  /** The absolute paths, without the prefix, of the ref's files that are wanted. */
  readonly files: readonly string[];
}

function git(
  args: readonly string[],
  options: { cwd?: string; input?: string; env?: NodeJS.ProcessEnv } = {},
): string {
  try {
    return execFileSync('git', args, { ...options, encoding: 'utf8', stdio: 'pipe', maxBuffer: Infinity });
  } catch (cause) {
    const detail =
      systemCodeOf(cause) === 'ENOENT' ? 'git is not installed' : (cause as { stderr?: string }).stderr;
    throw new FaucetError('READ_FAILED', `git ${args[0]} failed`, {
      detail: detail?.trim() || undefined,
      cause,
    });
  }
}

function commitOf(ref: string): string {
  try {
    return git(['rev-parse', '--verify', '--quiet', '--end-of-options', `${ref}^{commit}`]).trim();
  } catch (thrown) {
    throw new FaucetError('NOT_FOUND', `--base ${quoted(ref)} is neither a file nor a git ref`, {
      detail: (thrown as FaucetError).detail,
      hint: 'A CI checkout is often shallow: fetch the branch first, and name it as origin/main.',
    });
  }
}

const listed = (output: string): string[] => output.split('\0').slice(0, -1);

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    // The folder is gone from the working tree, or is one above it that may be entered but not listed.
    return [];
  }
}

/** Gives each folder of the mirror a link to whatever else the real folder has. */
function linkTheRest(prefix: string, folder: string, differing: ReadonlySet<string>): void {
  const own = readdirSync(join(prefix, folder), { withFileTypes: true });
  const taken = new Set(own.map(({ name }) => name));
  for (const entry of own) if (entry.isDirectory()) linkTheRest(prefix, join(folder, entry.name), differing);
  for (const name of namesIn(folder)) {
    const path = join(folder, name);
    if (!taken.has(name) && !differing.has(path)) symlinkSync(path, join(prefix, path));
  }
}

/**
 * Runs `use` in a mirror of the file system, in which the files that differ at the ref are the ref's
 * and all else links to the real thing. So a config there meets its own modules and checked-in data,
 * and also `.env` and other untracked files. The working tree and git's index are not written to.
 */
export async function inBaseTree<Result>(
  ref: string,
  isWanted: (file: string) => boolean,
  use: (tree: BaseTree) => Promise<Result>,
): Promise<Result> {
  const commit = commitOf(ref);
  const here = process.cwd();
  const root = git(['rev-parse', '--show-toplevel']).replace(/\n$/, '');
  const files = listed(git(['ls-tree', '-r', '-z', '--name-only', commit], { cwd: root }));
  const changed = listed(
    git(['diff-index', '-z', '--name-only', '--ignore-submodules', commit, '--'], { cwd: root }),
  );
  const scratch = realpathSync(mkdtempSync(join(tmpdir(), 'faucet-base-')));
  const prefix = join(scratch, 'tree');
  try {
    const differing = new Set(changed.map((file) => join(root, file)));
    // From a folder that is itself a link, `..` would lead out of the mirror.
    const wanted = files.map((file) => join(root, file)).filter(isWanted);
    for (const folder of new Set([here, ...[...differing, ...wanted].map(dirname)]))
      mkdirSync(join(prefix, folder), { recursive: true });
    const env = { ...process.env, GIT_INDEX_FILE: join(scratch, 'index') };
    const input = files.flatMap((file) => (differing.has(join(root, file)) ? `${file}\0` : [])).join('');
    git(['read-tree', '--no-sparse-checkout', commit], { cwd: root, env });
    git(['checkout-index', '--force', '-z', '--stdin', `--prefix=${join(prefix, root, sep)}`], {
      cwd: root,
      env,
      input,
    });
    linkTheRest(prefix, sep, differing);
    process.chdir(join(prefix, here));
    return await use({ prefix, files: wanted });
  } finally {
    process.chdir(here);
    rmSync(scratch, { recursive: true, force: true });
  }
}
