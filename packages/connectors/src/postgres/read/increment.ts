import { ANY, type Batch, type Bookmark, isDated, isNumeric, sourceField, textOf } from '@faucet/core';
import { type Incremental, parseLookback, unsuitedLookback } from '@faucet/tables/incremental/options.ts';
import { positionOf } from '@faucet/tables/incremental/position.ts';
import type { KeyCatalog } from '@faucet/tables/incremental/primary-key.ts';
import pg from 'pg';
import { quoteName, type Session } from '../connection/session.ts';
import { valueFromText } from '../types/from-text.ts';
import { textForColumn } from '../types/to-text.ts';
import type { PostgresType } from '../types/types.ts';
import type { PreparedQuery } from './prepare.ts';

const LARGEST_BIGINT = 2n ** 63n - 1n;

/** By the catalog's own tables, which need no right on the relation's schema. */
const KEY_OR_DEFINITION = `
  select case when c.relkind = 'v' then pg_catalog.pg_get_viewdef(c.oid) end as definition,
         array(select a.attname::text from pg_catalog.pg_constraint k join pg_catalog.pg_attribute a
               on a.attrelid = k.conrelid and a.attnum = any (k.conkey)
               where k.conrelid = c.oid and k.contype = 'p' order by a.attnum) as key
  from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = c.relnamespace
  where c.relname = $2 and coalesce(n.nspname = $1, pg_catalog.pg_table_is_visible(c.oid))`;

/** A query's rows from a cursor on. The planner pushes each filter down to any index. */
export class Increment {
  readonly #start: string | null;
  readonly #cursor: string;
  readonly #type: PostgresType;
  readonly #lookback: string;

  constructor(
    readonly query: PreparedQuery,
    private readonly incremental: Incremental,
    bookmark: Bookmark | undefined,
  ) {
    this.#start = positionOf(incremental, query.fields, bookmark).floor;
    this.#cursor = quoteName(incremental.cursor_field);
    this.#type = query.types[query.fields.findIndex(({ name }) => name === incremental.cursor_field)]!;
    this.#lookback = lookbackOf(incremental, this.#type);
  }

  /** In cursor order with nulls last. With `bounds`, a last column has a 1 for each that the cursor does not pass. */
  rows(bounds: readonly string[] = []): PreparedQuery {
    const { sql, fields, types } = this.query;
    const tests = bounds.map((bound) => `(${this.#cursor} <= ${this.#literal(bound)})::int`);
    const added = tests.length === 0 ? '' : `, concat(${tests.join(', ')}) as faucet_bounds`;
    const nulls = this.incremental.on_null === 'skip' ? '' : ` or ${this.#cursor} is null`;
    const from = this.#from(this.#lookback) + (this.#start === null ? '' : this.#upperBound);
    const text: PostgresType = { ...this.#type, kind: 'text' };
    return {
      sql: `select *${added} from (${sql}) as faucet_source where ${from}${nulls} order by ${this.#cursor}\n`,
      fields: added ? [...fields, sourceField('faucet_bounds', text)] : fields,
      types: added ? [...types, text] : types,
    };
  }

  /** The greatest cursor that is not in the future, after so many rows are passed over. */
  async cursorBelowTop(session: Session, rows: number): Promise<string | null> {
    const { kind } = this.#type;
    // A time with no zone may be that of any zone.
    const latest = kind === 'timestamptz' ? 'now()' : `localtimestamp + interval '14 hours'`;
    const text = `select ${this.#cursor} from (${this.query.sql}) as faucet_source
      where ${this.#from('')}${isDated(kind) ? ` and ${this.#cursor} <= ${latest}` : ''}
      order by ${this.#cursor} desc limit 1 offset ${rows}`;
    const asText = { getTypeParser: () => String };
    const result = await session.guard(
      session.client.query<[string]>({ text, rowMode: 'array', types: asText }),
    );
    const [top] = result.rows[0] ?? [];
    return top === undefined ? null : textOf(valueFromText(top, this.#type));
  }

  /**
   * It passes every row. With no statistics, the planner takes a lower bound alone for a third of the table,
   * and would then walk the whole index to find the nulls too.
   */
  get #upperBound(): string {
    const { kind, native } = this.#type;
    if (isDated(kind)) return ` and ${this.#cursor} <= 'infinity'`;
    if (kind === 'decimal' || kind === 'float') return ` and ${this.#cursor} <= 'NaN'`;
    return kind === 'integer' && native?.name !== 'oid' ? ` and ${this.#cursor} <= ${LARGEST_BIGINT}` : '';
  }

  #from(lookback: string): string {
    if (this.#start === null) return `${this.#cursor} is not null`;
    const literal = this.#literal(this.#start);
    return `${this.#cursor} >= ${lookback ? `${literal}::${this.#type.native?.name}${lookback}` : literal}`;
  }

  /** The type's own precision may have changed since, and must not round the bookmark. */
  #literal(cursor: string): string {
    return pg.escapeLiteral(textForColumn(cursor, ANY, { ...this.#type, modifier: -1 })!);
  }
}

/** Only the server knows how its collations and types such as `inet` sort, so it says where each row stands. */
export class ServerOrder {
  bounds: readonly string[] = [];
  #latest: Batch | undefined;

  readonly isAtMost = (row: number, bound: string): boolean =>
    textOf(this.#latest!.columns.at(-1)!.cells.at(row)!)[this.bounds.indexOf(bound)] === '1';

  /** Takes off the column that `Increment.rows` adds. */
  async *strip(batches: AsyncIterable<Batch>): AsyncGenerator<Batch> {
    for await (const batch of batches) {
      this.#latest = batch;
      yield this.bounds.length === 0 ? batch : { ...batch, columns: batch.columns.slice(0, -1) };
    }
  }
}

export function keyCatalog(session: Session): KeyCatalog {
  return {
    async lookUp({ schema, name }) {
      const [found] = await session.query<{ definition: string | null; key: string[] }>(KEY_OR_DEFINITION, [
        schema,
        name,
      ]);
      return found?.definition ?? found?.key;
    },
    fold: (word) => word.replace(/[A-Z]/g, (letter) => letter.toLowerCase()),
  };
}

function lookbackOf({ lookback, cursor_field }: Incremental, { kind }: PostgresType): string {
  if (lookback === undefined) return '';
  const { amount, hasUnit } = parseLookback(lookback);
  if (isDated(kind)) return ` - interval '${amount} seconds'`;
  if (isNumeric(kind) && !hasUnit) return ` - ${amount}`;
  throw unsuitedLookback(cursor_field);
}
