import { createHmac } from 'node:crypto';
import type { NameRecord } from '../history/dataset-registry.ts';
import type { JobHistory } from '../history/job-history.ts';
import { Memo } from '../model/memo.ts';
import type { Check, Job, Name } from '../model/model.ts';
import { fitsPattern, isReplay, RESTRICTED } from '../model/names.ts';
import { HiddenNames } from './hidden-names.ts';

/** What a builder knows of the names in its last graph. */
export interface KnownNames {
  /** The names of the dataset that has this one, its main name first. */
  namesOf(dataset: Name): readonly Name[] | undefined;
  historyOf(job: Name): JobHistory | undefined;
  readonly records: readonly NameRecord[];
  readonly jobs: readonly Name[];
}

export const RESTRICTED_GAP = 'Not all of it is traced. The reason is restricted.';

type Patterns = NonNullable<Job['mayExchangeWith']>;

/** The names under which a reader of some namespaces sees jobs and datasets. */
export class Disguise {
  readonly #hiddenNames = new Memo<object, HiddenNames>();

  constructor(
    readonly has: (namespace: string) => boolean,
    /** Without it, a reader could test a guess at a name. */
    private readonly secret: Uint8Array,
    private readonly known: KnownNames,
  ) {}

  #digest(...texts: readonly unknown[]): string {
    return createHmac('sha256', this.secret).update(JSON.stringify(texts)).digest('hex');
  }

  /** A dataset is shown if any of its names is, and then only under those. */
  dataset(name: Name): Name {
    const names = this.known.namesOf(name) ?? [name];
    const { namespace, name: own } = names.find((each) => this.has(each.namespace)) ?? names[0]!;
    if (this.has(namespace)) return { namespace, name: own };
    return { namespace: RESTRICTED, name: `dataset-${this.#digest(namespace, own).slice(0, 12)}` };
  }

  /** The other names of a dataset that may be shown. */
  aliasesOf(dataset: Name): Name[] {
    const shown = this.known.namesOf(dataset)?.filter(({ namespace }) => this.has(namespace)) ?? [];
    return shown.slice(1).map(({ namespace, name }) => ({ namespace, name }));
  }

  /** The parts of a name, and the mark of a replay, are kept apart, as they decide what is stale. */
  job({ namespace, name }: Name): Name {
    if (this.has(namespace)) return { namespace, name };
    const parts = name.split('::');
    const digests = parts.map((_, at) => this.#digest('job', namespace, parts.slice(0, at + 1)).slice(0, 12));
    const replay = isReplay({ namespace, name }) ? '.dlq_replay' : '';
    return { namespace: RESTRICTED, name: `job-${digests.join('::')}${replay}` };
  }

  run(id: string): string {
    return this.#digest('run', id).replace(/^(.{8})(.{4})(.{4})(.{4})(.{12}).*/, '$1-$2-$3-$4-$5');
  }

  /** Checks stay distinct, so that one which passes hides no other's failure. */
  check({ assertion, name }: Check, isOpen: boolean): Pick<Check, 'assertion' | 'name'> {
    if ([assertion, name].every((each) => this.text(each, isOpen) === each)) return { assertion, name };
    return { assertion: `check-${this.#digest('check', assertion, name).slice(0, 12)}`, name: undefined };
  }

  /** Whether a job's free text may be shown. Its SQL and its errors may quote any dataset that it has ever named. */
  isOpen(job: Name): boolean {
    return this.has(job.namespace) && (this.known.historyOf(job)?.namespaces.every(this.has) ?? false);
  }

  /** The same object until an event names another job or dataset. */
  get hiddenNames(): HiddenNames {
    const { records, jobs } = this.known;
    return this.#hiddenNames.get(
      this,
      [records.length, jobs.length],
      () => new HiddenNames(records, jobs, this.has),
    );
  }

  /** A job's text, if it may be shown. An open job's may still quote a name, as when a run fails before it lists its inputs. */
  text(text: string | undefined, isOpen: boolean): string | undefined {
    return isOpen && text !== undefined && !this.hiddenNames.areIn(text) ? text : undefined;
  }

  /** Patterns that fit the same visible datasets, and every restricted one. */
  patterns(patterns: Patterns): Patterns {
    const shown = patterns.flatMap(({ namespace, name }): Patterns => {
      if (namespace !== undefined) return this.has(namespace) ? [{ namespace, name }] : [];
      const parts = name.split(/\*+/);
      return this.known.records
        .filter((each) => this.has(each.namespace) && fitsPattern(each.name, parts))
        .map((each) => ({ namespace: each.namespace, name: each.name }));
    });
    const goesFurther = patterns.some(({ namespace }) => namespace === undefined || !this.has(namespace));
    return goesFurther ? [...shown, { namespace: RESTRICTED, name: '*' }] : shown;
  }
}
