import { compareText, groupBy } from '../model/collections.ts';
import type { Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import { assignIds, fullName, isReplay, type Named } from '../model/names.ts';
import { aliasesIn, sourcesIn } from '../sources/facets.ts';
import { writesRows } from '../sources/lifecycle.ts';
import type { DatasetStatement, Statement } from '../sources/statement.ts';
import type { JobHistory } from './job-history.ts';
import type { RunRecord } from './run-record.ts';

/** What outlasts the runs that named a dataset by one name. */
export interface NameRecord extends Name {
  /** Leads to the record that stands for all the names which symlinks join. */
  joinedTo?: NameRecord;
  /** A dataset goes by the name that lists the others. */
  listsAliases: boolean;
  /** Its latest DatasetEvent. */
  declaration?: { readonly time: number; readonly statement: DatasetStatement };
  /** The latest account of it that has tags. They must outlast the jobs that named it, as its copies do. */
  lastTagged?: { readonly time: number; readonly statement: DatasetStatement };
  /** Its latest DatasetEvent that dropped or truncated it. */
  removal?: { readonly time: number; readonly by: 'DROP' | 'TRUNCATE' };
  firstSeen: number;
  lastRead: number;
  lastWrite?: RunRecord;
  lastWriter?: JobHistory;
  /** The latest run that set out to write it, and failed. */
  lastFailure?: { readonly run: RunRecord; readonly job: JobHistory };
}

/** One dataset under all its names. */
export interface Identity extends Named {
  readonly aliases: readonly Name[];
  readonly records: readonly NameRecord[];
}

export type IdOf = (name: Name) => string;

function rootOf(record: NameRecord): NameRecord {
  let root = record;
  while (root.joinedTo !== undefined) {
    root.joinedTo = root.joinedTo.joinedTo ?? root.joinedTo;
    root = root.joinedTo;
  }
  return root;
}

interface Span {
  first: number;
  last: number;
  /** The latest run that wrote with success, and the latest that failed. */
  complete: RunRecord | undefined;
  failed: RunRecord | undefined;
}

/** Most runs of a job say the same, so their datasets need be looked up only once. */
function spansOf(runs: readonly RunRecord[]): Map<Statement, Span> {
  const spans = new Map<Statement, Span>();
  for (const run of runs) {
    for (const { time, statement } of run.events) {
      const span = spans.get(statement) ?? {
        first: time,
        last: run.outcome.time,
        complete: undefined,
        failed: undefined,
      };
      span.first = Math.min(span.first, time);
      span.last = Math.max(span.last, run.outcome.time);
      if (run.wroteAfter(span.complete)) span.complete = run;
      if (run.hasFailed && run.isAfter(span.failed)) span.failed = run;
      spans.set(statement, span);
    }
  }
  return spans;
}

function noteTags(record: NameRecord, statement: DatasetStatement, time: number): void {
  if (statement.tags !== undefined && time > (record.lastTagged?.time ?? Number.NEGATIVE_INFINITY))
    record.lastTagged = { time, statement };
}

export class DatasetRegistry {
  readonly #records = new NameMap<NameRecord>();

  get records(): NameRecord[] {
    return this.#records.values();
  }

  /** The records of each dataset. */
  get groups(): NameRecord[][] {
    return [...groupBy(this.records, rootOf).values()];
  }

  recordOf(dataset: Name): NameRecord {
    return (
      this.#records.get(dataset) ??
      this.#records.set(dataset, {
        namespace: dataset.namespace,
        name: dataset.name,
        listsAliases: false,
        firstSeen: Number.POSITIVE_INFINITY,
        lastRead: Number.NEGATIVE_INFINITY,
        lastWrite: undefined,
        lastWriter: undefined,
        lastFailure: undefined,
      })
    );
  }

  register(statement: DatasetStatement): NameRecord {
    const record = this.recordOf(statement);
    for (const alias of aliasesIn(statement.symlinks)) this.join(record, alias);
    // Column lineage may name a dataset that no event lists as an input.
    for (const source of sourcesIn(statement.columnLineage)) this.recordOf(source);
    return record;
  }

  join(dataset: Name, alias: Name): void {
    const record = this.recordOf(dataset);
    record.listsAliases = true;
    const [ours, theirs] = [rootOf(record), rootOf(this.recordOf(alias))];
    if (ours !== theirs) theirs.joinedTo = ours;
  }

  /** Notes when a job's runs read and wrote. Doing so twice changes nothing. */
  noteRuns(runs: readonly RunRecord[], job: JobHistory): void {
    for (const [{ inputs, outputs }, { first, last, complete, failed }] of spansOf(runs)) {
      for (const input of inputs) {
        const record = this.recordOf(input);
        record.firstSeen = Math.min(record.firstSeen, first);
        record.lastRead = Math.max(record.lastRead, last);
        noteTags(record, input, last);
      }
      for (const output of outputs) {
        const record = this.recordOf(output);
        record.firstSeen = Math.min(record.firstSeen, first);
        noteTags(record, output, last);
        if (failed?.isAfter(record.lastFailure?.run)) record.lastFailure = { run: failed, job };
        if (!complete?.wroteAfter(record.lastWrite) || !writesRows(output, inputs)) continue;
        if (output === outputs[0] && isReplay(job)) continue;
        record.lastWrite = complete;
        record.lastWriter = job;
      }
    }
  }

  /** Joins the names, once every event is in. */
  resolve(): { identities: Identity[]; idOf: IdOf } {
    const groups = this.groups.map((records) => {
      records.sort(
        (a, b) => Number(b.listsAliases) - Number(a.listsAliases) || compareText(fullName(a), fullName(b)),
      );
      const [main, ...aliases] = records.map(({ namespace, name }): Name => ({ namespace, name }));
      return { ...main!, aliases, records };
    });
    const identities = [...assignIds(groups)].map(([group, id]) => ({ id, ...group }));
    const ids = new NameMap<string>();
    for (const { id, records } of identities) for (const record of records) ids.set(record, id);
    return { identities, idOf: (name) => ids.get(name)! };
  }
}
