import { addTo, groupBy, keyOf, uniqueBy } from '../model/collections.ts';
import type { Column, ColumnEdge, Dataset, DatasetCheck, Tag } from '../model/model.ts';
import { columnsIn, ownersIn, type SchemaField, tagsIn, tracedColumnsIn } from '../sources/facets.ts';
import { numberOf, textOf } from '../sources/json.ts';
import type { DatasetStatement } from '../sources/statement.ts';
import { isFaucet } from '../sources/statement.ts';
import type { Identity, IdOf } from './dataset-registry.ts';
import { type Definition, EVIDENCE } from './definition.ts';
import { timeText } from './runs.ts';
import type { Fate } from './write-log.ts';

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

function accountsIn(jobIds: ReadonlyMap<Definition, string>, idOf: IdOf): Map<string, Account[]> {
  const accounts = new Map<string, Account[]>();
  for (const [definition, writer] of jobIds) {
    const rank = EVIDENCE.indexOf(definition.evidence) * 2;
    for (const { job, time, inputs, outputs } of [definition, ...definition.former]) {
      for (const statement of outputs) {
        // A faucet run has one sink, and lists its dead letters after that. A JobEvent may be several rows'.
        const isDeadLetters =
          definition.evidence !== 'static' && isFaucet(job) && statement !== outputs[0] && !statement.schema;
        addTo(accounts, idOf(statement), { statement, rank, time, writer, isDeadLetters });
      }
      for (const statement of inputs) addTo(accounts, idOf(statement), { statement, rank: rank + 1, time });
    }
  }
  return accounts;
}

function plainTags(tags: readonly Tag[]): Tag[] {
  return uniqueBy(tags, ({ key, value }) => keyOf(key, value)).map(({ key, value }) => ({ key, value }));
}

/** Every column that anyone names: a reader may know only some, and a writer only those that it fills. */
function columnsOf(
  accounts: readonly Account[],
  edgesOut: readonly ColumnEdge[],
  tags: ReadonlyMap<string | undefined, Tag[]>,
): Column[] {
  const columns = new Map<string, { -readonly [Key in keyof Column]: Column[Key] }>();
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
      column.writtenBy = column.writtenBy.concat(writer);
  };
  for (const { statement, writer } of accounts) {
    for (const field of columnsIn(statement.schema)) add(field, writer);
    for (const name of tracedColumnsIn(statement.columnLineage)) add({ name }, writer);
  }
  for (const { fromColumn } of edgesOut) add({ name: fromColumn });
  for (const name of tags.keys()) if (name !== undefined) add({ name });
  return [...columns.values()];
}

/** What all the events say of each dataset, by its id. */
export interface DatasetFacts {
  readonly checks: ReadonlyMap<string, readonly DatasetCheck[]>;
  readonly fates: ReadonlyMap<string, Fate>;
}

export function datasetsOf(
  identities: readonly Identity[],
  jobIds: ReadonlyMap<Definition, string>,
  columnEdges: readonly ColumnEdge[],
  { checks, fates }: DatasetFacts,
  idOf: IdOf,
): Dataset[] {
  const accounts = accountsIn(jobIds, idOf);
  const edgesFrom = groupBy(columnEdges, ({ from }) => from);
  return identities.map(({ id, namespace, name, aliases, records }) => {
    const declared = records.flatMap(({ declaration }) =>
      declaration ? [{ ...declaration, rank: STATIC_RANK }] : [],
    );
    const current: Account[] = [...(accounts.get(id) ?? []), ...declared];
    const ranked = current.sort((a, b) => a.rank - b.rank || b.time - a.time);
    if (ranked.length === 0)
      for (const { lastTagged } of records) if (lastTagged) ranked.push({ ...lastTagged, rank: 0 });
    const statements = ranked.map(({ statement }) => statement);
    const tags = groupBy(
      statements.flatMap((each) => tagsIn(each.tags)),
      ({ column }) => column,
    );
    const latest = (times: readonly number[]): number => times.reduce((a, b) => Math.max(a, b));
    return {
      id,
      namespace,
      name,
      aliases,
      description: statements.map(({ documentation }) => textOf(documentation?.description)).find(Boolean),
      columns: columnsOf(ranked, edgesFrom.get(id) ?? [], tags),
      tags: plainTags(tags.get(undefined) ?? []),
      owners: uniqueBy(
        statements.flatMap(({ ownership }) => ownersIn(ownership)),
        (owner) => owner.name,
      ),
      checks: checks.get(id) ?? NONE,
      freshnessSecs: statements.map(({ freshness }) => numberOf(freshness?.maxAgeSecs)).find(Boolean),
      deadLetters: ranked[0]?.isDeadLetters || undefined,
      ...fates.get(id),
      firstSeenAt: timeText(records.reduce((first, each) => Math.min(first, each.firstSeen), Infinity)),
      lastWrittenAt: timeText(latest(records.map(({ lastWrite }) => lastWrite?.writtenAt ?? -Infinity))),
      lastReadAt: timeText(latest(records.map(({ lastRead }) => lastRead))),
    };
  });
}
