import { compareText, groupBy } from '../model/collections.ts';
import { areIdentical } from '../model/memo.ts';
import type { Name } from '../model/model.ts';
import { NameMap } from '../model/name-map.ts';
import { assignIds, fullName, isReplay, type Named } from '../model/names.ts';
import { aliasesIn, sourcesIn } from '../sources/facets.ts';
import { writesRows } from '../sources/lifecycle.ts';
import type { DatasetStatement, Statement } from '../sources/statement.ts';
import type { JobHistory } from './job-history.ts';
import type { Basis, RunRecord } from './run-record.ts';

/** When runs read and wrote a dataset. */
export interface Usage {
  firstSeen: number;
  lastRead: number;
  lastWrite: RunRecord | undefined;
  lastWriter: JobHistory | undefined;
  /** The latest run that set out to write it, and failed. */
  lastFailure: { readonly run: RunRecord; readonly job: JobHistory } | undefined;
  /** The latest account of it that has tags. They must outlast the jobs that named it, as its copies do. */
  lastTagged:
    | { readonly time: number; readonly statement: DatasetStatement; readonly basis: Basis }
    | undefined;
}

/** What outlasts the runs that named a dataset by one name. */
export interface NameRecord extends Name {
  /** Its dataset's, as of the last `resolve`. */
  id: string | undefined;
  /** Leads to the record that stands for all the names which symlinks join. */
  joinedTo: NameRecord | undefined;
  /** A dataset goes by the name that lists the others. */
  listsAliases: boolean;
  /** Its latest DatasetEvent. */
  declaration?: { readonly time: number; readonly statement: DatasetStatement; readonly basis: Basis };
  /** Its latest DatasetEvent that dropped or truncated it. */
  removal?: { readonly time: number; readonly by: 'DROP' | 'TRUNCATE'; readonly basis: Basis };
  /** By the runs that were let go. */
  readonly past: Usage;
  /** By all runs, as of the last `tally`. */
  readonly now: Usage;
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
  readonly job: JobHistory;
  first: number;
  /** The latest run, the latest that wrote with success, and the latest that failed. */
  last: RunRecord;
  complete: RunRecord | undefined;
  failed: RunRecord | undefined;
}

/** What the runs that made one statement did with one of its datasets. */
export interface Use {
  readonly record: NameRecord;
  readonly statement: DatasetStatement;
  readonly span: Span;
  /** `alters`: it is an output, and gets no fresher. */
  readonly role: 'reads' | 'writes' | 'alters';
}

/** Most runs of a job say the same, so their datasets need be looked up only once. */
function spansOf(runs: readonly RunRecord[], job: JobHistory): Map<Statement, Span> {
  const spans = new Map<Statement, Span>();
  for (const run of runs) {
    for (const { time, statement } of run.events) {
      let span = spans.get(statement);
      if (span === undefined) {
        span = { job, first: time, last: run, complete: undefined, failed: undefined };
        spans.set(statement, span);
      }
      span.first = Math.min(span.first, time);
      if (run.outcome.time > span.last.outcome.time) span.last = run;
      if (run.wroteAfter(span.complete)) span.complete = run;
      if (run.hasFailed && run.isAfter(span.failed)) span.failed = run;
    }
  }
  return spans;
}

/** Doing so twice changes nothing. */
function noteUse(usage: Usage, { statement, role, span: { job, first, last, complete, failed } }: Use): void {
  const { time } = last.outcome;
  usage.firstSeen = Math.min(usage.firstSeen, first);
  if (statement.tags !== undefined && time > (usage.lastTagged?.time ?? Number.NEGATIVE_INFINITY))
    usage.lastTagged = { time, statement, basis: last };
  if (role === 'reads') usage.lastRead = Math.max(usage.lastRead, time);
  else if (failed?.isAfter(usage.lastFailure?.run)) usage.lastFailure = { run: failed, job };
  if (role !== 'writes' || !complete?.wroteAfter(usage.lastWrite)) return;
  usage.lastWrite = complete;
  usage.lastWriter = job;
}

const noUsage = (): Usage => ({
  firstSeen: Number.POSITIVE_INFINITY,
  lastRead: Number.NEGATIVE_INFINITY,
  lastWrite: undefined,
  lastWriter: undefined,
  lastFailure: undefined,
  lastTagged: undefined,
});

export class DatasetRegistry {
  /** Goes up with each new name, and each new link between two. */
  version = 0;
  /** Goes up when `resolve` changes the id or the names of a dataset that it had given before. */
  renamings = 0;
  /** The records that may have changed since the last graph, which empties it. */
  readonly touched: Set<NameRecord> = new Set();
  readonly #byName = new NameMap<NameRecord>();
  #identities = new Map<string, Identity>();

  constructor(readonly records: NameRecord[] = []) {
    for (const record of records) this.#byName.set(record, record);
  }

  readonly idOf: IdOf = (name) => this.#byName.get(name)?.id ?? fullName(name);

  identityOf(id: string): Identity {
    return this.#identities.get(id)!;
  }

  /** All the names of a dataset as of the last `resolve`, its main name first. */
  namesOf(dataset: Name): readonly Name[] | undefined {
    return this.#identities.get(this.#byName.get(dataset)?.id ?? '')?.records;
  }

  recordOf(dataset: Name): NameRecord {
    const known = this.#byName.get(dataset);
    if (known !== undefined) return known;
    const record: NameRecord = {
      namespace: dataset.namespace,
      name: dataset.name,
      id: undefined,
      joinedTo: undefined,
      listsAliases: false,
      past: noUsage(),
      now: noUsage(),
    };
    this.version++;
    this.records.push(record);
    return this.#byName.set(dataset, record);
  }

  /** Gives the record of each name in the statement, its own first. */
  register(statement: DatasetStatement): NameRecord[] {
    const records = [
      this.recordOf(statement),
      ...aliasesIn(statement.symlinks).map((alias) => this.recordOf(alias)),
    ];
    for (const alias of records.slice(1)) this.join(statement, alias);
    // Column lineage may name a dataset that no event lists as an input.
    for (const source of sourcesIn(statement.columnLineage)) records.push(this.recordOf(source));
    return records;
  }

  join(dataset: Name, alias: Name): void {
    const record = this.recordOf(dataset);
    const [ours, theirs] = [rootOf(record), rootOf(this.recordOf(alias))];
    if (ours !== theirs || !record.listsAliases) this.version++;
    record.listsAliases = true;
    if (ours !== theirs) theirs.joinedTo = ours;
  }

  usesOf(runs: readonly RunRecord[], job: JobHistory): Use[] {
    const uses: Use[] = [];
    for (const [{ inputs, outputs }, span] of spansOf(runs, job)) {
      for (const statement of inputs)
        uses.push({ record: this.recordOf(statement), statement, span, role: 'reads' });
      for (const statement of outputs) {
        const writes = writesRows(statement, inputs) && !(statement === outputs[0] && isReplay(job));
        uses.push({ record: this.recordOf(statement), statement, span, role: writes ? 'writes' : 'alters' });
      }
    }
    return uses;
  }

  noteForgotten(run: RunRecord, job: JobHistory): void {
    for (const use of this.usesOf([run], job)) {
      noteUse(use.record.past, use);
      this.touched.add(use.record);
    }
  }

  /** Starts afresh, as a later event may have undone what a run was taken to have done. */
  tally(held: readonly { readonly uses: readonly Use[] }[], only?: ReadonlySet<NameRecord>): void {
    for (const { now, past } of only ?? this.records) {
      now.firstSeen = past.firstSeen;
      now.lastRead = past.lastRead;
      now.lastWrite = past.lastWrite;
      now.lastWriter = past.lastWriter;
      now.lastFailure = past.lastFailure;
      now.lastTagged = past.lastTagged;
    }
    for (const { uses } of held)
      for (const use of uses) if (only?.has(use.record) ?? true) noteUse(use.record.now, use);
  }

  /** Joins the names, and gives each dataset its id. */
  resolve(): Identity[] {
    const groups = Array.from(groupBy(this.records, rootOf).values(), (records) => {
      records.sort(
        (a, b) => Number(b.listsAliases) - Number(a.listsAliases) || compareText(fullName(a), fullName(b)),
      );
      const aliases = records.slice(1).map(({ namespace, name }): Name => ({ namespace, name }));
      return { id: '', namespace: records[0]!.namespace, name: records[0]!.name, aliases, records };
    });
    const before = this.#identities;
    this.#identities = new Map();
    let isRenamed = false;
    for (const [group, id] of assignIds(groups)) {
      const known = before.get(id);
      const isSame = known !== undefined && areIdentical(known.records, group.records);
      isRenamed ||= !isSame && group.records.some((record) => record.id !== undefined);
      group.id = id;
      if (!isSame) for (const record of group.records) record.id = id;
      this.#identities.set(id, isSame ? known : group);
    }
    if (isRenamed) this.renamings++;
    return [...this.#identities.values()];
  }
}
