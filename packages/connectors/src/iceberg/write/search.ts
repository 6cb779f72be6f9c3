import { textOf, type Value } from '@faucet/core';
import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { Query } from '@faucet/duckdb/read/query.ts';
import { textForColumn } from '@faucet/duckdb/types/to-text.ts';
import type * as kit from '@faucet/tables/write/dialect.ts';
import { ageSql } from '@faucet/tables/write/look-up.ts';
import { snapshotOf } from '../catalog/metadata.ts';
import { rowsSql } from '../read/scan.ts';
import type { Lakehouse } from '../storage/lakehouse.ts';
import { type ColumnType, spellingType } from './column-types.ts';

/** Each query reads the whole table. */
const ROWS_IN_QUERY = 5000;

/** For `dlq replay`, which must not put an old row over a newer one, and for `verify`. */
export function search(
  lakehouse: Lakehouse,
  { name, columns, key, cursor }: kit.SearchTarget<ColumnType>,
): kit.TableSearch<ColumnType, string> {
  const given = (at: number, { type }: kit.TableColumn<ColumnType>): string =>
    `sought.v${at}::${type.staged.sql}`;
  const stored = (column: kit.TableColumn<ColumnType>): string => `stored.${quoteName(column.name)}`;
  return {
    rowsInQuery: ROWS_IN_QUERY,
    store({ type }, value, from) {
      const text = textForColumn(value, from, spellingType(type, from));
      // Verify compares a nested value as JSON, and DuckDB's spelling of one is not that.
      return text !== null && type.kind === 'json' ? textOf(value) : text;
    },
    async select(sought) {
      const table = await lakehouse.load(name.name);
      if (table === undefined || snapshotOf(table.metadata) === undefined) return [];
      const literal = (text: string | null): string => (text === null ? 'null' : quoteText(text));
      const rows = sought.map((each, at) => `(${at}, ${[...each.key, each.cursor].map(literal).join(', ')})`);
      const age =
        cursor &&
        ageSql(stored(cursor), () => given(key.length, cursor), cursor.type.staged.name === 'VARCHAR');
      const list = ['sought.place', age ?? 'null::INTEGER', ...columns.map(stored)];
      const sql = `select ${list.map((each, at) => `${each} as c${at}`).join(', ')}
        from (values ${rows.join(', ')}) as sought(place, ${[...key, cursor].map((_, at) => `v${at}`).join(', ')})
        join ${await rowsSql(lakehouse, table)} as stored on ${key.map((each, at) => `${stored(each)} = ${given(at, each)}`).join(' and ')}`;
      const found: (string | null)[][] = [];
      const textOrNull = (value: Value | undefined): string | null => (value == null ? null : textOf(value));
      try {
        const query = await Query.prepare((await lakehouse.engine()).connection, sql);
        for await (const batch of query.batches())
          for (let row = 0; row < batch.rowCount; row++)
            found.push(batch.columns.map(({ cells }) => textOrNull(cells.at(row))));
      } catch (thrown) {
        lakehouse.explain(thrown);
      }
      return found;
    },
  };
}
