import type { IdOf } from '../history/dataset-registry.ts';
import { unique } from '../model/collections.ts';
import { withLazyRuns } from '../model/lazy-runs.ts';
import type { ColumnEdge, DatasetEdge, Job } from '../model/model.ts';
import { timeText } from '../model/time.ts';
import { gapsIn, ownersIn, patternsIn, tagsIn } from '../sources/facets.ts';
import { numberOf, textOf } from '../sources/json.ts';
import { isFaucet, type JobFacets } from '../sources/statement.ts';
import type { Definition } from './definition.ts';
import { type Edges, edgesOf } from './edges.ts';
import { standingFailures } from './failures.ts';
import { RecordedRuns, runOf } from './runs.ts';

/** Without its version, so that an upgrade is no new producer. */
function producerOf({ engine, producer = 'unknown' }: JobFacets): string {
  return engine?.toLowerCase() ?? producer.replace(/[/:@]v?\d+\.\d+\.\d[^/]*/, '');
}

/** An event names the pipeline only if the job's name does not start with it, as `orders::row-0` does. */
function pipelineOf(name: string, job: JobFacets): string | undefined {
  if (!isFaucet(job) || job.jobType?.jobType === 'VIEW') return undefined;
  return textOf(job.faucet?.pipeline) ?? name.split('::')[0];
}

export interface JobWithEdges {
  readonly job: Job;
  readonly definition: Definition;
  readonly columnEdges: readonly ColumnEdge[];
  readonly datasetEdges: readonly DatasetEdge[];
}

export interface JobContext {
  readonly idOf: IdOf;
  isDropped(dataset: string): boolean;
  readonly keepsEveryRun: boolean;
}

/** The job's own edges, and then those into each dataset that an earlier run of it was the last to write. */
function partsOf(id: string, definition: Definition, { idOf, isDropped }: JobContext): Edges[] {
  const own = edgesOf(id, definition, idOf, { manual: definition.evidence === 'manual' });
  const taken = new Set(own.outputs);
  const former = definition.former.flatMap((run): Edges[] => {
    const only = new Set(run.lastWrote.map(idOf).filter((each) => !isDropped(each) && !taken.has(each)));
    if (only.size === 0) return [];
    for (const each of only) taken.add(each);
    const edges = edgesOf(id, run, idOf, { only });
    return [{ ...edges, datasetEdges: edges.datasetEdges.map((edge) => ({ ...edge, former: true })) }];
  });
  return [own, ...former];
}

const ifAny = <Item>(items: Item[]): Item[] | undefined => (items.length === 0 ? undefined : items);

export function jobOf(id: string, definition: Definition, context: JobContext): JobWithEdges {
  const { namespace, name, evidence, manual, job, histories } = definition;
  // Later events must not change a graph that was given out.
  const records = definition.runs.map((run) => run.copy());
  const { idOf, keepsEveryRun } = context;
  const parts = partsOf(id, definition, context);
  const ids = (list: (part: Edges) => readonly string[]): string[] => {
    const all = parts.length === 1 ? list(parts[0]!) : parts.flatMap(list);
    return all.length < 2 ? all.slice() : unique(all).sort();
  };
  const gaps = [definition, ...definition.former].flatMap((each) => gapsIn(each.job.extraction));
  const mayExchangeWith = patternsIn(job.faucet?.mayExchangeWith);
  if (mayExchangeWith) gaps.push({ reason: 'What it reads and writes is not traced.', hidesInputs: false });
  return {
    definition,
    columnEdges: parts.length === 1 ? parts[0]!.columnEdges : parts.flatMap((part) => part.columnEdges),
    datasetEdges: parts.length === 1 ? parts[0]!.datasetEdges : parts.flatMap((part) => part.datasetEdges),
    job: withLazyRuns(
      {
        id,
        namespace,
        name,
        producer: producerOf(job),
        evidence,
        pipeline: pipelineOf(name, job),
        aliases: ifAny(histories.slice(1).map((each) => ({ namespace: each.namespace, name: each.name }))),
        storesNothing: job.faucet?.storesNothing === true || undefined,
        mayExchangeWith,
        isView: job.jobType?.jobType === 'VIEW' || undefined,
        freshnessSecs: numberOf(job.faucet?.maxStalenessSecs),
        gaps: ifAny(unique(gaps.map(({ reason }) => reason))),
        description: job.description,
        sql: job.sql,
        owners: ownersIn(job.ownership),
        tags: tagsIn(job.tags).map(({ key, value }) => ({ key, value })),
        manual,
        inputs: ids((part) => part.inputs),
        outputs: ids((part) => part.outputs),
        tracedOutputs: ids((part) => part.traced),
        partlyTracedOutputs: ifAny(ids((part) => part.partlyTraced)),
        outputsWithUnknownInputs: ifAny(ids((part) => part.withUnknownInputs)),
        formerOutputs: ifAny(ids((part) => (part === parts[0] ? [] : part.outputs))),
        lastSuccessAt: timeText(records.find(({ writtenAt }) => writtenAt !== undefined)?.writtenAt),
        failures: standingFailures(records, idOf).map((record) => runOf(record, idOf)),
      },
      new RecordedRuns(id, records, idOf, keepsEveryRun),
    ),
  };
}
