import { existsSync, readlinkSync, statSync, unlinkSync, writeFileSync } from 'node:fs';
import { rm, utimes } from 'node:fs/promises';
import { hostname } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { abortable, builtIn, systemCodeOf } from '@faucet/core';
import { unlessMissing } from '../../../bytes/file-errors.ts';
import { entriesIn, look } from './paths.ts';

const HEARTBEAT_MS = 10_000;
const HEARTBEAT_TIMEOUT_MS = 120_000;
const LARGE_FOLDER = 200;
const PID_NAMESPACE = '/proc/self/ns/pid';
const WORK_FILE = /^\.faucet-[\da-f-]+\.(tmp|lock|lease)$/;
const IN_STATES_FOLDER = /(^|\/)\.faucet-[\da-f]+\.states(\/|$)/;

export type WorkFileKind = 'tmp' | 'lock' | 'lease';

export interface FoundWorkFile {
  readonly path: string;
  readonly isAbandoned: boolean;
}

function shortHash(text: string): string {
  return builtIn('crypto').hash('sha256', text).slice(0, 8);
}

let ownSpace: string | undefined;

// Containers can share a host name and still not see each other's processes.
function processSpace(): string {
  ownSpace ??= shortHash(hostname() + (existsSync(PID_NAMESPACE) ? readlinkSync(PID_NAMESPACE) : ''));
  return ownSpace;
}

function prefixFor(target: string): string {
  return `.faucet-${shortHash(basename(target))}-`;
}

/** The hidden folder with the states of a file, or of a path's template. */
export function statesFolderName(name: string): string {
  return `.faucet-${builtIn('crypto').hash('sha256', name).slice(0, 16)}.states`;
}

/** The names of this process's work files that are in use. */
const inUse = new Set<string>();

/** A hidden file beside a destination. Its name says which process owns it, so a dead one's can be cleared. */
export class WorkFile {
  readonly path: string;
  /** Called once it is removed or abandoned. */
  onEnd: (() => void) | undefined;
  readonly #heartbeat: NodeJS.Timeout;
  #isAbandoned = false;

  /** Only names the file: the caller creates it. */
  constructor(target: string, kind: WorkFileKind) {
    const nonce = builtIn('crypto').randomUUID().slice(0, 8);
    const name = `${prefixFor(target)}${processSpace()}-${process.pid}-${nonce}.${kind}`;
    this.path = join(dirname(target), name);
    inUse.add(name);
    this.#heartbeat = setInterval(
      () => utimes(this.path, new Date(), new Date()).catch(() => {}),
      HEARTBEAT_MS,
    ).unref();
  }

  async remove(): Promise<void> {
    clearInterval(this.#heartbeat);
    inUse.delete(basename(this.path));
    if (this.#isAbandoned) return;
    try {
      if (existsSync(this.path)) look(() => unlinkSync(this.path), unlessMissing);
    } finally {
      this.onEnd?.();
    }
  }

  /** Leaves it as a dead process would, for the next run to deal with. */
  async abandon(): Promise<void> {
    clearInterval(this.#heartbeat);
    inUse.delete(basename(this.path));
    this.#isAbandoned = true;
    await utimes(this.path, 0, 0).catch(() => {});
    this.onEnd?.();
  }
}

export async function findWorkFiles(
  target: string,
  kind: WorkFileKind,
  except?: WorkFile,
): Promise<FoundWorkFile[]> {
  const prefix = prefixFor(target);
  const [suffix, own] = [`.${kind}`, basename(except?.path ?? '')];
  const found = entriesIn(
    dirname(target),
    ({ name }) => name.startsWith(prefix) && name.endsWith(suffix) && name !== own,
  );
  return found.map(({ name }) => {
    const path = join(dirname(target), name);
    const [space, pid] = name.slice(prefix.length).split('-');
    const hasExited = space === processSpace() && !isRunning(Number(pid));
    return { path, isAbandoned: hasExited || hasMissedHeartbeats(path) };
  });
}

/** By folder: the work files that a recent listing showed. */
const recentListings = new Map<string, readonly string[]>();

/**
 * Whether the target had work files a moment ago, besides those in use here. A large folder's listing is used for a millisecond for each
 * of its names, so that writing many files there does not list it for each. It is no ground for taking a lock.
 */
export async function hadWorkFiles(target: string): Promise<boolean> {
  const folder = dirname(target);
  let found = recentListings.get(folder);
  if (found === undefined) {
    let count = 0;
    found = entriesIn(folder, ({ name }) => ++count > 0 && WORK_FILE.test(name) && !inUse.has(name)).map(
      ({ name }) => name,
    );
    if (count >= LARGE_FOLDER) {
      recentListings.set(folder, found);
      setTimeout(() => recentListings.delete(folder), count).unref();
    }
  }
  const prefix = prefixFor(target);
  return found.some((name) => name.startsWith(prefix));
}

export function isWorkFile(path: string): boolean {
  return WORK_FILE.test(basename(path)) || IN_STATES_FOLDER.test(path);
}

/** The append locks of all the folder's files. */
export async function locksIn(folder: string): Promise<string[]> {
  const locks = entriesIn(folder, ({ name }) => name.endsWith('.lock') && isWorkFile(name));
  return locks.map(({ name }) => join(folder, name));
}

export interface LockOptions {
  /** How long to wait for a live holder; by default, for ever. */
  readonly timeoutMs?: number;
  readonly signal?: AbortSignal;
  /** Sees the file of each dead holder, under the lock. */
  beforeClearing?(path: string): Promise<unknown>;
}

/** By target: when the last contender of this process will be done. */
const lastInLine = new Map<string, Promise<void>>();

/** This process's contenders for a commit wait in line, which only spares them failed tries: the files decide. */
export async function takeLockInTurn(
  target: string,
  options: Omit<LockOptions, 'timeoutMs'>,
): Promise<WorkFile> {
  const ahead = lastInLine.get(target);
  let leave!: () => void;
  const left = new Promise<void>((resolve) => {
    leave = (): void => {
      if (lastInLine.get(target) === left) lastInLine.delete(target);
      resolve();
    };
  });
  lastInLine.set(target, left);
  try {
    if (ahead !== undefined) await (options.signal ? abortable(ahead, options.signal) : ahead);
    const lock = (await takeLock(target, 'lock', options))!;
    lock.onEnd = leave;
    return lock;
  } catch (thrown) {
    leave();
    throw thrown;
  }
}

/** Each contender makes a file of its own and wins if it sees no other, so taking over from the dead has no race. */
export async function takeLock(
  target: string,
  kind: WorkFileKind,
  options: LockOptions,
): Promise<WorkFile | undefined> {
  for (
    const giveUpAt = Date.now() + (options.timeoutMs ?? Infinity);
    Date.now() < giveUpAt;
    await sleep(5 + Math.random() * 45)
  ) {
    options.signal?.throwIfAborted();
    const lock = new WorkFile(target, kind);
    try {
      writeFileSync(lock.path, '', { flag: 'wx' });
      const others = await findWorkFiles(target, kind, lock);
      if (others.every((other) => other.isAbandoned)) {
        for (const { path } of others) {
          await options.beforeClearing?.(path);
          await rm(path, { force: true });
        }
        return lock;
      }
    } catch (thrown) {
      await lock.remove().catch(() => {});
      throw thrown;
    }
    await lock.remove();
  }
  return undefined;
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (thrown) {
    return systemCodeOf(thrown) === 'EPERM';
  }
}

function hasMissedHeartbeats(path: string): boolean {
  const status = statSync(path, { throwIfNoEntry: false });
  return status !== undefined && Date.now() - status.mtimeMs > HEARTBEAT_TIMEOUT_MS;
}
