import { byId, compareText, groupBy } from '../model/collections.ts';
import type { Graph, Job, Tag } from '../model/model.ts';
import { isRestricted } from '../model/names.ts';
import { splitNames } from './split-names.ts';

const HOUR_MS = 3_600_000;
const DAY_MS = 24 * HOUR_MS;
const MONTHS_CONFIRMED = 6;

export interface AuditLimits {
  /** In milliseconds since the epoch. */
  readonly now: number;
  readonly unfinishedHours: number;
  readonly silentDays: number;
  readonly unreadDays: number;
  /** Tags for which coverage is wanted apart. Each is a key, a value, or `key=value`. */
  readonly tags?: readonly string[];
}

/** Of the outputs of jobs, how many have whole column lineage. Dead letters have no columns, and do not count. */
export interface Coverage {
  readonly outputs: number;
  readonly traced: number;
  readonly percent: number;
}

export interface ProducerCoverage extends Coverage {
  readonly producer: string;
  readonly jobs: number;
  readonly lastRunAt?: string;
  readonly silent: boolean;
}

export interface Audit {
  readonly producers: readonly ProducerCoverage[];
  readonly columnCoverage: Coverage;
  /** Of the outputs that have the tag, or whose job does. `untraced` names the rest of them. */
  readonly coverageByTag: readonly (Coverage & {
    readonly tag: string;
    readonly untraced: readonly string[];
  })[];
  /** Jobs whose producer says that it could not trace all that they do. */
  readonly incompleteJobs: readonly { readonly job: string; readonly gaps: readonly string[] }[];
  readonly unfinishedRuns: readonly { readonly job: string; readonly run: string; readonly at: string }[];
  /** Read by a job, and written by none. */
  readonly orphanInputs: readonly string[];
  readonly splitNames: readonly (readonly string[])[];
  /** With no success in that time, whether or not they ran. */
  readonly silentJobs: readonly {
    readonly job: string;
    readonly lastRunAt: string;
    readonly lastSuccessAt?: string;
  }[];
  /** Declared jobs with no author, or not confirmed in six months. */
  readonly unconfirmedJobs: readonly (NonNullable<Job['manual']> & {
    readonly job: string;
    readonly isOld: boolean;
  })[];
  readonly unreadDatasets: readonly { readonly dataset: string; readonly lastReadAt?: string }[];
}

interface Output {
  readonly dataset: string;
  readonly isTraced: boolean;
  readonly tags: readonly Tag[];
}

function outputsIn(graph: Graph): (jobs: readonly Job[]) => Output[] {
  const datasets = byId(graph.datasets);
  return (jobs) =>
    jobs.flatMap((job) => {
      const traced = new Set(job.tracedOutputs);
      for (const id of job.partlyTracedOutputs ?? []) traced.delete(id);
      return job.outputs
        .map((id) => datasets.get(id)!)
        .filter((dataset) => !isRestricted(dataset))
        .filter(({ deadLetters, removed }) => !deadLetters && (removed?.by ?? 'TRUNCATE') === 'TRUNCATE')
        .map(({ id, tags }) => ({ dataset: id, isTraced: traced.has(id), tags: [...tags, ...job.tags] }));
    });
}

/** Rounded down, so that 100 means all. */
export function percentOf(part: number, whole: number): number {
  return whole === 0 ? 0 : Math.floor((part * 100) / whole);
}

function coverageOf(outputs: readonly Output[]): Coverage {
  const traced = outputs.filter(({ isTraced }) => isTraced).length;
  return { outputs: outputs.length, traced, percent: percentOf(traced, outputs.length) };
}

export function audit(graph: Graph, limits: AuditLimits): Audit {
  const jobs = graph.jobs.filter((job) => !isRestricted(job));
  const datasets = graph.datasets.filter((dataset) => !isRestricted(dataset));
  const isOlder = (time: string | undefined, milliseconds: number): time is string =>
    time !== undefined && limits.now - Date.parse(time) > milliseconds;
  const outputsOf = outputsIn(graph);
  const confirmedBy = new Date(limits.now);
  confirmedBy.setUTCMonth(confirmedBy.getUTCMonth() - MONTHS_CONFIRMED);
  const silentMs = limits.silentDays * DAY_MS;
  const written = new Set(graph.jobs.flatMap(({ outputs }) => outputs));
  const read = new Set(graph.jobs.flatMap(({ inputs }) => inputs));
  // Such a job leaves no run to tell when it reads.
  const readUnseen = new Set(
    graph.jobs.filter(({ lastRun }) => lastRun === undefined).flatMap(({ inputs }) => inputs),
  );
  const producers = [...groupBy(jobs, ({ producer }) => producer)].map(
    ([producer, own]): ProducerCoverage => {
      const lastRunAt = own
        .flatMap(({ runs }) => runs[0]?.at ?? [])
        .sort()
        .at(-1);
      return {
        producer,
        jobs: own.length,
        ...coverageOf(outputsOf(own)),
        lastRunAt,
        silent: isOlder(lastRunAt, silentMs),
      };
    },
  );
  return {
    producers: producers.sort((a, b) => compareText(a.producer, b.producer)),
    columnCoverage: coverageOf(outputsOf(jobs)),
    coverageByTag: (limits.tags ?? []).map((tag) => {
      const fits = ({ key, value }: Tag): boolean => [key, value, `${key}=${value}`].includes(tag);
      const outputs = outputsOf(jobs).filter(({ tags }) => tags.some(fits));
      const untraced = outputs.filter(({ isTraced }) => !isTraced).map(({ dataset }) => dataset);
      return { tag, ...coverageOf(outputs), untraced };
    }),
    incompleteJobs: jobs.flatMap(({ id, gaps }) => (gaps === undefined ? [] : [{ job: id, gaps }])),
    unfinishedRuns: jobs.flatMap((job) =>
      job.runs
        .filter(({ state, at }) => state === 'RUNNING' && isOlder(at, limits.unfinishedHours * HOUR_MS))
        .map(({ id, at }) => ({ job: job.id, run: id, at })),
    ),
    orphanInputs: datasets.map(({ id }) => id).filter((id) => read.has(id) && !written.has(id)),
    splitNames: splitNames(datasets),
    silentJobs: jobs.flatMap(({ id, lastSuccessAt, failures, runs: [latest] }) => {
      const hasOnlyFailed = lastSuccessAt === undefined && failures.length > 0;
      const isSilent =
        latest !== undefined && (hasOnlyFailed || isOlder(lastSuccessAt ?? latest.at, silentMs));
      return isSilent ? [{ job: id, lastRunAt: latest.at, lastSuccessAt }] : [];
    }),
    unconfirmedJobs: jobs.flatMap(({ id, manual }) => {
      const isOld = manual !== undefined && Date.parse(manual.confirmed) + DAY_MS <= confirmedBy.getTime();
      return manual !== undefined && (isOld || manual.author === undefined)
        ? [{ job: id, ...manual, isOld }]
        : [];
    }),
    unreadDatasets: datasets
      .filter(({ id }) => written.has(id) && !readUnseen.has(id))
      .filter(({ removed }) => removed === undefined)
      .filter(({ lastReadAt, firstSeenAt }) => isOlder(lastReadAt ?? firstSeenAt, limits.unreadDays * DAY_MS))
      .map(({ id, lastReadAt }) => ({ dataset: id, lastReadAt })),
  };
}
