import {
  asFaucetError,
  type CommitReport,
  type Load,
  type Logger,
  messageOf,
  type Sink,
  type StateChange,
} from '@faucet/core';
import { lastingDigest, seriesName } from '../rejection/ledger.ts';
import { LedgerFile, ledgerPath, otherFormat } from '../rejection/ledger-file.ts';
import { type LetterId, splitId } from '../rejection/origin.ts';

const FORMAT = 1;

interface ReplayEntry {
  /** `sending` is noted before a sink can have the rows, and one of the others once it is known whether it has. */
  readonly event: 'sending' | 'stored' | 'unsent';
  readonly letters: StoredIds;
}

/**
 * The letters that replays have stored in one destination. A sink with states commits them with the rows. They are
 * also noted in local folders, which for other sinks is all there is.
 */
export class ReplayedLetters {
  readonly #stored = new IdSet();
  readonly #inDoubt = new IdSet();
  readonly #files: LedgerFile<ReplayEntry>[];
  readonly #key: string;
  #inSink: string | undefined;

  /** The first folder must take the notes, and the others may. */
  constructor(
    private readonly sink: Sink,
    readonly commitsInSink: boolean,
    folders: readonly string[],
    private readonly log: Logger,
  ) {
    const name = `replayed-${lastingDigest(sink)}`;
    this.#files = folders.map((folder) => new LedgerFile(ledgerPath(folder, name)));
    this.#key = `replay@${sink.statesTable ?? ''}`;
  }

  /** Each file of a series has states of its own, which a replay on another day does not see. */
  get #reliesOnNotes(): boolean {
    const isTable = this.sink.writeMode !== undefined;
    return !this.commitsInSink || (!isTable && seriesName(this.sink) !== undefined);
  }

  async read(signal: AbortSignal): Promise<void> {
    if (this.commitsInSink) this.#inSink = await this.sink.states!.read(this.#key, signal);
    for (const id of this.#idsInSink()) this.#stored.add(id);
    for (const file of this.#files) {
      const inDoubt = new Set<LetterId>();
      for (const { event, letters } of await file.read()) {
        for (const id of idsIn(letters)) {
          if (event === 'stored') this.#stored.add(id);
          if (event === 'sending') inDoubt.add(id);
          else inDoubt.delete(id);
        }
      }
      for (const id of inDoubt) this.#inDoubt.add(id);
    }
  }

  has(id: LetterId): boolean {
    return this.#stored.has(id);
  }

  /** A replay was stopped while it sent this one. */
  mayHave(id: LetterId): boolean {
    return this.#inDoubt.has(id);
  }

  async note(event: ReplayEntry['event'], ids: readonly LetterId[]): Promise<void> {
    if (ids.length === 0 || (event !== 'stored' && !this.#reliesOnNotes)) return;
    const entry = { event, letters: new IdSet(ids).toJSON() };
    for (const [index, file] of this.#files.entries()) {
      await file.add(entry).catch((thrown: unknown) => {
        if (index === 0 && event === 'sending') throw thrown;
        this.log.debug(messageOf(thrown));
      });
    }
  }

  async commit(load: Load, ids: readonly LetterId[], isFull: () => boolean): Promise<CommitReport> {
    const { canRollBack } = this.sink;
    if (canRollBack) await this.note('sending', ids);
    const report = await load.commit(this.#changeFor(ids)).catch(async (thrown: unknown) => {
      if (canRollBack && asFaucetError(thrown).kind !== 'commit_in_doubt') await this.note('unsent', ids);
      throw thrown;
    });
    // A closed pipe has not taken all that it was sent.
    if (!isFull()) await this.note('stored', ids);
    return report;
  }

  /** The sink refuses it if another replay has committed since `read`. */
  #changeFor(ids: readonly LetterId[]): StateChange | undefined {
    if (!this.commitsInSink || ids.length === 0) return undefined;
    const letters = new IdSet([...this.#idsInSink(), ...ids]);
    return { key: this.#key, json: JSON.stringify({ format: FORMAT, letters }), previous: this.#inSink };
  }

  #idsInSink(): Iterable<LetterId> {
    if (this.#inSink === undefined) return [];
    const { format, letters } = JSON.parse(this.#inSink);
    if (format === FORMAT) return idsIn(letters);
    throw otherFormat(`the record of replayed letters has another format than ${FORMAT}`);
  }
}

/** For each load, the numbers of its letters as ranges: `{"5f0c": "1-41,43"}`. */
type StoredIds = Readonly<Record<string, string>>;

/** Ids of letters. A load's are mostly in one range, so a set takes little room when stored. */
class IdSet {
  readonly #byLoad = new Map<string, Set<number>>();

  constructor(ids: Iterable<LetterId> = []) {
    for (const id of ids) this.add(id);
  }

  has(id: LetterId): boolean {
    const [load, number] = splitId(id);
    return this.#byLoad.get(load)?.has(number) ?? false;
  }

  add(id: LetterId): void {
    const [load, number] = splitId(id);
    this.#byLoad.set(load, (this.#byLoad.get(load) ?? new Set<number>()).add(number));
  }

  delete(id: LetterId): void {
    const [load, number] = splitId(id);
    this.#byLoad.get(load)?.delete(number);
  }

  toJSON(): StoredIds {
    return Object.fromEntries(Array.from(this.#byLoad, ([load, numbers]) => [load, rangesOf(numbers)]));
  }
}

function rangesOf(numbers: ReadonlySet<number>): string {
  const firsts = [...numbers].filter((number) => !numbers.has(number - 1));
  return firsts
    .map((first) => {
      let last = first;
      while (numbers.has(last + 1)) last++;
      return last === first ? first : `${first}-${last}`;
    })
    .join();
}

function* idsIn(stored: StoredIds): Generator<LetterId> {
  for (const [load, ranges] of Object.entries(stored)) {
    for (const range of ranges.split(',')) {
      const [first, last = first] = range.split('-').map(Number);
      for (let number = first!; number <= last!; number++) yield `${load}.${number}`;
    }
  }
}
