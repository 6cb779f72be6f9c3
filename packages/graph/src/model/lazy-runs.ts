import { once } from './memo.ts';
import type { Job, Run } from './model.ts';

const SOURCE = Symbol();

export interface RunSource {
  lastRun(): Run | undefined;
  runs(): Run[];
  /** The datasets among the outputs of any of them. */
  outputs(): readonly string[];
}

interface Lazy {
  readonly [SOURCE]: RunSource;
}

const made = new WeakMap<RunSource, WeakRef<Run[]>>();

// With getters of its own, each job would be a slow and large kind of object to V8.
const GETTERS: PropertyDescriptorMap = {
  lastRun: {
    enumerable: true,
    get(this: Lazy): Run | undefined {
      return this[SOURCE].lastRun();
    },
  },
  runs: {
    enumerable: true,
    get(this: Lazy): Run[] {
      const source = this[SOURCE];
      const runs = made.get(source)?.deref() ?? source.runs();
      made.set(source, new WeakRef(runs));
      return runs;
    },
  },
};

/** Runs outnumber all else in a graph, and a trace needs none. They are made when asked for, and not kept. */
export function withLazyRuns(job: Omit<Job, 'lastRun' | 'runs'>, source: RunSource): Job {
  Object.defineProperty(job, SOURCE, { value: source });
  return Object.defineProperties(job, GETTERS) as Job;
}

/** The datasets among the outputs of a job's runs, found without making those. */
export const outputsOfRuns: (job: Job) => readonly string[] = once(
  (job: Job & Partial<Lazy>) =>
    job[SOURCE]?.outputs() ?? job.runs.flatMap(({ outputs }) => outputs.map(({ dataset }) => dataset)),
);
