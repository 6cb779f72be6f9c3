import { asFaucetError, type LoadOptions, type StateChange } from '@faucet/core';
import type { Api } from './api.ts';
import { Bookmarks } from './bookmarks.ts';
import type { Destination, WriteSettings } from './destination.ts';
import { type JobRequest, runDecisiveJob, runJob } from './jobs.ts';
import type { KeyedStage } from './keyed-stage.ts';
import type { TableId } from './options.ts';
import { reshape } from './reshape.ts';
import type { ApiColumn } from './rest-types.ts';
import { awaitEarlierCommits, StagingTable } from './staging.ts';
import { appendSql, overwriteSql, queryJob, selectTexts } from './statements.ts';
import type { SettledShape } from './table-shape.ts';

/** All of a run's rows. */
export interface Load {
  readonly shape: SettledShape;
  readonly parts: readonly (() => AsyncIterable<Buffer>)[];
  /** Set for an upsert or a delete. */
  readonly keyed: KeyedStage | undefined;
  readonly state: StateChange | undefined;
}

/** Puts a run's rows into the destination. One job alone changes its rows. */
export class Loader {
  constructor(
    private readonly api: Api,
    private readonly destination: Destination,
    private readonly settings: WriteSettings,
    private readonly evolve: LoadOptions['evolve'],
    private readonly signal: AbortSignal,
  ) {}

  /** Gives how many rows were collapsed, if the load is keyed. */
  async commit(load: Load): Promise<number | undefined> {
    const { shape, parts, keyed, state } = load;
    const replaces = this.settings.write_mode === 'overwrite' && shape.columns.length > 0;
    if (parts.length === 0 && !replaces) {
      await this.#reshape(shape);
      if (state !== undefined) await this.#bookmarks().commit(state, undefined, this.signal);
    } else if (keyed !== undefined) {
      return this.#merge(load, keyed);
    } else if (replaces || state !== undefined) {
      const sqlFor = replaces ? overwriteSql : appendSql;
      await this.#staged(load, shape.columns, 'query', (staging) =>
        this.#publish(load, staging, sqlFor(this.destination.id, staging.id, shape.columns)),
      );
    } else {
      await this.#append(load);
    }
    return undefined;
  }

  /** By load and copy jobs, which are free of charge, and create a missing table together with its rows. */
  async #append(load: Load): Promise<void> {
    const { api, signal } = this;
    const { id, location, table } = this.destination;
    const { shape, parts } = load;
    const decide = async (job: JobRequest): Promise<void> => {
      if (table !== undefined) await this.#reshape(shape);
      await runDecisiveJob(api, job, signal);
    };
    if (parts.length === 1) return decide(this.#loadJob(id, shape.columns, parts[0]));
    await this.#staged(load, shape.columns, 'copy', async (staging) => {
      await decide({
        configuration: { copy: { ...this.#appendingTo(id), sourceTable: staging.id } },
        location,
      });
      if (table === undefined) await staging.clearInheritedExpiry();
    });
  }

  #merge(load: Load, keyed: KeyedStage): Promise<number> {
    const { id, location } = this.destination;
    const { columns } = load.shape;
    return this.#staged(load, keyed.stagedColumns(columns), 'query', async (staging) => {
      const counting = queryJob({ sql: keyed.collapsedSql(staging.id) }, location);
      const [collapsed] = await selectTexts(this.api, counting, this.signal);
      await this.#publish(load, staging, keyed.mergeSql(id, staging.id, columns));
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
    const staging = new StagingTable(this.api, this.destination, this.settings.log);
    await staging.create(fields, readBy, this.signal);
    let isInUse = false;
    try {
      for (const part of parts) await runJob(this.api, this.#loadJob(staging.id, fields, part), this.signal);
      return await publish(staging);
    } catch (thrown) {
      // The job may still read it, and the next commit finds the job by it.
      isInUse = asFaucetError(thrown).kind === 'commit_in_doubt';
      throw thrown;
    } finally {
      if (!isInUse) await staging.drop();
    }
  }

  async #publish({ shape, state }: Load, { jobName }: StagingTable, sql: string): Promise<void> {
    const { api, destination, signal } = this;
    const spent = await awaitEarlierCommits(api, destination, this.settings.log, signal);
    for (const staging of spent) await staging.drop();
    await this.#reshape(shape);
    if (state !== undefined) await this.#bookmarks().commit(state, { sql, jobName }, signal);
    else await runDecisiveJob(api, { ...queryJob({ sql }, destination.location), name: jobName }, signal);
  }

  #reshape(shape: SettledShape): Promise<void> {
    return reshape(this.api, this.destination, shape, this.evolve, this.signal);
  }

  #bookmarks(): Bookmarks {
    return new Bookmarks(this.api, this.destination);
  }

  #loadJob(into: TableId, fields: ApiColumn[], media: JobRequest['media']): JobRequest {
    const load = { ...this.#appendingTo(into), sourceFormat: 'NEWLINE_DELIMITED_JSON', schema: { fields } };
    return { configuration: { load }, location: this.destination.location, media };
  }

  #appendingTo(destinationTable: TableId): object {
    const { id, table } = this.destination;
    return {
      destinationTable,
      writeDisposition: 'WRITE_APPEND',
      createDisposition: destinationTable === id && table === undefined ? 'CREATE_IF_NEEDED' : 'CREATE_NEVER',
      destinationEncryptionConfiguration: table?.encryptionConfiguration,
    };
  }
}
