// A load of many tables, on BigQuery.
import { asFaucetError, ByteWriter, DecodedCells, FaucetError, quoted, type StateChange } from '@faucet/core';
import { BOOKMARKS_TABLE, stateHasMoved } from '@faucet/core/components/sink-bookmarks.ts';
import type { TypePicker } from '@faucet/tables/write/dialect.ts';
import type { MirrorDialect, MirrorSession } from '@faucet/tables/write/mirror/dialect.ts';
import type { MirrorSettings } from '@faucet/tables/write/mirror/options.ts';
import { missingSchema } from '@faucet/tables/write/mirror/sink.ts';
import { Api, dryRun } from '../../api/api.ts';
import { unlessStatus } from '../../api/errors.ts';
import { runDecisiveJob } from '../../api/jobs.ts';
import { type Connection, checkId } from '../../api/options.ts';
import { quoteName } from '../../api/sql-text.ts';
import { typeName } from '../../types/columns.ts';
import { NewColumn } from '../../types/new-column.ts';
import { Bookmarks } from '../bookmarks.ts';
import { type Beside, fetchDataset, findDestination } from '../destination.ts';
import { checkColumnNames, typeOf, widerType } from '../dialect.ts';
import { awaitEarlierCommits, checkMayTagStaging, StagingTable } from '../staging.ts';
import { queryJob } from '../statements.ts';
import type { ColumnType } from '../table-loader.ts';
import { BigQueryTable, type Shared, type TableCommit, widens } from './table.ts';

/** A transaction may change 100 tables, and one is the table of bookmarks. */
const MOST_MUTATIONS = 99;
/** A query may have 1,024K characters. */
const MOST_CHARACTERS = 900_000;
const TABLES_AT_ONCE = 8;

interface Settings extends MirrorSettings, Connection {
  readonly dataset_id: string;
  readonly max_bytes_per_job: number;
}

/** A field that declares no type gets one at the commit, when all of its values are known. */
const pickType: TypePicker<ColumnType> = async ({ field }) => {
  const column = new NewColumn(field.name).declare({ field, cells: new DecodedCells([]) }, 0);
  return { type: column === undefined ? { sql: '', kind: 'any' } : typeOf(column, {}), next: pickType };
};

export function bigQueryMirror(settings: Settings): MirrorDialect<ColumnType> {
  const { project_id: projectId, dataset_id: datasetId } = settings;
  const id = { projectId, datasetId, tableId: BOOKMARKS_TABLE };
  const connect = (signal: AbortSignal): Promise<Api> =>
    Api.connect(settings, { doing: `cannot write to ${settings.place}`, code: 'WRITE_FAILED' }, signal);
  const find = (api: Api, signal: AbortSignal): Promise<{ location?: string } | undefined> =>
    fetchDataset(api, id, signal).catch(unlessStatus(404));
  return {
    ignoresCase: true,
    checkNames(names, of) {
      if (of === 'column') return checkColumnNames(names);
      const [fault] = checkId('table', names[0]!, '');
      if (fault === undefined) return;
      throw new FaucetError('WRITE_FAILED', `${quoted(names[0]!)} ${fault.message}`, {
        hint: `${fault.hint} Give it another table_name under per_table.`,
      });
    },
    exists: async (signal) => (await find(await connect(signal), signal)) !== undefined,
    async checkMayCreate(signal) {
      const query = `create schema if not exists ${quoteName(`${projectId}.${datasetId}`)}`;
      await dryRun(await connect(signal), { query, useLegacySql: false }, signal);
    },
    async begin(signal, { commitsState }) {
      const api = await connect(signal);
      let dataset = await find(api, signal);
      if (dataset === undefined) {
        if (!settings.create_table) throw missingSchema(settings);
        const body = { datasetReference: { projectId, datasetId }, location: settings.location };
        await api.call({ method: 'POST', path: 'datasets', body }, signal).catch(unlessStatus(409));
        dataset = await fetchDataset(api, id, signal);
      }
      const bookmarks = { id, location: dataset.location ?? settings.location };
      if (commitsState) await new Bookmarks(api, bookmarks).checkMayCommit(signal);
      return mirrorSession(api, bookmarks, settings, signal);
    },
  };
}

/** The staging tables are named after the table of bookmarks, whose reader waits for the jobs that they name. */
function mirrorSession(
  api: Api,
  bookmarks: Beside,
  settings: Settings,
  signal: AbortSignal,
): MirrorSession<ColumnType> {
  const tables: BigQueryTable[] = [];
  const stagings: StagingTable[] = [];
  const shared: Shared = {
    api,
    signal,
    out: new ByteWriter(),
    partBytes: settings.max_bytes_per_job,
    newStaging({ table }) {
      stagings.push(new StagingTable(api, { ...bookmarks, table }));
      return stagings.at(-1)!;
    },
  };

  async function publish(commits: readonly TableCommit[], state: StateChange | undefined): Promise<void> {
    const groups = transactionsOf(commits.filter(({ steps }) => steps.length > 0));
    const table = new Bookmarks(api, bookmarks);
    await inBatches(await awaitEarlierCommits(api, bookmarks, signal), (spent) => spent.drop());
    const isStale = async ({ key, previous }: StateChange): Promise<boolean> =>
      (await table.read(key, signal).catch(unlessStatus(404))) !== previous;
    if (groups.length > 1 && state !== undefined && (await isStale(state))) throw stateHasMoved(state.key);
    await inBatches(tables, (each) => each.reshape());
    for (const group of groups) {
      const steps = group.flatMap((commit) => commit.steps);
      const jobName = group.flatMap((commit) => commit.stagings)[0]?.jobName;
      const sql = `${['begin transaction', ...steps, 'commit transaction'].join(';\n')};`;
      if (state !== undefined && group === groups.at(-1))
        await table.commit(state, { steps, jobName }, signal);
      else if (steps.length > 0)
        await runDecisiveJob(api, { ...queryJob({ sql }, bookmarks.location), name: jobName }, signal);
    }
  }

  async function close(): Promise<void> {
    for (const table of tables.splice(0)) await table.close();
    await inBatches(stagings.splice(0), (staging) => staging.drop());
  }

  return {
    typePicker: () => pickType,
    widerType,
    isSameType: ({ of: one }, { of: other }) =>
      (one && typeName(one.column)) === (other && typeName(other.column)),
    widens,
    async table({ name, label }) {
      const id = { ...bookmarks.id, tableId: name };
      const destination = await findDestination(api, { ...settings, id, label }, signal);
      await checkMayTagStaging(api, destination, signal);
      tables.push(new BigQueryTable(shared, destination));
      return tables.at(-1)!;
    },
    async commit(state) {
      try {
        await publish(
          await inBatches(tables, (table) => table.stage(settings.write_mode === 'append')),
          state,
        );
      } catch (thrown) {
        // The job may still read them, and the next commit finds the job by them.
        if (asFaucetError(thrown).kind === 'commit_in_doubt') stagings.length = 0;
        throw thrown;
      }
      await close();
    },
    abort: close,
  };
}

/**
 * One transaction if that can take them all, and always at least one. Otherwise those before the last, which has the
 * bookmark, hold only what a run after a crash can apply again.
 */
export function transactionsOf(commits: readonly TableCommit[]): TableCommit[][] {
  const groups: TableCommit[][] = [[]];
  let [mutations, characters] = [0, 0];
  for (const commit of commits.toSorted((a, b) => Number(a.isRepeatable) - Number(b.isRepeatable))) {
    const { length } = commit.steps.join();
    if (
      mutations + commit.mutations > MOST_MUTATIONS ||
      (characters > 0 && characters + length > MOST_CHARACTERS)
    ) {
      if (!commit.isRepeatable)
        throw new FaucetError(
          'LIMIT_EXCEEDED',
          'rows are added to more tables than one BigQuery transaction can take',
          {
            hint: `Load at most ${MOST_MUTATIONS} tables in a pipeline that appends, or give them keys and merge.`,
          },
        );
      groups.unshift([]);
      [mutations, characters] = [0, 0];
    }
    groups[0]!.push(commit);
    mutations += commit.mutations;
    characters += length;
  }
  return groups;
}

/** A few at a time. None is still under way when it throws. */
async function inBatches<Item, Result>(
  items: readonly Item[],
  work: (item: Item) => Promise<Result>,
): Promise<Result[]> {
  const results: Result[] = [];
  for (let start = 0; start < items.length; start += TABLES_AT_ONCE) {
    const started = items.slice(start, start + TABLES_AT_ONCE).map(work);
    await Promise.allSettled(started);
    results.push(...(await Promise.all(started)));
  }
  return results;
}
