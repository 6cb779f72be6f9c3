import { hash } from 'node:crypto';
import { Readable } from 'node:stream';
import { abortable, asFaucetError, FaucetError, type StateChange } from '@faucet/core';
import { BOOKMARKS_TABLE, stateHasMoved, USING_BOOKMARKS } from '@faucet/core/components/sink-bookmarks.ts';
import type { BookmarkTable } from '@faucet/tables/write/dialect.ts';
import { type Api, dryRun, findTable, NEVER, tablePath } from '../api/api.ts';
import { Refusal } from '../api/errors.ts';
import { runDecisiveJob } from '../api/jobs.ts';
import { showTable, type TableId } from '../api/options.ts';
import { quoteTable } from '../api/sql-text.ts';
import type { Destination } from './destination.ts';
import { awaitEarlierCommits, createTable, StagingTable } from './staging.ts';
import { queryJob, type Statement, selectTexts } from './statements.ts';

const MOVED = 'the bookmark has moved';
const STATE = { name: 'state', type: 'STRING' };
const FIELDS = [{ name: 'state_key', type: 'STRING' }, STATE, { name: 'updated_at', type: 'TIMESTAMP' }];
/** A request holds at most 10 MB, and each poll of a job repeats its parameters. A larger state is loaded. */
const LARGEST_PARAMETER_BYTES = 512 * 1024;

/** The latest commit to each table of bookmarks. BigQuery aborts one of two that overlap, so they take turns. */
const latestCommits = new Map<string, Promise<unknown>>();

type Place = Pick<Destination, 'id' | 'location'>;

/** The statements that change the loaded table. */
interface RowSteps {
  readonly steps: readonly string[];
  readonly jobName: string | undefined;
}

/**
 * The table faucet_bookmarks, in the dataset of the table that is loaded. Transactions that only insert
 * never conflict, so a key first gets a row with an empty state, for each commit to update. Two runs may
 * both add that row, which is why a key's state is the greatest among its rows.
 */
export class Bookmarks {
  readonly #id: TableId;
  readonly #quoted: string;
  readonly #stateSql: string;

  constructor(
    private readonly api: Api,
    private readonly loaded: Place,
  ) {
    this.#id = bookmarksBeside(loaded.id);
    this.#quoted = quoteTable(this.#id);
    this.#stateSql = `select ifnull(max(state), '') from ${this.#quoted} where state_key = @key`;
  }

  async read(key: string, signal: AbortSignal): Promise<string | undefined> {
    const query = queryJob({ sql: this.#stateSql, texts: { key } }, this.loaded.location);
    return (await selectTexts(this.api, query, signal))[0]?.[0] || undefined;
  }

  /** By dry runs. Rows that commit with a bookmark are staged, so tables are created even once this one exists. */
  async checkMayCommit(signal: AbortSignal): Promise<void> {
    const check = (query: string): Promise<unknown> =>
      dryRun(this.api, { query, useLegacySql: false }, signal);
    try {
      await check(
        `create table ${quoteTable({ ...this.#id, tableId: '_faucet_staging_probe' })} (probe int64)`,
      );
      if (await findTable(this.api, this.#id, signal))
        await check(`update ${this.#quoted} set state = '' where state_key is null`);
    } catch (thrown) {
      throw withGrant(thrown, this.#id);
    }
  }

  /** Changes the rows, if there are any, and saves the state, in one transaction. */
  async commit(change: StateChange, rows: RowSteps | undefined, signal: AbortSignal): Promise<void> {
    if (change.previous === undefined) await this.#ensureTable(signal);
    if (Buffer.byteLength(change.json) <= LARGEST_PARAMETER_BYTES)
      return this.#commit(change, { sql: '@state', texts: { state: change.json } }, rows, signal);
    const staging = new StagingTable(this.api, { ...this.loaded, id: this.#id });
    await staging.create([STATE], 'query', signal);
    try {
      const line = Buffer.from(`${JSON.stringify({ state: change.json })}\n`);
      await staging.load([STATE], () => Readable.from([line]), signal);
      await this.#commit(change, { sql: `(select max(state) from ${quoteTable(staging.id)})` }, rows, signal);
    } finally {
      await staging.drop();
    }
  }

  async #commit(
    { key, json, previous }: StateChange,
    state: Statement,
    rows: RowSteps | undefined,
    signal: AbortSignal,
  ): Promise<void> {
    const texts = { ...state.texts, key, previous: hash('sha256', previous ?? '') };
    const sql = this.#script(previous === undefined, state.sql, rows?.steps ?? []);
    const job = { ...queryJob({ sql, texts }, this.loaded.location), name: rows?.jobName };
    try {
      await this.#inTurn(() => runDecisiveJob(this.api, job, signal), signal);
    } catch (thrown) {
      const error = asFaucetError(thrown);
      if (error.kind === 'commit_in_doubt') throw error;
      // A script can be stopped, or fail, after its COMMIT.
      if ((await this.read(key, NEVER).catch(() => undefined)) === json) return;
      if (error.detail?.includes(MOVED)) throw stateHasMoved(key);
      throw error.message.includes(BOOKMARKS_TABLE) ? withGrant(error, this.#id) : error;
    }
  }

  #inTurn(commit: () => Promise<void>, signal: AbortSignal): Promise<void> {
    const earlier = latestCommits.get(this.#quoted) ?? Promise.resolve();
    const committed = abortable(earlier, signal).then(commit);
    latestCommits.set(
      this.#quoted,
      Promise.allSettled([earlier, committed]).then(() => undefined),
    );
    return committed;
  }

  #script(isFirst: boolean, state: string, rows: readonly string[]): string {
    const addKey = `insert into ${this.#quoted} (state_key, state) select @key, '' from (select 1)
where not exists (select 1 from ${this.#quoted} where state_key = @key)`;
    const save = `update ${this.#quoted} set state = ${state}, updated_at = current_timestamp()
where state_key = @key and to_hex(sha256((${this.#stateSql}))) = @previous`;
    const check = `if @@row_count = 0 then raise using message = '${MOVED}'; end if`;
    const steps = [isFirst && addKey, 'begin transaction', save, check, ...rows, 'commit transaction'];
    return `${steps.filter(Boolean).join(';\n')};`;
  }

  /** It must outlast the dataset's default expiry. */
  async #ensureTable(signal: AbortSignal): Promise<void> {
    try {
      const { api } = this;
      // Another run may have made it, and been killed before it took the expiry off.
      const table =
        (await findTable(api, this.#id, signal)) ??
        (await createTable(api, this.#id, { schema: { fields: FIELDS } }, signal));
      const body = { expirationTime: null };
      if (table?.expirationTime) await api.call({ method: 'PATCH', path: tablePath(this.#id), body }, signal);
    } catch (thrown) {
      throw withGrant(thrown, this.#id);
    }
  }
}

function bookmarksBeside(table: TableId): TableId {
  return { ...table, tableId: BOOKMARKS_TABLE };
}

/** Gives a denial the grant that cures it, and leaves any other fault as it is. */
function withGrant(thrown: unknown, { projectId, datasetId }: TableId): unknown {
  if (!(thrown instanceof Refusal && thrown.isDenial)) return thrown;
  const message = `${USING_BOOKMARKS}: the account may not create or write ${projectId}.${datasetId}.${BOOKMARKS_TABLE}`;
  return new FaucetError('PERMISSION_DENIED', message, {
    detail: thrown.said,
    hint: `Give it BigQuery Job User on the project, and run: GRANT \`roles/bigquery.dataEditor\` ON SCHEMA \`${projectId}.${datasetId}\` TO "serviceAccount:EMAIL".`,
  });
}

export function bookmarkTable(api: Api, settings: Place, signal: AbortSignal): BookmarkTable {
  const id = bookmarksBeside(settings.id);

  /** Gives undefined while there is no table of bookmarks. */
  async function onceSettled<Result>(use: (loaded: Place) => Promise<Result>): Promise<Result | undefined> {
    try {
      const table = await findTable(api, id, signal);
      if (table === undefined) return undefined;
      const loaded = { id: settings.id, location: table.location ?? settings.location };
      await awaitEarlierCommits(api, loaded, signal);
      return await use(loaded);
    } catch (thrown) {
      throw withGrant(thrown, id);
    }
  }

  return {
    read: (key) => onceSettled((loaded) => new Bookmarks(api, loaded).read(key, signal)),
    async list(prefix) {
      const sql = `select state_key, max(state) from ${quoteTable(id)} where starts_with(state_key, @prefix) and state != '' group by state_key`;
      const rows = await onceSettled(({ location }) =>
        selectTexts(api, queryJob({ sql, texts: { prefix } }, location), signal),
      );
      return new Map(rows as [string, string][] | undefined);
    },
    clear(key) {
      const sql = `delete from ${quoteTable(id)} where state_key = @key`;
      return onceSettled(({ location }) =>
        runDecisiveJob(api, queryJob({ sql, texts: { key } }, location), signal),
      );
    },
    async checkRights() {
      await new Bookmarks(api, settings).checkMayCommit(signal);
      return `the account may write ${showTable(id)}`;
    },
  };
}
