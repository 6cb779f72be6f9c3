import { mkdir, open, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { FaucetError, messageOf, systemCodeOf, tryParsePlain } from '@faucet/core';
import type { LetterKey } from '../privacy/letter-key.ts';

const FOLDER = '.faucet-ledger';
const FORMAT = 1;

export function ledgerPath(folder: string, name: string): string {
  return join(folder, FOLDER, name);
}

/** A private file that is only added to, with an entry on each line. Several processes may add to it at once. */
export class LedgerFile<Entry extends object> {
  /** With a key its lines are sealed, since they hold digests of values. */
  constructor(
    readonly path: string,
    private readonly key?: LetterKey,
  ) {}

  /** A line that a kill tore is left out: nothing was done on the strength of it. */
  async read(): Promise<Entry[]> {
    const text = await readFile(this.path, 'utf8').catch((thrown: unknown) => {
      if (['ENOENT', 'ENOTDIR'].includes(systemCodeOf(thrown)!)) return '';
      throw new FaucetError('READ_FAILED', `cannot read ${this.path}: ${messageOf(thrown)}`, {
        cause: thrown,
      });
    });
    return text.split('\n').flatMap((line) => this.#entryOn(line) ?? []);
  }

  async add(entry: Entry): Promise<void> {
    const json = JSON.stringify({ format: FORMAT, ...entry });
    try {
      await mkdir(dirname(dirname(this.path)), { recursive: true });
      await mkdir(dirname(this.path), { recursive: true, mode: 0o700 });
      const file = await open(this.path, 'a', 0o600);
      try {
        // The line feed comes first, to end a torn line.
        const line = Buffer.from(`\n${this.key?.seal(json) ?? json}`);
        if ((await file.write(line)).bytesWritten < line.length) throw new Error('the disk is full');
        await file.datasync();
      } finally {
        await file.close();
      }
    } catch (thrown) {
      throw new FaucetError('WRITE_FAILED', `cannot write ${this.path}: ${messageOf(thrown)}`, {
        cause: thrown,
      });
    }
  }

  #entryOn(line: string): Entry | undefined {
    const json = this.key === undefined ? line : String(this.key.open(line));
    const entry = tryParsePlain<Entry & { format?: number }>(json);
    if (entry === undefined || entry?.format === FORMAT) return entry;
    throw otherFormat(`${this.path} has another format than ${FORMAT}`);
  }
}

export function otherFormat(message: string): FaucetError {
  return new FaucetError('NOT_SUPPORTED', message, {
    hint: 'Use the version of faucet that wrote it, or a later one.',
  });
}
