import {
  type ComponentContext,
  FaucetError,
  Grid,
  isKeyed,
  type PlannedRow,
  quarantinesRows,
  quoted,
  relationsOf,
} from '@faucet/core';
import { shortKeyFaults } from '../privacy/letter-key.ts';
import { MASKING_TRANSFORMS, SensitiveFields } from '../privacy/sensitive-fields.ts';
import { FIRST_FEW, runsAfter, sharedDestination } from './destinations.ts';
import { commitsBookmarkInSink, guaranteeOf, readsOnlyNewRows } from './guarantee.ts';
import type { Invocation } from './invocation.ts';
import type { RunSettings } from './settings.ts';
import { formsOf, hasCursorTables, withTableSettings } from './table-rows.ts';

type Flags = Pick<RunSettings, 'limit' | 'shard' | 'sideFiles' | 'followUntil'>;

/** What a rule knows: one row of the matrix, all the rows in order, and the run's flags. */
interface Facts extends Invocation, Flags {
  readonly all: readonly Invocation[];
  /** The rows that write to each destination, in order. */
  readonly writers: ReadonlyMap<string | undefined, readonly Invocation[]>;
  readonly stdinReaders: readonly Invocation[];
  readonly context: ComponentContext;
}

type Found = FaucetError | FaucetError[] | false | undefined;
type Rule = (facts: Facts) => Found | Promise<Found>;

const WRITE_ELSEWHERE = 'Write somewhere else, where no glob of the source reaches.';
const SAVE_STDIN = 'Save it to a file, and read that.';
const TRY_DRY = 'Try the pipeline with --dry-run or preview.';

/** Every reason to refuse a run that shows with no network, each with its cure. Faults are reported in this order. */
const RULES: readonly Rule[] = [
  // Mirrors
  refuse(
    ({ row, source }) => row.perTable && !source.hasTables,
    'per_table needs a source with tables',
    'Set tables on the source, or take per_table off.',
  ),
  refuse(
    ({ source, sink }) => sink.tables && !source.hasTables,
    'the sink names no table',
    'Set table_name on the sink, or tables on the source.',
  ),
  refuse(
    ({ row, source, sink }) =>
      source.hasTables && (row.sinkOfTable ? sink.writeMode !== undefined : !sink.tables),
    'the source has tables, and the sink takes one',
    'Leave the name of the table out of a table sink; per_table can rename one. Put ${table} in the path of a file, or in a topic.',
  ),
  refuse(
    ({ row, source }) => row.sinkOfTable && source.changeLog,
    'files and topics cannot take updates and deletes, so they cannot mirror a change log',
    'Take changes off for a snapshot on each run, or send the changes themselves with a postgres-cdc or mysql-cdc source.',
  ),
  refuse(
    ({ source, sink }) => sink.tables && sink.writeMode && source.changeLog,
    'a change log updates and deletes rows, which this write_mode would not',
    'Take write_mode off the sink.',
  ),
  refuse(
    ({ row, source }) => hasCursorTables(row) && (row.sinkOfTable || source.changeLog),
    'a table with incremental needs a table sink, and a source without changes',
    'Take incremental off, or give the table a matrix row of its own.',
  ),
  refuse(
    ({ row, source, all }) =>
      source.hasTables &&
      (row.parent || row.partition || all.some((each) => each.row.parent?.rowId === row.id)),
    'a source with tables cannot be partitioned, have a parent or be one',
    'Use depends_on to order rows, and --shard to spread the tables.',
  ),
  refuse(
    ({ row: { notes }, source }) =>
      source.hasTables && [notes?.source, notes?.sink].some((each) => each?.name ?? each?.symlinks),
    'a dataset block would give every table one name',
    'Set dataset for each table, under per_table.',
  ),
  refuse(
    ({ row, source }) =>
      source.hasTables && row.drift && (row.sinkOfTable || row.drift.on_drift !== 'evolve'),
    "a mirror's tables follow the columns of the source",
    'Take pipeline.schema off. To keep a column out, use a drop or select transform under per_table.',
  ),
  refuse(
    ({ row, source }) =>
      source.hasTables && source.changeLog && formsOf(row).some(({ quality }) => quality?.batch.length),
    'a batch check would judge the changes of a run, and not the rows of the table',
    'Use record checks, or take changes off.',
  ),
  refuse(
    ({ source, limit }) => source.hasTables && limit !== undefined,
    '--limit would replace the tables with only part of their rows',
    TRY_DRY,
  ),
  refuse(
    ({ row, all, followUntil }) =>
      followUntil && row === all[0]!.row && !all.some(({ source }) => source.changeLog),
    '--follow needs a source that reads a change log',
    'Set changes: log on a source with tables, or run on a schedule.',
  ),
  refuse(
    ({ row, source, all, followUntil }) =>
      followUntil &&
      source.changeLog &&
      (row.parent || all.some((each) => each.row.dependsOn.includes(row.id))),
    'with --follow it never ends, so it can have no parent, and no row can wait for it',
    'Follow it by itself, with --select.',
  ),
  refuse(
    ({ row, source, sink, followUntil }) =>
      followUntil &&
      source.changeLog &&
      (sink.commitsOnce ||
        sink.destination?.replaces ||
        row.quality?.batch.some(({ on_failure }) => on_failure === 'abort')),
    'its sink or its checks commit only at the end of a run, which --follow never reaches',
    'Run it on a schedule, without --follow.',
  ),

  // Destinations
  async ({ row, source, sink, deadLetterSink, sideFiles = [] }) => {
    const added = sink.destination?.replaces ? undefined : sink.destination?.id;
    const written = [added, deadLetterSink?.destination?.id, ...sideFiles].filter((id) => id !== undefined);
    const isOwnTable = sink.writeMode === 'append' && source.uri === sink.uri;
    const own = isOwnTable ? sink.uri : (await source.reads?.(written))?.find((id) => written.includes(id));
    const problem = 'and adds to it, so each run would read what the earlier ones wrote';
    return own !== undefined && conflict(`${nameOf(row)} reads ${own} ${problem}`, WRITE_ELSEWHERE);
  },
  ({ row, source, sink }) =>
    sink.writeMode !== undefined &&
    source.uri !== sink.uri &&
    source.uri.toLowerCase() === sink.uri.toLowerCase() &&
    conflict(
      `the table of ${nameOf(row)} differs only in case from its source, so the run could change the source`,
      'Give it another name. If both tables exist, read the source with a query.',
    ),
  async ({ row, source, sink: { destination } }) =>
    destination &&
    (await source.readsUnder?.(destination.id)) &&
    conflict(
      `${nameOf(row)} writes to ${destination.id}, where its next run would read those rows again`,
      "Write somewhere else, or narrow the source's prefix or path.",
    ),
  async ({ row, source, sink: { destination } }) =>
    destination?.replaces &&
    (await source.reads?.([destination.id]))?.includes(destination.id) &&
    conflict(`${destination.id} is both an input and the output of ${nameOf(row)}`, WRITE_ELSEWHERE),
  async ({ row, sink: { destination }, context }) => {
    if (!destination?.replaces) return false;
    const { id } = destination;
    for (const [name, relation] of row.transforms.flatMap(relationsOf))
      if ((await (await relation.create(context)).reads?.([id]))?.includes(id))
        return conflict(`${id} is both the ${name} and the output of ${nameOf(row)}`, WRITE_ELSEWHERE);
    return false;
  },
  ({ row, sink: { destination }, all, writers: allWriters }) => {
    if (!destination?.replaces) return false;
    const writers = allWriters.get(destination.id)!;
    const position = writers.findIndex((each) => each.row === row);
    const rival = writers.find((other, index) => {
      // A row that adds only new rows would not put back those that this one takes away.
      if (index !== position && readsOnlyNewRows(other) && !other.row.identity?.isTargetDated) return true;
      return other.sink.destination!.replaces ? index < position : !runsAfter(other.row, row, all);
    });
    const hint = 'Put ${row_id} in its name, or have every row append to it.';
    return (
      rival &&
      conflict(`${nameOf(row)} would replace what ${nameOf(rival.row)} writes to ${destination.id}`, hint)
    );
  },
  ({ row, stdinReaders: [first, second] }) => {
    return (
      second?.row === row &&
      conflict(`rows ${quoted(first!.row.id)} and ${quoted(row.id)} both read stdin`, SAVE_STDIN)
    );
  },
  ({ row, source }) =>
    source.readsOnce &&
    row.parent &&
    conflict(`${nameOf(row)} would read stdin for each parent record`, SAVE_STDIN),

  // Bookmarks and delivery
  refuse(
    ({ row, source }) => source.increments && row.partition,
    'a source that keeps a bookmark cannot be partitioned',
    'Backfill with partitions in one config, and follow new rows in another.',
  ),
  refuse(
    ({ source, sink }) => source.increments && sink.writeMode === 'overwrite',
    'overwrite would replace the table with only the newest rows',
    'Use append or upsert. To load the table afresh, run with --full-refresh.',
  ),
  refuse(
    ({ row, sink }, isIncremental) =>
      isIncremental &&
      sink.destination?.replaces &&
      sink.writeMode === undefined &&
      !row.identity?.isTargetDated,
    'each run would replace the file with only its own new rows',
    'Set append: true on the sink, or give each run a file of its own with ${now.*} in the path, such as ${now.unix}.',
  ),
  refuse(
    ({ row, source, sink }, isIncremental) =>
      source.increments?.isForeign &&
      isIncremental &&
      sink.destination?.replaces === false &&
      !isKeyed(sink.writeMode) &&
      row.delivery === undefined,
    'the source sends again rows from before its bookmark, and this sink would double them',
    'Set write_mode: upsert and key on the sink, or accept that with delivery: at_least_once.',
  ),
  refuse(
    ({ source, sink }) => source.increments?.repeatsRows && !isKeyed(sink.writeMode),
    'lookback reads rows again, and this sink would double them',
    'Set write_mode: upsert and key on the sink.',
  ),
  refuse(
    (facts) =>
      facts.row.delivery === 'exactly_once' &&
      facts.row.partition &&
      guaranteeOf(facts).level !== 'exactly_once',
    'exactly_once cannot be given with these partitions and this sink',
    'Add a state store and load a table, use upsert with a key, or write a file for each ${partition.id}.',
  ),
  (facts) =>
    facts.row.delivery === 'exactly_once' &&
    !(facts.source.hasTables && guaranteeOf(facts).level === 'exactly_once') &&
    !(facts.row.partition || isKeyed(facts.sink.writeMode) || commitsBookmarkInSink(facts)) &&
    invalid(
      facts.row,
      'exactly_once cannot be given with this source and sink',
      facts.hasLastingStore === false
        ? 'It needs a bookmark that lasts: take the memory store off.'
        : 'Set write_mode: upsert and key on the sink, or load an incremental source into a table or an appended file.',
    ),

  wholeRunFault,

  // Drift and quality
  refuse(
    ({ row: { drift, deadLetters } }) =>
      !deadLetters &&
      (drift?.on_drift === 'evolve' ? drift.on_incompatible : drift?.on_drift) === 'quarantine',
    'the drift policy quarantines rows, which needs a dlq',
    'Add pipeline.dlq.',
  ),
  refuse(
    ({ row }) => !row.deadLetters && formsOf(row).some(({ quality }) => quality && quarantinesRows(quality)),
    'a quality check quarantines rows, which needs a dlq',
    'Add pipeline.dlq, or set on_failure: abort.',
  ),
  refuse(
    ({ row, sink }) => row.drift?.on_drift === 'evolve' && sink.columns === 'fixed',
    'this sink cannot evolve its columns',
    'Choose another on_drift.',
  ),

  // --limit
  refuse(
    ({ limit, sink }) => limit !== undefined && sink.writeMode === 'overwrite',
    '--limit would replace the table with only part of the rows',
    TRY_DRY,
  ),
  refuse(
    ({ limit, row, sink, remembersPartitions }, isIncremental) =>
      limit !== undefined &&
      (isIncremental || remembersPartitions) &&
      sink.destination &&
      !isKeyed(sink.writeMode) &&
      !(row.partition && sink.destination.replaces),
    '--limit saves no bookmark, so the next run would double its rows',
    TRY_DRY,
  ),

  // Partitions, as far as can be told without their bounds, and shards
  async (facts) => (await partitionFault(facts)) ?? (facts.shard && shardFault(facts)),

  // Events, metrics and dead letters
  ({ row, sink: { destination }, sideFiles }) =>
    destination &&
    sideFiles?.includes(destination.id) &&
    conflict(
      `${destination.id} is the output of ${nameOf(row)}, and also takes events or metrics`,
      'Give each a file of its own.',
    ),
  ({ row, deadLetterSink: sink, writers }) => {
    if (sink === undefined) return false;
    if (isKeyed(sink.writeMode) || sink.destination?.replaces) return invalid(row, 'the dlq must append');
    if (sink.rowLimit !== undefined)
      return invalid(row, 'the dlq must take every row, so it can have no max_records');
    const [rival] = (sink.destination && writers.get(sink.destination.id)) ?? [];
    return rival && invalid(row, `the dlq is also the sink of ${nameOf(rival.row)}`);
  },

  // Personal data. A letter may hold its row as it was before the masking.
  ({ row }) => {
    const { encryption_key: key, unmasked } = row.deadLetters ?? {};
    if (key === undefined) return false;
    if (unmasked)
      return invalid(row, 'the dlq has both encryption_key and unmasked', 'Take one of them off.');
    return shortKeyFaults(key, `${nameOf(row)}: dlq.encryption_key`);
  },
  ({ row }) => {
    const { encryption_key: key, unmasked, include_original_payload } = row.deadLetters ?? {};
    if (!include_original_payload || key !== undefined || unmasked) return false;
    const masking = formsOf(row)
      .flatMap(({ transforms }) => transforms)
      .find(({ definition }) => MASKING_TRANSFORMS.includes(definition.type));
    return (
      masking &&
      invalid(
        row,
        `its dead letters would hold in the clear what the ${masking.definition.type} transform hides`,
        'Set dlq.encryption_key to ${env:FAUCET_DLQ_KEY}, or dlq.include_original_payload: false, or accept it with dlq.unmasked: true.',
      )
    );
  },
  ({ row }) =>
    formsOf(row)
      .map(missingSaltFaults)
      .find((faults) => faults.length > 0),
];

/** All that is wrong with running these, as far as can be told with no network. */
export async function preflight(
  all: readonly Invocation[],
  context: ComponentContext,
  { limit, shard, sideFiles, followUntil }: Flags,
): Promise<FaucetError[]> {
  const writers = byDestination(all);
  const stdinReaders = all.filter(({ source }) => source.readsOnce);
  const rows = all.map((invocation) => ({
    ...invocation,
    all,
    writers,
    stdinReaders,
    context,
    limit,
    shard,
    sideFiles,
    followUntil,
  }));
  const found: Found[] = [];
  for (const rule of RULES) for (const facts of rows) found.push(await rule(facts));
  return found.flatMap((faults) => faults || []);
}

/** A rule against settings of one row that cannot work together. */
function refuse(
  isBroken: (facts: Facts, isIncremental: boolean) => unknown,
  problem: string,
  hint: string,
): Rule {
  return (facts) => Boolean(isBroken(facts, readsOnlyNewRows(facts))) && invalid(facts.row, problem, hint);
}

function nameOf({ id }: PlannedRow): string {
  return `row ${quoted(id)}`;
}

function invalid(row: PlannedRow, problem: string, hint?: string): FaucetError {
  return new FaucetError('CONFIG_INVALID', `${nameOf(row)}: ${problem}`, { hint });
}

function conflict(message: string, hint: string): FaucetError {
  return new FaucetError('DESTINATION_CONFLICT', message, { hint });
}

function byDestination(all: readonly Invocation[]): Facts['writers'] {
  const writers = new Map(all.map(({ sink }) => [sink.destination?.id, [] as Invocation[]]));
  for (const each of all) writers.get(each.sink.destination?.id)!.push(each);
  return writers;
}

/** An aggregate, a window or a `distinct` over only some of the rows would pass for that of all. */
async function wholeRunFault({ row, source }: Facts): Promise<FaucetError | undefined> {
  const inTarget = 'Load the rows first, and run the query on the destination';
  for (const own of [undefined, ...(row.perTable?.values() ?? [])]) {
    const parts: [unknown, string, string][] = [
      [row.replays, 'a replay has only those that failed', 'Mend the cause, and run the pipeline again.'],
      [source.changeLog, 'a change log gives only changes', `${inTarget}.`],
      [
        source.hasTables ? own?.incremental : source.increments,
        'an incremental source gives only the new ones',
        `${inTarget}, or read the whole source on each run.`,
      ],
      [row.partition, 'each partition has only its own', `${inTarget}, or take partition off.`],
      [row.parent, "each parent record's run has only its own", `${inTarget}.`],
    ];
    const [, lack, hint] = parts.find(([applies]) => applies) ?? [];
    if (lack === undefined) continue;
    for (const [index, { definition, options }] of withTableSettings(row, own).transforms.entries()) {
      const why = await definition.needsWholeRun?.(options);
      const step = `transform ${index + 1} (${definition.type})`;
      if (why !== undefined) return invalid(row, `${step} ${why}, so it needs all rows, and ${lack}`, hint);
    }
  }
  return undefined;
}

async function partitionFault(facts: Facts): Promise<FaucetError | undefined> {
  const { row, sink, remembersPartitions, writers, context } = facts;
  if (row.partition === undefined || sink.destination === undefined) return undefined;
  const { id } = sink.destination;
  const rival = writers.get(id)?.find((other) => other.row !== row && other.sink.destination!.replaces);
  if (remembersPartitions && rival !== undefined)
    return conflict(
      `${nameOf(rival.row)} would replace ${id} on each run, with the finished partitions of ${nameOf(row)} in it`,
      'Have both append to it.',
    );
  const grid = new Grid(row.partition.options);
  return sharedDestination(facts, grid.split(grid.end ?? grid.scale.boundary(FIRST_FEW)), context);
}

/** Why a shard that is retried, perhaps on another machine, could double or lose this row's rows. */
async function shardFault(facts: Facts): Promise<FaucetError | undefined> {
  const { row, source, sink, context } = facts;
  const fault = (message: string, hint: string): FaucetError =>
    new FaucetError('CONFIG_INVALID', `${nameOf(row)} cannot run in shards: ${message}`, { hint });
  if (source.hasTables && source.changeLog)
    return fault('a change log has one reader', 'Run it without --shard.');
  const store = await row.state?.create(context);
  if (store !== undefined && !store.isShared)
    return fault(
      `the ${row.state!.definition.type} state store is not shared between machines`,
      'Use the postgres store.',
    );
  const { level, explanation } = guaranteeOf(facts);
  const isTable = sink.writeMode !== undefined || Boolean(sink.tables && !row.sinkOfTable);
  if (level === 'exactly_once' && (isTable || !commitsBookmarkInSink(facts))) return undefined;
  const cures = [
    isTable && row.partition && 'add a postgres state store',
    isTable && source.increments && 'take delivery: at_least_once off',
    isTable && 'set write_mode: upsert and key on the sink',
    row.partition
      ? 'have each partition replace a file or table named after ${partition.id}'
      : 'have the row replace a file or table of its own',
  ];
  const problem =
    level === 'exactly_once' ? 'a file keeps its states on the disk of one machine' : explanation;
  return fault(problem, `So that a retry doubles nothing, ${cures.filter(Boolean).join(', or ')}.`);
}

/** The plain digest of an address or a number can be looked up in a list of them. This rule holds for a preview too. */
export function missingSaltFaults(row: PlannedRow): FaucetError[] {
  return row.transforms.flatMap(({ definition, options }, index) => {
    const { salt, fields } = options as { salt?: string; fields: readonly string[] };
    if (definition.type !== 'hash' || salt?.trim()) return [];
    const pii = SensitiveFields.taggedPii(row);
    const name = fields.find((each) => pii.has(each)) ?? fields.find((each) => pii.mayHave(each));
    if (name === undefined) return [];
    const hint =
      'Set salt to a secret, such as ${env:HASH_SALT}. Without one, a value can be found from its digest.';
    const why = pii.has(name) ? 'is tagged pii' : 'may get the value of a column tagged pii';
    return invalid(row, `transform ${index + 1} (hash) has no salt, and ${quoted(name)} ${why}`, hint);
  });
}

/** Not a conflict in a config, since `run --state-path` can supply the store. */
export function missingState(invocation: Invocation): FaucetError | undefined {
  const { row, source } = invocation;
  if (source.increments === undefined || row.state !== undefined || commitsBookmarkInSink(invocation))
    return undefined;
  if (source.increments.runsWithoutState) return undefined;
  return new FaucetError(
    'CONFIG_INVALID',
    `${nameOf(row)} is incremental, but has nowhere to keep its bookmark`,
    {
      hint: 'Add pipeline.state, or run with --state-path.',
    },
  );
}
