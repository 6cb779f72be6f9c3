import { latestChecks, type Verdict } from '../history/check-log.ts';
import type { DatasetRegistry, Identity, IdOf } from '../history/dataset-registry.ts';
import type { JobHistory } from '../history/job-history.ts';
import { addTo, groupBy, keyOf, uniqueBy } from '../model/collections.ts';
import { areIdentical, Memo } from '../model/memo.ts';
import type { Column, ColumnEdge, Dataset, DatasetCheck, Tag } from '../model/model.ts';
import { timeText } from '../model/time.ts';
import { columnsIn, ownersIn, type SchemaField, tagsIn, tracedColumnsIn } from '../sources/facets.ts';
import { numberOf, textOf } from '../sources/json.ts';
import type { DatasetStatement } from '../sources/statement.ts';
import { isFaucet } from '../sources/statement.ts';
import type { Changes } from './changes.ts';
import { EVIDENCE } from './definition.ts';
import type { JobWithEdges } from './jobs.ts';
import type { Fate } from './write-history.ts';

/** What one job or DatasetEvent says of a dataset. */
interface Account {
  readonly statement: DatasetStatement;
  /** Lower is believed first: by evidence, and then a writer before a reader. */
  readonly rank: number;
  readonly time: number;
  readonly writer?: string;
  readonly isDeadLetters?: boolean;
}

const NONE: readonly never[] = [];
const STATIC_RANK = EVIDENCE.indexOf('static') * 2;

/** What one job says of one dataset. */
interface Mention {
  readonly accounts: Account[];
  readonly edgesOut: ColumnEdge[];
}

function mentionsIn(
  { definition, job: { id: writer }, columnEdges }: JobWithEdges,
  idOf: IdOf,
): Map<string, Mention> {
  const mentions = new Map<string, Mention>();
  const of = (id: string): Mention =>
    mentions.get(id) ?? mentions.set(id, { accounts: [], edgesOut: [] }).get(id)!;
  const rank = EVIDENCE.indexOf(definition.evidence) * 2;
  for (const { job, time, inputs, outputs } of [definition, ...definition.former]) {
    for (const statement of outputs) {
      // A faucet run has one sink, and lists its dead letters after that. A JobEvent may be several rows'.
      const isDeadLetters =
        definition.evidence !== 'static' && isFaucet(job) && statement !== outputs[0] && !statement.schema;
      of(idOf(statement)).accounts.push({ statement, rank, time, writer, isDeadLetters });
    }
    for (const statement of inputs) of(idOf(statement)).accounts.push({ statement, rank: rank + 1, time });
  }
  for (const edge of columnEdges) of(edge.from).edgesOut.push(edge);
  return mentions;
}

function plainTags(tags: readonly Tag[]): Tag[] {
  return uniqueBy(tags, ({ key, value }) => keyOf(key, value)).map(({ key, value }) => ({ key, value }));
}

/** Every column that anyone names: a reader may know only some, and a writer only those that it fills. */
function columnsOf(
  accounts: readonly Account[],
  mentions: readonly Mention[],
  tags: ReadonlyMap<string | undefined, Tag[]>,
): Column[] {
  const columns = new Map<string, { -readonly [Key in keyof Column]: Column[Key] }>();
  let shared: readonly string[] = NONE;
  const alone = (writer: string): readonly string[] => {
    if (shared[0] !== writer) shared = [writer];
    return shared;
  };
  const add = ({ name, parent, type, description }: SchemaField, writer?: string): void => {
    let column = columns.get(name);
    if (column === undefined) {
      const own = tags.get(name);
      column = {
        name,
        parent,
        type,
        description,
        tags: own === undefined ? NONE : plainTags(own),
        writtenBy: NONE,
      };
      columns.set(name, column);
    }
    column.type ??= type;
    column.description ??= description;
    if (writer !== undefined && column.writtenBy.at(-1) !== writer)
      column.writtenBy = column.writtenBy === NONE ? alone(writer) : column.writtenBy.concat(writer);
  };
  const schemas = new Set<unknown>();
  for (const { statement, writer } of accounts) {
    // A reader mostly repeats a schema, and then adds nothing.
    if (writer !== undefined || !schemas.has(statement.schema))
      for (const field of columnsIn(statement.schema)) add(field, writer);
    schemas.add(statement.schema);
    for (const name of tracedColumnsIn(statement.columnLineage)) add({ name }, writer);
  }
  for (const { edgesOut } of mentions)
    for (const { fromColumn } of edgesOut) if (!columns.has(fromColumn)) add({ name: fromColumn });
  for (const name of tags.keys()) if (name !== undefined) add({ name });
  return [...columns.values()];
}

function datasetOf(
  { id, namespace, name, aliases, records }: Identity,
  mentions: readonly Mention[],
  checks: readonly DatasetCheck[],
  fate: Fate | undefined,
): Dataset {
  const ranked: Account[] = [];
  for (const { accounts } of mentions) for (const account of accounts) ranked.push(account);
  for (const { declaration } of records) if (declaration) ranked.push({ ...declaration, rank: STATIC_RANK });
  ranked.sort((a, b) => a.rank - b.rank || b.time - a.time);
  if (ranked.length === 0)
    for (const { now } of records) if (now.lastTagged) ranked.push({ ...now.lastTagged, rank: 0 });
  const statements = ranked.map(({ statement }) => statement);
  const tags = groupBy(
    statements.filter((each) => each.tags).flatMap((each) => tagsIn(each.tags)),
    ({ column }) => column,
  );
  const latest = (times: readonly number[]): number => times.reduce((a, b) => Math.max(a, b));
  return {
    id,
    namespace,
    name,
    aliases,
    description: statements.map(({ documentation }) => textOf(documentation?.description)).find(Boolean),
    columns: columnsOf(ranked, mentions, tags),
    tags: plainTags(tags.get(undefined) ?? []),
    owners: uniqueBy(
      statements.filter(({ ownership }) => ownership).flatMap(({ ownership }) => ownersIn(ownership)),
      (owner) => owner.name,
    ),
    checks,
    freshnessSecs: statements.map(({ freshness }) => numberOf(freshness?.maxAgeSecs)).find(Boolean),
    deadLetters: ranked[0]?.isDeadLetters || undefined,
    ...fate,
    firstSeenAt: timeText(records.reduce((first, { now }) => Math.min(first, now.firstSeen), Infinity)),
    lastWrittenAt: timeText(latest(records.map(({ now }) => now.lastWrite?.writtenAt ?? -Infinity))),
    lastReadAt: timeText(latest(records.map(({ now }) => now.lastRead))),
  };
}

/** The datasets that a job says anything of. */
function namedBy({ definition, job }: JobWithEdges, idOf: IdOf): string[] {
  const ids = new Set(job.inputs);
  for (const { outputs } of [definition, ...definition.former])
    for (const each of outputs) ids.add(idOf(each));
  for (const { inputs } of definition.former) for (const each of inputs) ids.add(idOf(each));
  return [...ids];
}

/** Makes a dataset again only if something that it is made from has changed. */
export class Datasets {
  readonly #datasets = new Memo<Identity, Dataset>();
  #last: { readonly jobs: readonly JobWithEdges[]; readonly datasets: readonly Dataset[] } = {
    jobs: NONE,
    datasets: NONE,
  };
  /** For each dataset, where the jobs that name it are among all. */
  #namers = new Map<string, number[]>();

  /** Gives the datasets that may have changed, or undefined if any may. */
  #follow(jobs: readonly JobWithEdges[], idOf: IdOf, changes: Changes | undefined): Set<string> | undefined {
    const ids = changes && new Set(changes.datasets);
    let hasSameNamers = ids !== undefined;
    for (let at = 0; ids !== undefined && at < jobs.length; at++) {
      const [before, now] = [this.#last.jobs[at]!, jobs[at]!];
      if (before === now) continue;
      const [named, names] = [namedBy(before, idOf), namedBy(now, idOf)];
      hasSameNamers &&= areIdentical(named, names);
      for (const id of [...named, ...names]) ids.add(id);
      for (const { verdicts } of now.definition.histories)
        for (const { dataset } of verdicts?.values() ?? NONE) ids.add(idOf(dataset));
    }
    if (hasSameNamers) return ids;
    this.#namers = new Map();
    for (const [at, job] of jobs.entries()) for (const id of namedBy(job, idOf)) addTo(this.#namers, id, at);
    return ids;
  }

  of(
    identities: readonly Identity[],
    jobs: readonly JobWithEdges[],
    fates: ReadonlyMap<string, Fate>,
    { idOf }: DatasetRegistry,
    changes: Changes | undefined,
  ): Dataset[] {
    const changed = this.#follow(jobs, idOf, changes);
    const verdictsOf = new Map<string, Verdict[]>();
    const jobIds = new Map<JobHistory, string>();
    for (const { job, definition } of jobs) {
      for (const history of definition.histories) {
        if (history.verdicts === undefined) continue;
        jobIds.set(history, job.id);
        for (const verdict of history.verdicts.values()) addTo(verdictsOf, idOf(verdict.dataset), verdict);
      }
    }
    const jobIdOf = (history: JobHistory): string => jobIds.get(history)!;
    const mentions = new Map<JobWithEdges, Map<string, Mention>>();
    const mentionOf = (job: JobWithEdges, id: string): Mention => {
      const own = mentions.get(job) ?? mentions.set(job, mentionsIn(job, idOf)).get(job)!;
      const mention = own.get(id) ?? { accounts: [], edgesOut: [] };
      own.delete(id);
      if (own.size === 0) mentions.delete(job);
      return mention;
    };
    const datasets = identities.map((identity, nth) => {
      const { id, records } = identity;
      if (changed?.has(id) === false) return this.#last.datasets[nth]!;
      const own = this.#namers.get(id)?.map((at) => jobs[at]!) ?? NONE;
      const [verdicts, fate] = [verdictsOf.get(id) ?? NONE, fates.get(id)];
      const inputs: unknown[] = [fate?.emptiedAt, fate?.removed?.by, ...own];
      for (const verdict of verdicts) inputs.push(verdict, jobIdOf(verdict.job));
      for (const { declaration, now } of records)
        inputs.push(
          declaration,
          now.lastTagged?.statement,
          now.firstSeen,
          now.lastRead,
          now.lastWrite?.writtenAt,
        );
      return this.#datasets.get(identity, inputs, () =>
        datasetOf(
          identity,
          own.map((job) => mentionOf(job, id)),
          verdicts.length === 0 ? NONE : latestChecks(verdicts, jobIdOf),
          fate,
        ),
      );
    });
    this.#last = { jobs, datasets };
    return datasets;
  }
}
