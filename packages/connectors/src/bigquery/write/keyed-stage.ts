import { type Column, FaucetError, quoted } from '@faucet/core';
import type { TableId } from '../api/options.ts';
import { quoteName, quoteTable } from '../api/sql-text.ts';
import { findByName, optionalColumn, type TableColumn, typeName } from '../types/columns.ts';
import type { Destination } from './destination.ts';
import type { KeyedRows } from './row-encoder.ts';
import { everyPartition, insertSql, nameList, type RowChange, type StagedRows } from './statements.ts';

/** A row's place in the load. */
const ORDER = '_faucet_order';
/** A 1 for each field that the row has and a 0 for each that it lacks. NULL in a row that deletes its key. */
const FIELDS = '_faucet_fields';
/** Of a key that was deleted and then stored again, so that no old value is kept. */
const RENEWED = '_faucet_renewed';
const NOT_FOR_KEYS = new Set(['FLOAT64', 'JSON', 'RECORD', 'GEOGRAPHY']);

/** What an upsert or a delete stages beside each row, and the MERGE that reads it. */
export class KeyedStage {
  /** Where each field stands in FIELDS, by name in lower case. */
  readonly #places = new Map<string, number>();
  #rowsStaged = 0;
  #hasDeletions = false;
  #hasUpserts = false;
  #firstFields: string | undefined;
  #isSparse = false;

  constructor(private readonly key: readonly string[]) {}

  /** It need not be undone for a batch that is refused: a gap in the order, or a field that no row has, does no harm. */
  rowsOf(columns: readonly Column[], rowCount: number, isDeletion: KeyedRows['isDeletion']): KeyedRows {
    const byName = new Map(columns.map(({ field, cells }) => [field.name.toLowerCase(), cells]));
    for (const name of byName.keys()) if (!this.#places.has(name)) this.#places.set(name, this.#places.size);
    const placed = Array.from(this.#places.keys(), (name) => byName.get(name));
    const first = this.#rowsStaged;
    this.#rowsStaged += rowCount;
    const extrasOf = (row: number): string => {
      const order = `,"${ORDER}":${first + row}`;
      if (isDeletion(row)) {
        this.#hasDeletions = true;
        return order;
      }
      this.#hasUpserts = true;
      let fields = '';
      for (const cells of placed) fields += cells?.isAbsent(row) === false ? '1' : '0';
      this.#firstFields ??= fields;
      this.#isSparse ||= fields !== this.#firstFields;
      return `${order},"${FIELDS}":"${fields}"`;
    };
    return { isDeletion, extrasOf };
  }

  /** Those of the staging table. None is REQUIRED or has a default, since a row may lack any but the key. */
  stagedColumns(columns: readonly TableColumn[]): TableColumn[] {
    checkKey(this.key, columns);
    const loose = this.#given(columns).map(optionalColumn);
    return [...loose, { name: ORDER, type: 'INT64' }, { name: FIELDS, type: 'STRING' }];
  }

  /** Gives how many rows a later one with the same key replaces. BigQuery judges which keys are equal. */
  collapsedSql(stage: TableId): string {
    return `select ifnull(sum(repeats), 0) from (select count(*) - 1 as repeats from ${quoteTable(stage)} as faucet_staged group by ${this.#stagedKey()})`;
  }

  /** With `mayInsert`, the steps add a key only if one of its staged rows has that flag. */
  merging(
    { id, table }: Destination,
    stage: TableId,
    columns: readonly TableColumn[],
    mayInsert?: string,
  ): RowChange {
    const given = this.#given(columns);
    const keys = this.key.map((name) => findByName(columns, name)!);
    const sameKey = keys.map(({ name }) => `faucet_table.${quoteName(name)} = faucet_row.${quoteName(name)}`);
    const mayRenew = this.#hasDeletions && this.#hasUpserts;
    const updates = (mayRenew ? columns : given)
      .filter((column) => !keys.includes(column))
      .map((column) => {
        const { name, defaultValueExpression = 'null' } = column;
        const old = `faucet_table.${quoteName(name)}`;
        const kept = mayRenew ? `if(faucet_row.${RENEWED}, ${defaultValueExpression}, ${old})` : old;
        return `${quoteName(name)} = ${given.includes(column) ? this.#valueOr(name, kept) : kept}`;
      });
    const matches = [...sameKey, everyPartition(table)].join(' and ');
    const target = `${quoteTable(id)} as faucet_table`;
    const last = `${this.#oneForEachKey(stage, columns)} as faucet_row`;
    const rows = this.survivors(stage, columns);
    const isStaged = sameKey.map((each) => each.replace('faucet_table', 'faucet_flagged')).join(' and ');
    const ifFlagged =
      mayInsert === undefined
        ? ''
        : `\nand exists (select 1 from ${quoteTable(stage)} as faucet_flagged where ${isStaged} and faucet_flagged.${mayInsert})`;
    const steps = [
      this.#hasDeletions &&
        `delete from ${target} where ${everyPartition(table)}
and exists (select 1 from ${last} where ${sameKey.join(' and ')} and faucet_row.${FIELDS} is null)`,
      updates.length > 0 &&
        `update ${target} set ${updates.join(', ')} from ${rows.from} as faucet_row where ${matches}`,
      this.#hasUpserts &&
        `${insertSql(id, rows)} where not exists (select 1 from ${target} where ${matches})${ifFlagged}`,
    ];
    return {
      alone: `merge into ${target} using ${last} on ${matches}
when matched and faucet_row.${FIELDS} is null then delete
${updates.length === 0 ? '' : `when matched then update set ${updates.join(', ')}`}
when not matched and faucet_row.${FIELDS} is not null then insert (${nameList(given)}) values (${rows.values.join(', ')})`,
      steps: steps.filter((step) => step !== false),
    };
  }

  /** What an empty table would hold after the MERGE. */
  survivors(stage: TableId, columns: readonly TableColumn[]): StagedRows {
    const given = this.#given(columns);
    return {
      from: `(select * from ${this.#oneForEachKey(stage, columns)} as faucet_last where ${FIELDS} is not null)`,
      columns: given,
      values: given.map(({ name, defaultValueExpression }) => this.#valueOr(name, defaultValueExpression)),
    };
  }

  /** One row for each key, with the effect of all of its rows in order. Where all rows are alike, that is the last. */
  #oneForEachKey(stage: TableId, columns: readonly TableColumn[]): string {
    const byKey = `partition by ${this.#stagedKey()}`;
    const isLast = `qualify row_number() over (${byKey} order by ${ORDER} desc) = 1`;
    if (!this.#isSparse && !(this.#hasDeletions && this.#hasUpserts))
      return `(select * from ${quoteTable(stage)} as faucet_staged where true\n  ${isLast})`;
    const has = (place: number): string =>
      `if(substr(faucet_staged.${FIELDS}, ${place + 1}, 1) = '1', '1', '0')`;
    const latest = this.#given(columns).map(({ name }) => {
      const order = `${has(this.#places.get(name.toLowerCase())!)} desc, faucet_staged.${ORDER} desc`;
      return `first_value(faucet_staged.${quoteName(name)}) over (${byKey} order by ${order}) as ${quoteName(name)}`;
    });
    const fields = Array.from(this.#places.values(), (place) => `max(${has(place)}) over (${byKey})`);
    const deletedAt = `max(if(${FIELDS} is null, ${ORDER}, -1)) over (${byKey}) as _faucet_last_deletion`;
    return `(select ${latest.join(', ')}, _faucet_last_deletion >= 0 as ${RENEWED},
  if(faucet_staged.${FIELDS} is null, null, concat(${fields.join(', ')})) as ${FIELDS}
  from (select *, ${deletedAt} from ${quoteTable(stage)} as faucet_staged) as faucet_staged
  where ${ORDER} >= _faucet_last_deletion ${isLast})`;
  }

  #given(columns: readonly TableColumn[]): TableColumn[] {
    return columns.filter(({ name }) => this.#places.has(name.toLowerCase()));
  }

  #stagedKey(): string {
    return this.key.map((name) => `faucet_staged.${quoteName(name)}`).join(', ');
  }

  #valueOr(name: string, whenLacking: string | undefined): string {
    const value = `faucet_row.${quoteName(name)}`;
    const has = `substr(faucet_row.${FIELDS}, ${this.#places.get(name.toLowerCase())! + 1}, 1) = '1'`;
    return whenLacking === undefined ? value : `if(${has}, ${value}, ${whenLacking})`;
  }
}

/** BigQuery cannot match or rank rows by a column of every type. */
export function checkKey(key: readonly string[], columns: readonly TableColumn[]): void {
  for (const name of key) {
    const column = findByName(columns, name);
    if (column === undefined) {
      throw new FaucetError('WRITE_FAILED', `the table has no column for the key ${quoted(name)}`, {
        hint: `Its columns are ${columns.map((each) => each.name).join(', ')}.`,
      });
    }
    if (column.mode === 'REPEATED' || NOT_FOR_KEYS.has(column.type)) {
      const message = `${quoted(name)} is of type ${typeName(column)}, which cannot be part of a key`;
      throw new FaucetError('WRITE_FAILED', message, { hint: 'Use a string, an exact number or a time.' });
    }
  }
}
