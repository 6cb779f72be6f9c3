import {
  type Batch,
  type Bookmark,
  counted,
  DecodedCells,
  FaucetError,
  grouped,
  type ProbeResult,
  probe,
  type ReadOptions,
  sourceBatch,
} from '@faucet/core';
import type { Incremental } from '@faucet/tables/incremental/options.ts';
import { positionOf } from '@faucet/tables/incremental/position.ts';
import { readTable } from '@faucet/tables/read/read-table.ts';
import { checkDistinctColumns } from '@faucet/tables/read/table-source.ts';
import { Api, dryRun, withProbedCredentials } from '../api/api.ts';
import type { Purpose } from '../api/errors.ts';
import type { JobRequest } from '../api/jobs.ts';
import type { Connection } from '../api/options.ts';
import { fieldOf, type TableColumn, tableColumn } from '../types/columns.ts';
import { type BoundSql, incrementOf, OrderedPages } from './increment.ts';
import { boundQuery } from './parameters.ts';
import { type PagingSettings, type ResultRow, resultPages, valueOfCell } from './result-pages.ts';

const READING: Purpose = { doing: 'cannot read from BigQuery', code: 'QUERY_FAILED' };

export interface ReadSettings extends Connection, PagingSettings, BoundSql {
  readonly incremental: Incremental | undefined;
  readonly use_legacy_sql: boolean;
  readonly batch_size: number;
}

interface CheckedQuery extends JobRequest {
  readonly columns: readonly TableColumn[];
  readonly bytesToScan: number;
  /** Set for an incremental read, which runs this in place of the whole query. */
  readonly increment?: { readonly cursor: TableColumn; readonly rows: BoundSql };
}

export function readRows(
  settings: ReadSettings,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<Batch> {
  const connect = (): Promise<Api> => Api.connect(settings, READING, signal);
  return readTable(settings, signal, options, connect, async (api, bookmark) => {
    const query = await queryToRun(api, settings, bookmark, signal);
    const batches = (): AsyncIterable<Batch> => resultBatches(api, query, settings, signal);
    return { fields: query.columns.map(fieldOf), begin: async () => ({ batches }) };
  });
}

async function* resultBatches(
  api: Api,
  query: CheckedQuery,
  settings: ReadSettings,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  let { columns } = query;
  let rowsRead = 0;
  const { increment, location } = query;
  const pages = increment
    ? new OrderedPages(api, increment.cursor, location, settings, signal).of(increment.rows)
    : resultPages(api, query, settings, signal);
  for await (const { rows = [], schema } of pages) {
    // A table may have changed since the dry run.
    columns = schema?.fields?.map(tableColumn) ?? columns;
    const step = settings.batch_size || rows.length;
    for (let start = 0; start < rows.length; start += step)
      yield batchOf(rows.slice(start, start + step), columns, rowsRead + start);
    rowsRead += rows.length;
  }
}

export function probeQuery(settings: ReadSettings, signal: AbortSignal): AsyncIterable<ProbeResult> {
  return withProbedCredentials(settings, READING, signal, async function* (api) {
    yield await probe('query', async () => {
      const { columns, bytesToScan } = await queryToRun(api, settings, undefined, signal);
      return `the account may run it; it gives ${counted(columns.length, 'column')} and scans ${grouped(bytesToScan)} bytes`;
    });
  });
}

/** The filter needs the cursor's type, which only a dry run of the bare query gives. */
async function queryToRun(
  api: Api,
  settings: ReadSettings,
  bookmark: Bookmark | undefined,
  signal: AbortSignal,
): Promise<CheckedQuery> {
  const { incremental } = settings;
  const query = { ...boundQuery(settings), useLegacySql: settings.use_legacy_sql };
  const { statistics, jobReference } = await dryRun(api, query, signal);
  const { statementType = 'SELECT', schema, totalBytesProcessed = 0 } = statistics?.query ?? {};
  if (statementType !== 'SELECT') {
    const hint = 'A source only reads. Give it one SELECT.';
    throw new FaucetError('QUERY_FAILED', `${READING.doing}: the query is of type ${statementType}`, {
      hint,
    });
  }
  const columns = schema?.fields?.map(tableColumn) ?? [];
  checkDistinctColumns(columns);
  const location = settings.location ?? jobReference?.location;
  const whole = { configuration: { query }, location, columns, bytesToScan: Number(totalBytesProcessed) };
  if (incremental === undefined) return whole;
  const { floor } = positionOf(incremental, columns.map(fieldOf), bookmark);
  const cursor = columns.find(({ name }) => name === incremental.cursor_field)!;
  return { ...whole, increment: { cursor, rows: incrementOf(settings, cursor, incremental, floor) } };
}

export function batchOf(
  rows: readonly ResultRow[],
  columns: readonly TableColumn[],
  rowsBefore: number,
): Batch {
  return sourceBatch(
    columns.map((column, index) => ({
      field: fieldOf(column),
      cells: new DecodedCells(rows.map(({ f }) => valueOfCell(f![index]!, column))),
    })),
    { numbers: rows.map((_, index) => rowsBefore + index + 1) },
  );
}
