import { Numeral, type Value } from '@faucet/core';
import {
  type Incremental,
  parseLookback,
  unfitCursor,
  unsuitedLookback,
} from '@faucet/tables/incremental/options.ts';
import { asSubquery } from '@faucet/tables/read/sql-text.ts';
import type { Api } from '../api/api.ts';
import { Refusal } from '../api/errors.ts';
import type { JobRequest } from '../api/jobs.ts';
import type { ResultPage } from '../api/rest-types.ts';
import { quoteName } from '../api/sql-text.ts';
import { fieldOf, type TableColumn } from '../types/columns.ts';
import { boundQuery, NUMBER_TYPES, PARAMETER_TYPES, typedValue } from './parameters.ts';
import { type PagingSettings, type ResultRow, resultPages, runQuery, valueOfCell } from './result-pages.ts';

const A_DAY_IN_SECONDS = 86_400;

export interface BoundSql {
  readonly sql: string;
  readonly params: readonly Value[];
}

/** The query's rows from a cursor on. */
export function incrementOf(
  { sql, params }: BoundSql,
  column: TableColumn,
  { lookback, on_null }: Incremental,
  start: string | null,
): BoundSql {
  if (column.mode === 'REPEATED' || !PARAMETER_TYPES.includes(column.type))
    throw unfitCursor(fieldOf(column));
  const cursor = cursorOf(column);
  const least = lookback === undefined ? { sql: '?', params: [] } : behind(lookback, column);
  const filters = [start === null ? `${cursor} is not null` : `${cursor} >= ${least.sql}`];
  if (on_null !== 'skip') filters.push(`${cursor} is null`);
  return {
    sql: `select * from ${asSubquery(sql, 'bigquery')} as faucet_source where ${[...filters, ...nanTests(column)].join(' or ')}`,
    params: start === null ? params : [...params, typedValue(column.type, start), ...least.params],
  };
}

/** For a SELECT from `faucet_source`. Nulls come last. */
function inCursorOrder({ sql, params }: BoundSql, column: TableColumn): BoundSql {
  const order = [...nanTests(column), cursorOf(column)].map((term) => `${term} nulls last`).join(', ');
  return { sql: `${sql} order by ${order}`, params };
}

function cursorOf({ name }: TableColumn): string {
  return `faucet_source.${quoteName(name)}`;
}

/** BigQuery sorts NaN first and no filter passes it. Read last, it fails the run rather than get lost. */
function nanTests(column: TableColumn): string[] {
  return column.type === 'FLOAT64' ? [`is_nan(${cursorOf(column)})`] : [];
}

/** The bookmark, as the first `?`, less the lookback. */
function behind(lookback: string, { name, type }: TableColumn): BoundSql {
  const { amount, hasUnit } = parseLookback(lookback);
  const seconds = Number(amount);
  if (type === 'DATE')
    return { sql: `date_sub(?, interval ${Math.ceil(seconds / A_DAY_IN_SECONDS)} day)`, params: [] };
  if (type === 'TIMESTAMP' || type === 'DATETIME')
    return { sql: `${type}_SUB(?, interval ${Math.ceil(1000 * seconds)} millisecond)`, params: [] };
  if (NUMBER_TYPES.includes(type) && !hasUnit)
    return { sql: '? - ?', params: [new Numeral(amount.replace(/^0+(?=\d)/, ''))] };
  throw unsuitedLookback(name);
}

const SLICES = 8;
const COPY = 'faucet_rows';
const NOT_FOR_CLUSTERING = ['FLOAT64', 'TIME', 'BYTES'];
const TOO_LARGE: readonly unknown[] = ['resourcesExceeded', 'responseTooLarge'];

type Pages = AsyncGenerator<ResultPage>;

/** Cursors strictly between these. An end that is unset is open. */
interface Range {
  readonly above?: Value;
  readonly below?: Value;
}

/**
 * Reads a query's rows in cursor order, with nulls last. BigQuery sorts a result on one machine, and fails if it
 * does not fit. The rows are then copied to a temporary table, which fixes them in time, and sorted in slices.
 */
export class OrderedPages {
  readonly #cursor: string;
  #sessionId: string | undefined;

  constructor(
    private readonly api: Api,
    private readonly column: TableColumn,
    private readonly location: string | undefined,
    private readonly settings: PagingSettings,
    private readonly signal: AbortSignal,
  ) {
    this.#cursor = quoteName(column.name);
  }

  of(rows: BoundSql): Pages {
    return this.#sortedOr(rows, () => this.#fromCopy(rows));
  }

  async *#sortedOr(rows: BoundSql, inSlices: () => Pages): Pages {
    let hasGiven = false;
    try {
      for await (const page of this.#pages(inCursorOrder(rows, this.column))) {
        hasGiven = true;
        yield page;
      }
    } catch (thrown) {
      if (hasGiven || !(thrown instanceof Refusal && TOO_LARGE.includes(thrown.reason))) throw thrown;
      yield* inSlices();
    }
  }

  async *#fromCopy({ sql, params }: BoundSql): Pages {
    const { api, column, signal } = this;
    api.connection.log.info('the rows are too many for BigQuery to sort at once, so they are read in slices');
    // With clustering, a slice is billed for little more than its own rows.
    const layout = NOT_FOR_CLUSTERING.includes(column.type) ? '' : `cluster by ${this.#cursor}`;
    const copying = this.#job({ sql: `create temp table ${COPY} ${layout} as ${sql}`, params }, true);
    const { job } = await runQuery(api, copying, this.settings, signal);
    this.#sessionId = (await job.find(signal))!.statistics!.sessionInfo!.sessionId!;
    try {
      yield* this.#slices({});
      if (column.type === 'FLOAT64') yield* this.#pages(where(`is_nan(${this.#cursor})`));
      yield* this.#pages(where(`${this.#cursor} is null`));
    } finally {
      // If this fails, the session and its table still end within a day.
      const { configuration, location } = this.#job({ sql: 'call BQ.ABORT_SESSION()', params: [] });
      const jobReference = { projectId: api.connection.project_id, jobId: `${job.id}_end`, location };
      await api.tidyUp({ method: 'POST', path: 'jobs', body: { jobReference, configuration } });
    }
  }

  /** The rows at a cut need no sorting, so each slice is smaller than its range, however many rows tie. */
  async *#slices(range: Range): Pages {
    const cuts = await this.#cutsOf(range);
    if (cuts.length === 0) return;
    for (let index = 0; index <= cuts.length; index++) {
      const slice = { above: cuts[index - 1] ?? range.above, below: cuts[index] ?? range.below };
      yield* this.#sortedOr(this.#rowsIn(slice), () => this.#slices(slice));
      if (index < cuts.length) yield* this.#pages(where(`${this.#cursor} = ?`, [cuts[index]!]));
    }
  }

  /** Cursors, as parameters, that part the range into slices of about equal size. */
  async #cutsOf(range: Range): Promise<Value[]> {
    const { sql, params } = this.#rowsIn(range);
    const quantiles = `select approx_quantiles(${this.#cursor}, ${SLICES}) as cuts from (${sql})`;
    const cuts: Value[] = [];
    const sorted = `select distinct cut from (${quantiles}) as faucet_cuts, unnest(faucet_cuts.cuts) as cut order by cut`;
    for await (const { rows = [] } of this.#pages({ sql: sorted, params }))
      for (const { f } of rows as ResultRow[])
        cuts.push(typedValue(this.column.type, valueOfCell(f![0]!, this.column)));
    return cuts;
  }

  #rowsIn({ above, below }: Range): BoundSql {
    const cursor = this.#cursor;
    const conditions = [
      this.column.type === 'FLOAT64' ? `not is_nan(${cursor})` : `${cursor} is not null`,
      above !== undefined && `${cursor} > ?`,
      below !== undefined && `${cursor} < ?`,
    ];
    const params = [above, below].filter((end) => end !== undefined);
    return where(conditions.filter(Boolean).join(' and '), params);
  }

  #pages(query: BoundSql): Pages {
    return resultPages(this.api, this.#job(query), this.settings, this.signal);
  }

  #job(bound: BoundSql, createSession?: true): JobRequest {
    const connectionProperties = this.#sessionId
      ? [{ key: 'session_id', value: this.#sessionId }]
      : undefined;
    const query = { ...boundQuery(bound), createSession, connectionProperties };
    return { configuration: { query }, location: this.location };
  }
}

function where(condition: string, params: readonly Value[] = []): BoundSql {
  return { sql: `select * from _SESSION.${COPY} as faucet_source where ${condition}`, params };
}
