import { asFaucetError, type StateChange } from '@faucet/core';
import { type Api, tablePath } from '../api/api.ts';
import { runDecisiveJob, runJob } from '../api/jobs.ts';
import type { ApiColumn, Table } from '../api/rest-types.ts';
import { quoteName, quoteTable } from '../api/sql-text.ts';
import { findByName, optionalColumn, type TableColumn, tableColumn } from '../types/columns.ts';
import { Bookmarks } from './bookmarks.ts';
import type { Destination } from './destination.ts';
import type { KeyedStage } from './keyed-stage.ts';
import { awaitEarlierCommits, copyJob, createTable, loadJob, StagingTable } from './staging.ts';
import { appending, queryJob, type RowChange, replacing, selectTexts } from './statements.ts';

/** All of a run's rows. */
export interface Load {
  readonly shape: SettledShape;
  readonly parts: readonly (() => AsyncIterable<Buffer>)[];
  /** Set for an upsert or a delete. */
  readonly keyed: KeyedStage | undefined;
  readonly state: StateChange | undefined;
}

/** Puts a run's rows into the destination. One job alone changes its rows. */
export class LoadJobs {
  constructor(
    private readonly api: Api,
    private readonly destination: Destination,
    private readonly replaces: boolean,
    private readonly signal: AbortSignal,
  ) {}

  /** Gives how many rows were collapsed, if the load is keyed. */
  async commit(load: Load): Promise<number | undefined> {
    const { shape, parts, keyed, state } = load;
    const replaces = this.replaces && shape.columns.length > 0;
    if (parts.length === 0 && !replaces) {
      await this.reshape(shape);
      if (state !== undefined)
        await new Bookmarks(this.api, this.destination).commit(state, undefined, this.signal);
    } else if (keyed !== undefined && parts.length > 0) {
      return this.#merge(load, keyed);
    } else if (replaces || state !== undefined || shape.defaultFlags.size > 0) {
      await this.#insert(load);
    } else {
      await this.#append(load);
    }
    return undefined;
  }

  /** By load and copy jobs, which are free of charge. */
  async #append(load: Load): Promise<void> {
    const { api, destination, signal } = this;
    const { shape, parts } = load;
    if (parts.length === 1) {
      // The job creates a missing table together with its rows.
      if (destination.table !== undefined) await this.reshape(shape);
      return runDecisiveJob(api, loadJob(destination, destination.id, shape.columns, parts[0]), signal);
    }
    await this.#staged(load, shape.columns, 'copy', async (staging) => {
      // A table that the copy made could take over the staging table's expiry.
      await this.reshape(shape);
      await runDecisiveJob(api, copyJob(destination, staging.id), signal);
    });
  }

  /** By a statement. A load job would store NULL, not the default, where a row lacks a column of its schema. */
  #insert(load: Load): Promise<void> {
    const { destination } = this;
    const { columns, defaultFlags } = load.shape;
    const flags = Array.from(defaultFlags.values(), (name) => ({ name, type: 'BOOL' }));
    const values = columns.map(({ name, defaultValueExpression }) => {
      const [value, flag] = [`faucet_row.${quoteName(name)}`, defaultFlags.get(name)];
      return flag === undefined ? value : `if(faucet_row.${flag}, ${defaultValueExpression}, ${value})`;
    });
    return this.#staged(load, [...columns.map(optionalColumn), ...flags], 'query', (staging) => {
      const rows = { from: quoteTable(staging.id), columns, values };
      return this.#publish(load, staging, (this.replaces ? replacing : appending)(destination, rows));
    });
  }

  #merge(load: Load, keyed: KeyedStage): Promise<number> {
    const { destination } = this;
    const { columns } = load.shape;
    return this.#staged(load, keyed.stagedColumns(columns), 'query', async (staging) => {
      const counting = queryJob({ sql: keyed.collapsedSql(staging.id) }, destination.location);
      const [[collapsed] = []] = await selectTexts(this.api, counting, this.signal);
      const change = this.replaces
        ? replacing(destination, keyed.survivors(staging.id, columns))
        : keyed.merging(destination, staging.id, columns);
      await this.#publish(load, staging, change);
      return Number(collapsed);
    });
  }

  /** Gathers the rows in a staging table, which `publish` then applies to the destination. */
  async #staged<Result>(
    { parts }: Load,
    fields: ApiColumn[],
    readBy: 'copy' | 'query',
    publish: (staging: StagingTable) => Promise<Result>,
  ): Promise<Result> {
    const staging = new StagingTable(this.api, this.destination);
    await staging.create(fields, readBy, this.signal);
    let isInUse = false;
    try {
      for (const part of parts) await staging.load(fields, part, this.signal);
      return await publish(staging);
    } catch (thrown) {
      // The job may still read it, and the next commit finds the job by it.
      isInUse = asFaucetError(thrown).kind === 'commit_in_doubt';
      throw thrown;
    } finally {
      if (!isInUse) await staging.drop();
    }
  }

  async #publish(
    { shape, state }: Load,
    { jobName }: StagingTable,
    { alone, steps }: RowChange,
  ): Promise<void> {
    const { api, destination, signal } = this;
    const spent = await awaitEarlierCommits(api, destination, signal);
    for (const staging of spent) await staging.drop();
    await this.reshape(shape);
    if (state !== undefined) await new Bookmarks(api, destination).commit(state, { steps, jobName }, signal);
    else
      await runDecisiveJob(api, { ...queryJob({ sql: alone }, destination.location), name: jobName }, signal);
  }

  /** Gives the table this shape, or creates it so. No value in it changes. */
  async reshape({ columns, added, widened, relaxed }: Omit<SettledShape, 'defaultFlags'>): Promise<void> {
    const { api, signal } = this;
    const { id, location, table } = this.destination;
    if (table === undefined) {
      if (columns.length > 0) await createTable(api, id, { schema: { fields: columns } }, signal);
      return;
    }
    for (const { name, type } of widened) {
      const sql = `alter table ${quoteTable(id)} alter column ${quoteName(name)} set data type ${type}`;
      await runJob(api, queryJob({ sql }, location), signal);
    }
    if (added.length + relaxed.length === 0) return;
    // A patch replaces the whole schema, so it starts from the one that the table has now.
    const path = tablePath(id);
    const { schema } = await api.call<Table>({ method: 'GET', path }, signal);
    const current = (schema?.fields ?? []).map(tableColumn);
    const fields = [
      ...current.map((column) =>
        findByName(relaxed, column.name) ? { ...column, mode: 'NULLABLE' } : column,
      ),
      ...added.filter(({ name }) => findByName(current, name) === undefined),
    ];
    await api.call({ method: 'PATCH', path, body: { schema: { fields } } }, signal);
  }
}

/** The columns that the table must have for a run's rows, and those of them that it does not have so yet. */
export interface SettledShape {
  readonly columns: TableColumn[];
  readonly added: readonly TableColumn[];
  readonly widened: readonly TableColumn[];
  readonly relaxed: readonly TableColumn[];
  /** The columns whose default some row needs, each with the flag that such a row carries. */
  readonly defaultFlags: ReadonlyMap<string, string>;
}
