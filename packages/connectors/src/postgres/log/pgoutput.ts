import { FaucetError, type Field } from '@faucet/core';
import type { ReadLimits } from '@faucet/core/components/connector-options.ts';
import { recordTooLarge } from '@faucet/files/bytes/scan-batches.ts';
import type { LogEvent, LogTransaction, RowChange } from '@faucet/tables/mirror/database.ts';
import { streamId } from '@faucet/tables/mirror/patterns.ts';
import type { PostgresType, TypeReference } from '../types/types.ts';
import { readLsn } from './lsn.ts';
import { cellsOf, type Layout, type LogRow, TEXT_CELL, UNCHANGED_CELL } from './rows.ts';

const code = (letter: string): number => letter.charCodeAt(0);
const [KEEPALIVE, BEGIN, COMMIT, RELATION, INSERT, UPDATE, DELETE, TRUNCATE, NEW, KEY] = [
  ...'kBCRIUDTNK',
].map(code);
/** A message's type and length, and then XLogData's letter, two positions and time. */
const FRAME_HEADER = 5;
const DATA_HEADER = FRAME_HEADER + 25;
export const POSTGRES_EPOCH_MS: number = Date.UTC(2000, 0, 1);

export type RecordLimit = Pick<ReadLimits, 'max_record_bytes'>;

/** A table as it was when the rows that follow were written. */
export interface Relation {
  readonly oid: number;
  readonly schema: string;
  readonly name: string;
  readonly columns: readonly (TypeReference & { readonly name: string; readonly isIdentity?: boolean })[];
}

/** What the decoder needs of a table. */
export interface LoggedTable extends Relation {
  /** One for each field, as is `types`. */
  readonly columns: readonly (Relation['columns'][number] & { readonly is_generated?: boolean })[];
  readonly fields: readonly Field[];
  readonly types: readonly PostgresType[];
  readonly key: readonly string[];
  /** The oids of the table and of its partitions, where rows of any other must be refused. */
  readonly storage?: readonly number[];
}

export interface RelationReader<Table> {
  /** Undefined if its changes are not wanted. */
  tableOf(relation: Relation): Table | undefined;
  /** Whether the catalog may have changed since it was last read. */
  isNews?(relation: Relation, transaction: LogTransaction): boolean;
  /** Awaited before `tableOf` is asked about it. */
  prepare?(relation: Relation): Promise<void>;
  begins?(transaction: LogTransaction): void;
}

interface Known<Table> {
  readonly relation: Relation;
  /** The step in which `table` was last asked for. */
  step: number;
  table?: Table | undefined;
  /** A copy has been asked for, as its rows do not fit. */
  isReported?: boolean;
  /** Unset if its rows do not fit the table. */
  layout?: (Layout & { readonly key: readonly number[]; readonly hasGenerated: boolean }) | undefined;
}

/** The log has no generated column, and older rows lack the columns that were added since. */
function layoutOf(relation: Relation, table: LoggedTable): Known<never>['layout'] {
  const sent = new Set(relation.columns.map(({ name }) => name));
  const logged = [...table.columns.entries()].filter(([, each]) => !each.is_generated || sent.has(each.name));
  const fits = relation.columns.every(({ name, oid, modifier }, index) => {
    const column = logged[index]?.[1];
    return column?.name === name && column.oid === oid && column.modifier === modifier;
  });
  if (!fits || relation.oid !== table.oid) return undefined;
  const fields = logged.map(([field]) => field);
  return {
    fieldOf: fields.slice(0, sent.size),
    later: fields.slice(sent.size),
    key: table.key.map((name) => table.columns.findIndex((column) => column.name === name)),
    hasGenerated: logged.length < table.columns.length,
  };
}

/**
 * Whether rows were written under DDL that was undone between two looks at the catalog: to a partition that came and
 * went, or with a replica identity that lacked the key. Either would leave rows in the target that the source has lost.
 */
function strays({ oid, columns }: Relation, table: LoggedTable | undefined): boolean {
  if (table?.storage === undefined) return false;
  const hasKey = table.key.every((key) => columns.some(({ name, isIdentity }) => isIdentity && name === key));
  return !hasKey || !table.storage.includes(oid);
}

/** Turns the messages of pgoutput's first protocol into events. Cells stay where they arrived. */
export class PgOutput<Table extends LoggedTable> {
  /** The last position between transactions. */
  position: string | undefined;
  readonly #known = new Map<number, Known<Table>>();
  #transaction: LogTransaction | undefined;
  #events: LogEvent<Table, LogRow>[] = [];
  #step = 0;
  /** Bytes since the last change, all of which its buffer may keep in memory. */
  #unclaimed = 0;
  #hasUnchanged = false;
  /** The last table that was described, until a change follows. For a partitioned table, that is the partition. */
  #described: number | undefined;
  #unprepared: Relation | undefined;
  /** A `ddl` event has been given, which ends the step. */
  #isPaused = false;

  constructor(
    private readonly reader: RelationReader<Table>,
    private readonly limits: RecordLimit,
  ) {}

  /** Takes whole messages, and gives at least one step. */
  async *decode(frames: Buffer): AsyncGenerator<LogEvent<Table, LogRow>[]> {
    let at = 0;
    do {
      this.#step++;
      at = this.#decodeUntilPause(frames, at);
      if (this.#unprepared !== undefined) await this.reader.prepare!(this.#unprepared);
      const events = this.#events;
      [this.#events, this.#unprepared, this.#isPaused] = [[], undefined, false];
      yield events;
    } while (at < frames.length);
  }

  #decodeUntilPause(bytes: Buffer, first: number): number {
    let at = first;
    while (at < bytes.length && !this.#isPaused) {
      const end = at + 1 + bytes.readInt32BE(at + 1);
      this.#unclaimed += end - at;
      if (bytes[at + FRAME_HEADER] !== KEEPALIVE) this.#message(bytes, at + DATA_HEADER, end);
      else if (this.#transaction === undefined) this.#reach(readLsn(bytes, at + FRAME_HEADER + 1));
      at = end;
    }
    return at;
  }

  #reach(position: string): void {
    this.position = position;
    this.#events.push({ kind: 'position', position });
  }

  #message(bytes: Buffer, at: number, end: number): void {
    const type = bytes[at];
    if (type === INSERT || type === UPDATE || type === DELETE) {
      this.#change(type!, bytes, at + 1);
    } else if (type === BEGIN) {
      const position = readLsn(bytes, at + 1);
      const micros = bytes.readInt32BE(at + 9) * 2 ** 32 + bytes.readUInt32BE(at + 13);
      this.#reach(position);
      const time = POSTGRES_EPOCH_MS + Math.floor(micros / 1000);
      this.#transaction = { id: bytes.readUInt32BE(at + 17), position, time };
      this.reader.begins?.(this.#transaction);
    } else if (type === COMMIT) {
      this.#transaction = undefined;
      this.#reach(readLsn(bytes, at + 10));
    } else if (type === RELATION) {
      this.#describe(readRelation(bytes, at + 1));
    } else if (type === TRUNCATE) {
      this.#described = undefined;
      for (let place = at + 6; place < end; place += 4) {
        const { table } = this.#resolve(bytes.readUInt32BE(place));
        if (table !== undefined)
          this.#events.push({ kind: 'truncate', table, transaction: this.#transaction! });
      }
    }
  }

  #describe(relation: Relation): void {
    const { reader } = this;
    this.#known.set(relation.oid, { relation, step: 0 });
    this.#described = relation.oid;
    if (reader.prepare !== undefined) {
      [this.#unprepared, this.#isPaused] = [relation, true];
      return;
    }
    const table = reader.tableOf(relation);
    const isMisfit = table !== undefined && layoutOf(relation, table) === undefined;
    if (!isMisfit && !reader.isNews?.(relation, this.#transaction!)) return;
    this.#events.push({ kind: 'ddl' });
    this.#isPaused = true;
  }

  #resolve(oid: number): Known<Table> {
    const known = this.#known.get(oid);
    if (known === undefined)
      throw new FaucetError('READ_FAILED', 'the log has a row of a table it never described');
    if (known.step === this.#step) return known;
    known.step = this.#step;
    const table = this.reader.tableOf(known.relation);
    if (table !== known.table) {
      known.table = table;
      known.layout = table && layoutOf(known.relation, table);
      known.isReported = false;
    }
    return known;
  }

  #change(type: number, bytes: Buffer, first: number): void {
    const known = this.#resolve(bytes.readUInt32BE(first));
    const { table, layout } = known;
    const isStray =
      this.#described !== undefined && strays(this.#known.get(this.#described)!.relation, table);
    this.#described = undefined;
    if (table === undefined) return;
    if (layout === undefined || isStray) {
      if (known.isReported) return;
      this.#events.push({ kind: 'ddl', recopy: [table] });
      [known.isReported, this.#isPaused] = [!isStray, true];
      return;
    }
    const before = bytes[first + 4] === NEW ? undefined : this.#row(bytes, first + 4, layout);
    let after = type === DELETE ? undefined : this.#row(bytes, before?.end ?? first + 4, layout);
    const row = after ?? before!;
    if (row.end - row.start > this.limits.max_record_bytes)
      throw recordTooLarge(streamId(table), this.limits);
    let isPartial = after !== undefined && this.#hasUnchanged;
    let movesKey = false;
    if (before !== undefined && after !== undefined) {
      const [old, cells] = [cellsOf(before), cellsOf(after)];
      if (isPartial) {
        // The old row has a large value whole if it is in the replica identity. Such a value is never null.
        const filled = table.fields.map(
          (_, field) => (cells[field] === undefined && old[field]) || undefined,
        );
        after = { ...after, filled };
        isPartial = layout.fieldOf.some((field) => cells[field] === undefined && filled[field] === undefined);
      }
      movesKey = layout.key.some((field) => {
        const [was, is] = [old[field], cells[field]];
        return is !== undefined && (was && is ? !was.equals(is) : Boolean(was) !== Boolean(is));
      });
    }
    const change: RowChange<Table, LogRow> = {
      kind: type === INSERT ? 'insert' : type === UPDATE ? 'update' : 'delete',
      table,
      transaction: this.#transaction!,
      before,
      after,
      movesKey,
      isPartial,
      needsFill: layout.hasGenerated && after !== undefined,
      bytes: this.#unclaimed,
    };
    this.#events.push(change);
    this.#unclaimed = 0;
  }

  #row(bytes: Buffer, marker: number, layout: Layout): LogRow {
    const start = marker + 3;
    let end = start;
    this.#hasUnchanged = false;
    for (let left = layout.fieldOf.length; left > 0; left--) {
      const kind = bytes[end++];
      if (kind === TEXT_CELL) end += 4 + bytes.readInt32BE(end);
      else if (kind === UNCHANGED_CELL) this.#hasUnchanged = true;
    }
    return { bytes, start, end, layout, isKeyOnly: bytes[marker] === KEY, filled: undefined };
  }
}

function readRelation(bytes: Buffer, first: number): Relation {
  let at = first + 4;
  const text = (): string => {
    const start = at;
    at = bytes.indexOf(0, at) + 1;
    return bytes.toString('utf8', start, at - 1);
  };
  const [schema, name] = [text(), text()];
  const length = bytes.readUInt16BE(at + 1);
  at += 3;
  const columns = Array.from({ length }, () => {
    const isIdentity = bytes[at++] === 1;
    const column = {
      isIdentity,
      name: text(),
      oid: bytes.readUInt32BE(at),
      modifier: bytes.readInt32BE(at + 4),
    };
    at += 8;
    return column;
  });
  return { oid: bytes.readUInt32BE(first), schema, name, columns };
}
