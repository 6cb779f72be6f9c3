import {
  asFaucetError,
  type Batch,
  type Configured,
  type DatasetNotes,
  didYouMean,
  FaucetError,
  type Field,
  foldedName,
  keysOfPattern,
  metadataNames,
  type PlannedRow,
  type ProbeResult,
  quoted,
  type Source,
  type SourceTable,
  type Stream,
  type TableSettings,
  type TargetTable,
  type TransformInput,
  uniqueBy,
} from '@faucet/core';
import { BOOKMARKS_TABLE } from '@faucet/core/components/sink-bookmarks.ts';
import { Chain } from '../plan/chain.ts';
import type { Invocation } from '../plan/invocation.ts';
import { MetadataStamp } from '../plan/metadata.ts';
import type { Access } from '../plan/settings.ts';
import { hasTable, isSpread, type Shard } from '../plan/shards.ts';
import { withTableSettings } from '../plan/table-rows.ts';
import { digest } from '../state/subject.ts';
import { FollowedKey } from './key.ts';
import { MaskedTwins } from './masks.ts';

export type TableStream = Stream & { readonly table: SourceTable };

/** One table of a mirror. */
export interface MirrorTable {
  /** With the `key` and `incremental` of `per_table`. */
  readonly stream: TableStream;
  /** Its name under `per_table`, if it has one there. */
  readonly entry: string | undefined;
  /** A pipeline of this table alone: its transforms, checks and notes, and ends under its own names. */
  readonly invocation: Invocation;
  readonly target: TargetTable;
  /** The transforms, which have seen the table's fields. */
  readonly chain: Chain;
  readonly key: FollowedKey;
  /** The fields after the transforms, and the metadata columns. */
  readonly declared: Batch;
  /** A digest of all in the config that decides what the target holds. */
  readonly recipe: string;
  /** What its config gets wrong. */
  readonly faults: readonly FaucetError[];
}

/** The tables that a mirror's source has now, or those of one shard. It changes nothing, and throws for no fault of one table. */
export async function tablesOf(
  mirror: Invocation,
  access: Access & { readonly shard?: Shard },
): Promise<MirrorTable[]> {
  const { row, source } = mirror;
  const streams = (await source.discover(access.signal)) as readonly TableStream[];
  if (streams.length === 0)
    throw new FaucetError('NOT_FOUND', 'no table matches tables', {
      hint: 'Check the patterns, and that the user may see the tables.',
    });
  const names = new Map(
    Array.from(row.perTable?.keys() ?? [], (name) => [streamNamed(name, streams).id, name]),
  );
  if (names.size < (row.perTable?.size ?? 0))
    throw new FaucetError('CONFIG_INVALID', 'per_table has one table twice, with its schema and without', {
      hint: 'Join the two entries.',
    });
  const claims = new TargetClaims();
  const tables: MirrorTable[] = [];
  for (const stream of streams) tables.push(await tableOf(mirror, stream, names.get(stream.id), access));
  for (const table of tables) claims.add(table);
  const { shard } = access;
  return shard && isSpread(row) ? tables.filter(({ stream }) => hasTable(shard, stream.id)) : tables;
}

/** A name under `per_table` is a table's whole name, or its bare one if no other table has that. */
function streamNamed(name: string, streams: readonly TableStream[]): Stream {
  const exact = streams.find(({ id }) => id === name);
  const [first, second] = exact
    ? [exact]
    : streams.filter(({ table }) => table.name === name || `${table.schema}.${table.name}` === name);
  if (first !== undefined && second === undefined) return first;
  const [problem, hint] = first
    ? ['several tables have', `Write it with its schema, as in ${first.id}.`]
    : [
        'matches no table of the source',
        didYouMean(
          name,
          streams.map(({ id }) => id),
        ) ?? 'faucet plan lists the tables once that entry is gone.',
      ];
  throw new FaucetError('CONFIG_INVALID', `per_table names ${quoted(name)}, which ${problem}`, { hint });
}

export async function tableOf(
  mirror: Invocation,
  found: TableStream,
  entry: string | undefined,
  { context, signal }: Access,
): Promise<MirrorTable> {
  const own = entry === undefined ? undefined : mirror.row.perTable!.get(entry);
  const { id } = found;
  const lacks = found.table.lacks.filter(
    ({ name, status }) => !(own?.key && name === 'key' && status === 'warn'),
  );
  if (own?.key && mirror.source.changeLog && uniqueBy(found.table, own.key) === undefined)
    lacks.push({
      name: 'key',
      status: 'warn',
      message: 'no unique index covers its key, so each run copies it whole',
      hint: `Give the source a unique index on (${own.key.join(', ')}).`,
    });
  const table = { ...found.table, key: own?.key ?? found.table.key, incremental: own?.incremental, lacks };
  const stream = { ...found, table };
  const settled = withTableSettings(withOwnColumnNotes(mirror.row, table.fields), own);
  try {
    const unknown = [...table.key, ...(own?.incremental ? [own.incremental.cursor_field] : [])].find(
      (name) => !table.fields.some((field) => field.name === name),
    );
    if (unknown !== undefined)
      throw new FaucetError('UNKNOWN_FIELD', `it has no column ${quoted(unknown)}`, {
        hint:
          didYouMean(
            unknown,
            table.fields.map(({ name }) => name),
          ) ?? 'key and cursor_field name columns of the source.',
      });
    const chain = await Chain.create(settled, context, { signal, depth: 'digest' });
    const key = new FollowedKey(table.key, table.fields);
    const transformed = await chain.apply(key.declared, (step, before, after) =>
      key.follow(step, before, after),
    );
    const declared = new MetadataStamp(settled, mirror.source).apply(transformed);
    const target = { name: own?.table_name ?? table.name, sourceSchema: table.schema, key: key.names };
    const source = sourceOfTable(mirror.source, stream);
    const sink = { ...(await mirror.sink.tables!.sinkFor(target)), isDrained: mirror.sink.isDrained };
    const row: PlannedRow = {
      ...settled,
      table: id,
      perTable: undefined,
      sinkOfTable: undefined,
      source: giving(settled.source, source),
      sink: giving(settled.sink, sink),
    };
    const faults = [chain.undeclaredMask(), keyFault(mirror, key, own)].filter(
      (fault) => fault !== undefined,
    );
    const invocation = { row, source, sink, deadLetterSink: mirror.deadLetterSink };
    return {
      stream,
      entry,
      invocation,
      target,
      chain,
      key,
      declared,
      // Rows that were appended stay as they were made.
      recipe: recipeOf(row, entry, own, target, mirror.sink.writeMode === 'append' ? [] : chain.inputs),
      faults,
    };
  } catch (thrown) {
    throw ofTable(id, asFaucetError(thrown));
  }
}

/** What the table lacks, and what its config gets wrong. A `fail` refuses a run. */
export function problemsOf({ stream, chain, faults }: MirrorTable): ProbeResult[] {
  return [
    ...stream.table.lacks,
    ...faults.map(
      ({ code, message, hint }): ProbeResult => ({ name: 'config', status: 'fail', code, message, hint }),
    ),
    ...chain.missedFields().map((message): ProbeResult => ({ name: 'fields', status: 'warn', message })),
  ];
}

/** Throws the first reason why a run must refuse the table. */
export function checkTable(table: MirrorTable): void {
  const problem = problemsOf(table).find(({ status }) => status === 'fail');
  if (problem !== undefined)
    throw ofTable(
      table.stream.id,
      new FaucetError(problem.code ?? 'CONFIG_INVALID', problem.message, problem),
    );
}

export function ofTable(id: string, error: FaucetError): FaucetError {
  return /\btable "/.test(error.message) || error.message.includes(id)
    ? error
    : new FaucetError(error.code, `table ${quoted(id)}: ${error.message}`, error);
}

function giving<End>(configured: Configured<End>, end: End): Configured<End> {
  return { ...configured, create: async () => end };
}

/** The pipeline's notes on columns hold for the tables that have those columns. */
function withOwnColumnNotes(row: PlannedRow, fields: readonly Field[]): PlannedRow {
  const notes: DatasetNotes | undefined = row.notes?.source;
  if (notes?.columns === undefined) return row;
  const names = new Set(fields.map(({ name }) => foldedName(name)));
  const columns = [...notes.columns].filter(([name]) =>
    [name, ...keysOfPattern(name)].some((key) => names.has(foldedName(key))),
  );
  return { ...row, notes: { ...row.notes, source: { ...notes, columns: new Map(columns) } } };
}

/** Gives the table's fields from the catalog and then, if asked for more, its rows as they are now. */
function sourceOfTable(source: Source, stream: TableStream): Source {
  const { uri, dataset, fields } = stream.table;
  return {
    uri,
    dataset,
    probe: (signal) => source.probe(signal),
    discover: async () => [{ id: stream.id, dataset }],
    async *read(_, signal) {
      yield { kind: 'schema', stream: stream.id, fields };
      const whole = { ...stream, table: { ...stream.table, incremental: undefined } };
      for await (const message of source.read([whole], signal)) {
        if (message.kind === 'copied' && message.stream === stream.id) return;
        if (message.kind === 'rows' && message.stream === stream.id) yield message;
      }
    },
  };
}

function keyFault(
  { source }: Invocation,
  key: FollowedKey,
  own: TableSettings | undefined,
): FaucetError | undefined {
  if (key.lostBy !== undefined && (source.changeLog || own?.incremental))
    return new FaucetError('CONFIG_INVALID', `${key.lostBy}, so a change could not find its row`, {
      hint: 'A key may be renamed or hashed. Reshape the table after it is loaded, or copy it whole in a pipeline with no changes or incremental.',
    });
  if (own?.incremental && key.names.length === 0)
    return new FaucetError('CONFIG_INVALID', 'incremental loads by key, and it has none', {
      hint: 'Set key beside incremental.',
    });
  return undefined;
}

/** A salt is a secret, so the config's identity leaves it out. A new one changes every digest in the table all the same. */
function recipeOf(
  row: PlannedRow,
  entry: string | undefined,
  own: TableSettings | undefined,
  target: TargetTable,
  lookups: readonly TransformInput[],
): string {
  const { transforms, tableTransforms } = row.identity ?? {};
  const salts = row.transforms.map(({ options }) => (options as { salt?: string } | undefined)?.salt);
  const steps = [
    own?.inherit_transforms === false ? '' : transforms,
    (entry && tableTransforms?.get(entry)) ?? '',
  ];
  const parts = [
    target.name,
    own?.key,
    own?.incremental?.cursor_field,
    steps,
    salts,
    row.quality?.record ?? [],
    ...lookups.map((each) => each.digest),
    ...metadataNames(row.metadataColumns).values(),
  ];
  return digest(JSON.stringify(parts, (_, value) => (value instanceof Map ? [...value] : value)));
}

/** Refuses a table that would land in another's target or in a table that the mirror reads, or show what another hides. */
export class TargetClaims {
  /** Folded, since many systems take names that differ in case for one. */
  readonly #byTarget = new Map<string, string>();
  readonly #sources = new Set<string>();
  readonly #twins = new MaskedTwins();

  add(table: MirrorTable): void {
    const { stream, target } = table;
    const { source, sink } = table.invocation;
    const place = (sink.destination?.id ?? sink.uri).toLowerCase();
    const rival = this.#byTarget.get(place) ?? stream.id;
    this.#byTarget.set(place, stream.id).set(sink.uri.toLowerCase(), stream.id);
    this.#sources.add(source.uri.toLowerCase());
    const refuse = (message: string, hint: string): never => {
      throw new FaucetError('DESTINATION_CONFLICT', message, { hint });
    };
    if (rival !== stream.id)
      refuse(
        `the tables ${quoted(rival)} and ${quoted(stream.id)} would both land in ${sink.uri}`,
        'Give one a table_name under per_table, or exclude it.',
      );
    if (sink.writeMode !== undefined && target.name.toLowerCase() === BOOKMARKS_TABLE)
      refuse(
        `the table ${quoted(stream.id)} would land in faucet's own table of bookmarks`,
        'Exclude it, or give it a table_name under per_table.',
      );
    const both = [sink.uri, source.uri].find(
      (uri) => this.#sources.has(uri.toLowerCase()) && this.#byTarget.has(uri.toLowerCase()),
    );
    if (both !== undefined)
      refuse(
        `the mirror would both read and replace ${both}`,
        'Give the sink a schema or a database that tables does not match.',
      );
    this.#twins.add(table);
  }
}
