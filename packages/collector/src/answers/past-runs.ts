import {
  findTyped,
  fullName,
  type Graph,
  GraphBuilder,
  type Job,
  type Name,
  namesOfJob,
  type Question,
  Restriction,
  subjectOfRuns,
} from '@faucet/graph';
import type { Scope } from '../access/access.ts';
import type { LiveGraph } from '../graph/live-graph.ts';
import { subjectOf } from '../ingest/identity.ts';
import { type EventStore, eventOf } from '../store/event-store.ts';

/** More would take the server past its memory, so the command reads the log itself. */
const MOST_EVENTS = 100_000;

type OfRuns = Question<'runs' | 'evidence'>;

/** The name is looked up only among what the reader sees, so no error or hint tells of the rest. */
async function jobsFor(live: LiveGraph, scope: Scope, question: OfRuns): Promise<Job[]> {
  const { graph: seen } = await live.current(scope);
  const subject =
    question.kind === 'runs' ? subjectOfRuns(seen, question) : findTyped(seen.datasets, question, 'dataset');
  const everyRun = live.everyRun();
  const { datasets, jobs } = everyRun.graph;
  const disguise = live.disguiseFor(scope);
  if (subject === 'pipeline' || 'runs' in subject) {
    const wanted =
      subject === 'pipeline' ? seen.jobs.filter(({ pipeline }) => pipeline === question.name) : [subject];
    const names = new Set(wanted.map(fullName));
    return jobs.filter((job) => names.has(fullName(disguise.job(job))));
  }
  const isSubject = ({ namespace, name }: Name): boolean =>
    namespace === subject.namespace && name === subject.name;
  const { id } = datasets.find((each) => isSubject(disguise.dataset(each)))!;
  return question.kind === 'runs' ? everyRun.writers()(id) : everyRun.upstreamOf(id);
}

/** A DatasetEvent that renames its dataset counts as a run of a job that is named after it. */
function subjectsOf({ namespace, name }: Name): string[] {
  const [, renamed] = /^(.*) \(rename\)$/s.exec(name) ?? [];
  return [
    subjectOf('job', { namespace, name }),
    ...(renamed ? [subjectOf('dataset', { namespace, name: renamed })] : []),
  ];
}

/** The reader's graph, with every run that the question needs, read from the log. Undefined if they are too many. */
export async function withPastRuns(
  live: LiveGraph,
  store: EventStore,
  scope: Scope,
  question: OfRuns,
): Promise<Graph | undefined> {
  const jobs = await jobsFor(live, scope, question);
  const positions = await store.positionsOf(jobs.flatMap(namesOfJob).flatMap(subjectsOf), MOST_EVENTS + 1);
  if (positions.length > MOST_EVENTS) return undefined;
  const past = new GraphBuilder(() => {}, { keepsEveryRun: true });
  for await (const entry of store.entriesAt(positions)) past.add({ event: eventOf(entry), location: '' });
  // The graph must know every name in those events.
  await live.current();
  const graph = live.everyRun().with(past.state.histories);
  return scope.isAll ? graph : new Restriction(live.disguiseFor(scope)).of(graph);
}
