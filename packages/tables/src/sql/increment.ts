import { type Field, isDated, textOf } from '@faucet/core';
import { SCAN_LIMITS } from '@faucet/core/components/connector-options.ts';
import { type Compare, compareFor } from '../incremental/cursor-values.ts';
import { type Incremental, parseLookback, unfitCursor } from '../incremental/options.ts';
import { resultBatches } from './bulk/result-rows.ts';
import type { BoundSql, CursorSql, Session } from './engine.ts';
import { quoteName } from './quoting.ts';

const compareBytes: Compare = (a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b));

/** A query's rows from a cursor on. */
export class Increment {
  readonly column: string;
  readonly order: string;
  /** Right only where a column holds nothing but its own type. */
  readonly compare: Compare;
  readonly #field: Field;
  readonly #cursor: CursorSql;
  readonly #withLookback: CursorSql;

  constructor(
    session: Session,
    /** As a subquery. */
    private readonly source: BoundSql,
    fields: readonly Field[],
    private readonly incremental: Incremental,
    private readonly start: string | null,
    /** The columns that tell rows apart. */
    readonly identity: readonly string[],
  ) {
    const { cursor_field, lookback } = incremental;
    this.#field = fields.find(({ name }) => name === cursor_field)!;
    if (['boolean', 'bytes', 'json'].includes(this.#field.type.kind)) throw unfitCursor(this.#field);
    this.#cursor = session.cursor(this.#field, undefined);
    this.#withLookback = session.cursor(
      this.#field,
      lookback === undefined ? undefined : parseLookback(lookback),
    );
    this.column = quoteName(cursor_field);
    this.order = this.#cursor.order;
    this.compare = compareFor(this.#field) ?? compareBytes;
  }

  /** Their results are the rows, one after another. */
  get queries(): BoundSql[] {
    const ordered = this.select('*', `order by ${this.order}`, this.#withLookback);
    // Nulls must come last. Sorting them there would keep an index from giving the order.
    const missing = {
      sql: `select * from ${this.source.sql} as faucet_source where ${this.#cursor.isMissing}`,
      values: this.source.values,
    };
    return this.incremental.on_null === 'skip' ? [ordered] : [ordered, missing];
  }

  /** From the rows that have a cursor. `rest` follows the conditions. */
  select(columns: string, rest = '', cursor: CursorSql = this.#cursor): BoundSql {
    const past = this.start === null ? { sql: 'true', values: [] } : cursor.from(this.start);
    return {
      sql: `select ${columns} from ${this.source.sql} as faucet_source where ${past.sql} and not (${cursor.isMissing}) ${rest}`,
      values: [...this.source.values, ...past.values],
    };
  }

  /** The greatest cursor that is not in the future, after so many rows are passed over. For MySQL. */
  async cursorBelowTop(session: Session, rows: number): Promise<string | null> {
    const { kind } = this.#field.type;
    // A time with no zone may be that of any zone.
    const latest = kind === 'timestamptz' ? 'now(6)' : 'now(6) + interval 14 hour';
    const past = isDated(kind) ? `and ${this.column} <= ${latest}` : '';
    const query = this.select(this.column, `${past} order by ${this.order} desc limit 1 offset ${rows}`);
    let top: string | null = null;
    for await (const rows of textRows(session, query)) top = rows[0]![0]!;
    return top;
  }
}

/** A result's cells as text. An invalid one is null here, and the read itself deals with it. */
export async function* textRows(session: Session, query: BoundSql): AsyncGenerator<(string | null)[][]> {
  const settings = { ...SCAN_LIMITS, on_invalid_value: 'null' } as const;
  for await (const { columns, rowCount } of resultBatches(session, [query], settings)) {
    const texts = columns.map(({ cells }) =>
      cells.values().map((cell) => (cell === null ? null : textOf(cell!))),
    );
    yield Array.from({ length: rowCount }, (_, row) => texts.map((cells) => cells[row]!));
  }
}
