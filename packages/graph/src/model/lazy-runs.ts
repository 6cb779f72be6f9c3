import type { Job, Run } from './model.ts';

const SOURCE = Symbol();

interface Lazy {
  readonly [SOURCE]: { lastRun(): Run | undefined; runs(): Run[]; made: WeakRef<Run[]> | undefined };
}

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
      const runs = source.made?.deref() ?? source.runs();
      source.made = new WeakRef(runs);
      return runs;
    },
  },
};

/** Runs outnumber all else in a graph, and a trace needs none. They are made when asked for, and not kept. */
export function withLazyRuns(
  job: Omit<Job, 'lastRun' | 'runs'>,
  lastRun: () => Run | undefined,
  runs: () => Run[],
): Job {
  Object.defineProperty(job, SOURCE, { value: { lastRun, runs, made: undefined } });
  return Object.defineProperties(job, GETTERS) as Job;
}
