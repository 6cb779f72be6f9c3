import { existsSync } from 'node:fs';
import {
  ANY,
  type Batch,
  columnsOfRecords,
  type FieldType,
  type FoundRow,
  findColumn,
  sourceBatch,
  sourceField,
  type ValueMap,
} from '@faucet/core';
import type { Invocation } from '../plan/invocation.ts';
import { LetterKey } from '../privacy/letter-key.ts';
import { digestOf, keyHasher, newLoadId, rowDigest } from './digests.ts';
import type { EnvelopeContext, Rejection } from './envelope.ts';
import { keyOf, type LedgerEntry, LoadHistory, lastingDigest, ledgerFolder, ledgerName } from './ledger.ts';
import { LedgerFile, ledgerPath } from './ledger-file.ts';
import { comparePlaces, type Origin, type Place } from './origin.ts';

const LOOKUP_MS = 30_000;

interface KeyedLetter {
  readonly number: number;
  readonly place: Place;
  readonly key: ValueMap;
  isOvertaken: boolean;
}

/** The load that is under way. */
class OpenLoad {
  #id: string | undefined;
  time: number | undefined;
  count = 0;
  readonly lettersByKey = new Map<number, KeyedLetter[]>();
  readonly keyTypes = new Map<string, FieldType>();
  readonly writes = new Set<number>();

  get id(): string {
    this.#id ??= newLoadId();
    return this.#id;
  }
}

function placeOf({ places }: Batch, row: number): Place {
  return [places.file ?? '', places.numbers[row]!];
}

/** Text that could not be parsed is in no batch, so only its error says where it stood. */
function placeInMessage(message: string): Place | undefined {
  const [, file, line] = /^(.+?) line (\d+)[,:]/s.exec(message) ?? [];
  return file === undefined ? undefined : [file, Number(line)];
}

/** Gives an invocation's letters their origins, and keeps its ledger. A run that no letter concerns writes nothing. */
export class LoadTracker {
  readonly #name: string | null = null;
  readonly #file: LedgerFile<LedgerEntry> | undefined;
  readonly #key: readonly string[] | undefined;
  #history: LoadHistory | undefined;
  #load = new OpenLoad();

  constructor(
    private readonly invocation: Invocation,
    private readonly context: EnvelopeContext,
  ) {
    const { row, sink, deadLetterSink, partition } = invocation;
    const folder = ledgerFolder(row, deadLetterSink);
    if (folder === undefined || row.parent?.varies.sink || row.partition?.tokens.sink.length) return;
    const key = LetterKey.of(row.deadLetters!.encryption_key);
    this.#name = ledgerName({ ...context, rowId: row.id, partition: partition?.id }, sink, key);
    this.#file = new LedgerFile(ledgerPath(folder, this.#name), key);
    this.#key = keyOf(row, sink);
  }

  originOf({ record, error }: Rejection): Origin {
    const load = this.#load;
    load.time ??= Date.now();
    const number = ++load.count;
    const isText = typeof record === 'string';
    if (!isText) this.#watch(number, record.batch, record.row);
    return {
      id: `${load.id}.${number}`,
      time: load.time,
      place: isText ? placeInMessage(error.message) : placeOf(record.batch, record.row),
      ledger: this.#name,
      partition: this.invocation.partition?.id,
    };
  }

  /** Call it before the first rows are stored, and before letters are written. */
  async catchUp(): Promise<void> {
    if (this.#file === undefined) return;
    this.#history ??= new LoadHistory(await this.#file.read());
    if (this.#load.count > 0 && !this.#history.loads.has(this.#load.id))
      await this.#note({ load: this.#load.id, event: 'rejected' });
  }

  /** Notes the rows that have the key of a letter before them. */
  stored(batch: Batch): void {
    const { lettersByKey, writes } = this.#load;
    const watched = this.#history?.watched;
    if (this.#key === undefined || (lettersByKey.size === 0 && !watched?.size)) return;
    const hashOf = keyHasher(batch, this.#key);
    for (let row = 0; row < batch.rowCount; row++) {
      const hash = hashOf(row)!;
      if (watched?.has(hash)) writes.add(hash);
      const letters = lettersByKey.get(hash);
      if (letters === undefined) continue;
      for (const letter of letters)
        letter.isOvertaken ||= comparePlaces(placeOf(batch, row), letter.place) > 0;
    }
  }

  async committing(rereads: boolean): Promise<void> {
    await this.catchUp();
    if (this.#history === undefined) return;
    const { source, sink } = this.invocation;
    const load = this.#load;
    const bookmark = this.context.position();
    const position = bookmark === undefined ? undefined : digestOf([bookmark]);
    await this.#settleEarlierLoads(position, rereads);
    const replacesAll = sink.destination?.replaces && source.increments === undefined;
    const rebuilds = rereads ? lastingDigest(sink) : replacesAll ? digestOf([sink.uri]) : undefined;
    if (load.count === 0 && load.writes.size === 0 && !this.#concernsLetters(rebuilds)) return;
    const letters = [...load.lettersByKey].flatMap(([hash, all]) => all.map((each) => ({ hash, ...each })));
    await this.#note({
      load: load.id,
      event: 'committing',
      time: Date.now(),
      position,
      rebuilds,
      isForeign: source.increments?.isForeign,
      keys: letters.map(({ number, hash }) => [number, hash]),
      overtaken: letters.filter(({ isOvertaken }) => isOvertaken).map(({ number }) => number),
      writes: [...load.writes],
    });
  }

  async committed(): Promise<void> {
    const load = this.#load;
    this.restart();
    if (!this.#history?.loads.has(load.id)) return;
    await this.#note({ load: load.id, event: 'committed' });
    await this.#noteTableRows(load);
  }

  restart(): void {
    this.#load = new OpenLoad();
  }

  /** Before the transforms, fields with the key's names are only a guess at it, which a replay checks. */
  #watch(number: number, batch: Batch, row: number): void {
    const hash = this.#key && keyHasher(batch, this.#key)(row);
    if (hash === undefined) return;
    const { lettersByKey, keyTypes } = this.#load;
    const columns = this.#key!.map((name) => findColumn(batch, name)!);
    for (const { field } of columns) keyTypes.set(field.name, field.type);
    const key = new Map(columns.map(({ field, cells }) => [field.name, cells.at(row)!]));
    if (!lettersByKey.has(hash)) lettersByKey.set(hash, []);
    lettersByKey.get(hash)!.push({ number, place: placeOf(batch, row), key, isOvertaken: false });
  }

  /** Where this load began shows what became of one that was killed: the bookmark has either passed it or not. */
  async #settleEarlierLoads(position: string | undefined, rereads: boolean): Promise<void> {
    // A full refresh ignores the bookmark, which still counts if the refresh fails.
    const followsBookmark = position !== undefined && !rereads;
    // A source that keeps the reader's place itself may go on although the bookmark is the same.
    const { increments } = this.invocation.source;
    const keepsPlace = increments?.isForeign || increments?.acknowledge !== undefined;
    for (const [load, { stage, hasLetters, position: began }] of this.#history!.loads) {
      if (!hasLetters || load === this.#load.id) continue;
      const isSameStart = followsBookmark && began === position;
      if (stage === 'rejected') await this.#note({ load, event: 'abandoned' });
      else if (isSameStart && !keepsPlace && stage !== 'reread') await this.#note({ load, event: 'reread' });
      else if (stage === 'committing' && followsBookmark && !isSameStart)
        await this.#note({ load, event: 'committed' });
    }
  }

  /** Whether some letter may be older than every rebuild that the ledger has. */
  #concernsLetters(rebuilds: string | undefined): boolean {
    if (rebuilds === undefined) return false;
    const last = [...this.#history!.loads.values()].at(-1);
    if (last !== undefined)
      return last.hasLetters || last.stage !== 'committed' || last.rebuilds !== rebuilds;
    // Letters that are older than ledgers.
    return (
      this.context.parentKey === undefined && existsSync(this.invocation.deadLetterSink!.destination!.id)
    );
  }

  /** So that a replay also sees a change that another pipeline or a person has made. */
  async #noteTableRows({ id, lettersByKey, keyTypes }: OpenLoad): Promise<void> {
    const { sink } = this.invocation;
    const letters = [...lettersByKey.values()].flat().filter(({ isOvertaken }) => !isOvertaken);
    if (letters.length === 0 || sink.lookUp === undefined) return;
    const keys = columnsOfRecords(
      letters.map(({ key }) => key),
      (name) => sourceField(name, keyTypes.get(name) ?? ANY),
    );
    const batch = sourceBatch(keys, { numbers: letters.map(({ number }) => number) });
    const answers = await sink.lookUp({ batch, key: this.#key! }, AbortSignal.timeout(LOOKUP_MS));
    const columns = [
      ...(answers.find((each): each is FoundRow => typeof each !== 'string')?.values.keys() ?? []),
    ];
    const rows = answers.flatMap((answer, index) =>
      answer === 'unknown' ? [] : [[letters[index]!.number, rowDigest(answer, columns)] as const],
    );
    await this.#note({ load: id, event: 'seen', columns, rows });
  }

  async #note(entry: LedgerEntry): Promise<void> {
    await this.#file!.add(entry);
    this.#history!.add(entry);
  }
}
