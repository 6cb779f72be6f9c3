import { textOf } from '@faucet/core';
import type { SearchTarget, TableColumn, TableScan, TableSearch } from '@faucet/tables/write/dialect.ts';
import { ageSql } from '@faucet/tables/write/look-up.ts';
import { type Api, findTable } from '../api/api.ts';
import type { TableId } from '../api/options.ts';
import { quoteName, quoteTable } from '../api/sql-text.ts';
import { batchOf } from '../read/read.ts';
import { resultPages } from '../read/result-pages.ts';
import { fieldOf, tableColumn } from '../types/columns.ts';
import { fitValue } from '../types/fit-value.ts';
import { everyPartition, queryJob, selectTexts } from './statements.ts';
import type { ColumnType } from './table-loader.ts';

/** Each query is billed for a scan of the table, so they are few. */
const ROWS_IN_QUERY = 10_000;

/** The item of a sought row, which comes as a JSON array of texts, in the type of its column. */
function soughtAs({ type: { sql } }: TableColumn, index: number): string {
  const text = `json_value(faucet_sought, '$[${index}]')`;
  return sql === 'BYTES' ? `from_base64(${text})` : `cast(${text} as ${sql})`;
}

export function search(
  api: Api,
  id: TableId,
  { columns, key, cursor }: SearchTarget<ColumnType>,
  signal: AbortSignal,
): TableSearch<ColumnType, string> {
  const { table } = columns[0]!.type.of!;
  const stored = ({ name }: TableColumn): string => `faucet_table.${quoteName(name)}`;
  const age = cursor && ageSql(stored(cursor), () => soughtAs(cursor, 1), cursor.type.sql === 'STRING');
  const sql = `select json_value(faucet_sought, '$[0]'), ${age ?? 'null'}, ${columns.map((column) => `to_json_string(${stored(column)})`).join(', ')}
from unnest(json_query_array(@sought)) as faucet_sought join ${quoteTable(id)} as faucet_table
on ${key.map((column, index) => `${stored(column)} = ${soughtAs(column, index + 2)}`).join(' and ')}
where ${everyPartition(table)}`;
  return {
    rowsInQuery: ROWS_IN_QUERY,
    store({ type }, value, from) {
      const fitted = fitValue(value, type.of!.column, { isUntyped: from.kind === 'text', strips: false });
      return fitted === null ? null : textOf(fitted);
    },
    select(sought) {
      const rows = sought.map((each, index) => [String(index), each.cursor, ...each.key]);
      return selectTexts(
        api,
        queryJob({ sql, texts: { sought: JSON.stringify(rows) } }, table.location),
        signal,
      );
    },
  };
}

const PAGING = { max_results_per_page: 10_000, statement_timeout: 60, poll_timeout: 0 };

export async function scan(
  api: Api,
  id: TableId,
  names: readonly string[],
  signal: AbortSignal,
): Promise<TableScan> {
  const table = await findTable(api, id, signal);
  const all = (table?.schema?.fields ?? []).map(tableColumn);
  const columns = all.filter(({ name }) => names.includes(name));
  columns.sort((a, b) => names.indexOf(a.name) - names.indexOf(b.name));
  const list = names.map((name) => `faucet_table.${quoteName(name)}`).join(', ');
  const sql = `select ${list} from ${quoteTable(id)} as faucet_table where ${everyPartition(table)}`;
  return {
    fields: columns.map(fieldOf),
    async *batches() {
      for await (const { rows = [] } of resultPages(api, queryJob({ sql }, table?.location), PAGING, signal))
        if (rows.length > 0) yield batchOf(rows, columns, 0);
    },
  };
}

/** The table's own count is free, but it leaves out rows that were just streamed. So a query confirms a zero. */
export async function hasRows(api: Api, id: TableId, signal: AbortSignal): Promise<boolean> {
  const table = await findTable(api, id, signal);
  if (table === undefined) return false;
  // A view has no count and may be dear to query. The load refuses it, with the better message.
  if ((table.type ?? 'TABLE') !== 'TABLE' || Number(table.numRows) > 0) return true;
  if (!table.schema?.fields?.length) return false;
  const sql = `select 1 from ${quoteTable(id)} as faucet_table where ${everyPartition(table)} limit 1`;
  return (await selectTexts(api, queryJob({ sql }, table.location), signal)).length > 0;
}
