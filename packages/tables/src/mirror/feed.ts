import {
  ANY,
  type Batch,
  DecodedCells,
  FaucetError,
  type Field,
  Numeral,
  type ReadOptions,
  type Source,
  type SourceMessage,
  sourceBatch,
  sourceField,
  TEXT,
  type Value,
} from '@faucet/core';
import { bookmarkOf, stateOf } from './bookmark.ts';
import type { DatabaseLog, LogEvent, MirrorDatabase, TableName } from './database.ts';
import { CommitPace } from './pace.ts';
import { streamId } from './patterns.ts';
import { SharedDatabase } from './source.ts';

type FeedEvent = Exclude<LogEvent<TableName>, { kind: 'position' | 'ddl' }>;

const BATCH_RECORDS = 1000;
const BATCH_BYTES = 1024 * 1024;
const CHECKPOINT_RECORDS = 10_000;

const FIELDS: readonly Field[] = [
  ...['op', 'schema', 'table', 'lsn'].map((name) => sourceField(name, TEXT)),
  sourceField('ts_ms', { kind: 'integer' }),
  ...['before', 'after'].map((name) => sourceField(name, ANY)),
];

export interface FeedDatabase<Table extends TableName = TableName>
  extends Pick<MirrorDatabase, 'probe' | 'close'> {
  readonly log: Omit<DatabaseLog, 'read' | 'batchOf' | 'fill' | 'include'> & {
    batchOf(table: Table, rows: readonly unknown[], options: ReadOptions): Batch;
  };
  /** Whether a first `start` would make something on the server. If unset, it never does. */
  leavesTrace?(signal: AbortSignal): Promise<boolean>;
  /** As `DatabaseLog.read`, for the feed's tables. `recopy` fails the run, since a feed cannot copy a table. */
  events(from: string, signal: AbortSignal): AsyncIterable<readonly LogEvent<Table>[]>;
}

export interface FeedSettings extends Pick<Source, 'uri' | 'dataset' | 'serverId'> {
  /** What `op` says for each, where that is not the word itself. */
  readonly ops?: Partial<Record<FeedEvent['kind'], string>>;
  /** Seconds: once it has all that was committed before it began, it goes on until so long passes with no change. */
  readonly idle_timeout?: number | undefined;
  /** It ends with the transaction in which it reaches this many records. */
  readonly max_messages?: number | undefined;
  open(): Promise<FeedDatabase>;
}

/** A change log as one stream, with a record for each change. */
export function changeFeed(settings: FeedSettings): Source {
  const { uri, dataset, serverId } = settings;
  const shared = new SharedDatabase(settings.open);
  return {
    uri,
    dataset,
    serverId,
    changeLog: shared.changeLog,
    increments: { checkpointRows: CHECKPOINT_RECORDS, repeatsRows: false, acknowledge: shared.acknowledge },
    discover: async () => [{ id: uri, dataset }],
    probe: (signal) => shared.stream((database) => database.probe(signal)),
    read: (_, signal, options = {}) =>
      shared.stream((database) => readFeed(database, settings, signal, options)),
  };
}

async function* readFeed(
  database: FeedDatabase,
  settings: FeedSettings,
  signal: AbortSignal,
  options: ReadOptions,
): AsyncGenerator<SourceMessage> {
  const { log } = database;
  const { idle_timeout = 0, max_messages = Number.POSITIVE_INFINITY } = settings;
  const { followUntil, acknowledges } = options;
  const stored = stateOf(options.bookmark).place;
  const mayStart = acknowledges || stored !== undefined || !(await database.leavesTrace?.(signal));
  // Before the fields are declared, since that opens the sink, and a new slot would wait for its transaction.
  const started = mayStart ? await log.start(stored, signal) : undefined;
  yield { kind: 'schema', stream: settings.uri, fields: FIELDS };
  if (started === undefined) return;
  const place = { ...started };
  const pace = new CommitPace();
  const end = await log.end(signal);
  let waiting: FeedEvent[] = [];
  let [bytes, sent, covered] = [0, 0, 0];
  let lastChangeAt = Date.now();
  let isBetween = true;

  function* flush(): Generator<SourceMessage> {
    if (waiting.length === 0) return;
    const batch = recordsOf(waiting, log, settings, sent, options);
    [sent, waiting, bytes] = [sent + waiting.length, [], 0];
    yield { kind: 'rows', stream: settings.uri, batch };
  }
  function* checkpoint(isDue: boolean): Generator<SourceMessage> {
    const startedAt = Date.now();
    yield* flush();
    yield { kind: 'checkpoint', bookmark: bookmarkOf({ place: { ...place } }), isDue };
    covered = sent;
    pace.asked(startedAt);
  }
  const uncovered = (): number => sent + waiting.length - covered;
  const hasAll = (): boolean => log.compare(place.position, end) >= 0;
  const isDone = (): boolean =>
    sent + waiting.length >= max_messages ||
    (followUntil?.aborted ?? (hasAll() && Date.now() - lastChangeAt >= 1000 * idle_timeout));

  // A first run keeps its starting place at once, so that a failure does not move it.
  if (stored === undefined) yield* checkpoint(true);
  for await (const events of database.events(place.position, signal)) {
    for (const event of events) {
      isBetween = event.kind === 'position';
      if (event.kind === 'position') {
        if (log.compare(event.position, place.position) > 0) place.position = event.position;
        if (isDone()) return yield* checkpoint(true);
        if (uncovered() >= CHECKPOINT_RECORDS) yield* checkpoint(false);
      } else if (event.kind === 'ddl') {
        if (event.recopy?.[0] !== undefined) throw unreadable(event.recopy[0]);
      } else {
        waiting.push(event);
        bytes += event.kind === 'truncate' ? 0 : event.bytes;
        if (waiting.length >= BATCH_RECORDS || bytes >= BATCH_BYTES) yield* flush();
        lastChangeAt = Date.now();
      }
    }
    if (!isBetween) continue;
    if (isDone()) return yield* checkpoint(true);
    if (hasAll() && pace.isDue(uncovered() > 0)) yield* checkpoint(true);
  }
}

function unreadable(table: TableName): FaucetError {
  return new FaucetError(
    'SCHEMA_DRIFT',
    `the log has rows of ${streamId(table)} that do not fit its columns`,
    {
      hint: 'Run with --full-refresh to go on from now, without the changes before.',
    },
  );
}

function recordsOf(
  events: readonly FeedEvent[],
  log: FeedDatabase['log'],
  { ops }: FeedSettings,
  recordsBefore: number,
  options: ReadOptions,
): Batch {
  const images = (side: 'before' | 'after'): Value[] => {
    const values: Value[] = events.map(() => null);
    const byTable = new Map<TableName, { rows: unknown[]; places: number[] }>();
    events.forEach((event, index) => {
      if (event.kind === 'truncate' || event[side] === undefined) return;
      if (!byTable.has(event.table)) byTable.set(event.table, { rows: [], places: [] });
      byTable.get(event.table)!.rows.push(event[side]);
      byTable.get(event.table)!.places.push(index);
    });
    for (const [table, { rows, places }] of byTable) {
      const batch = log.batchOf(table, rows, options);
      for (const [row, index] of places.entries()) values[index] = imageOf(batch, row, side);
    }
    return values;
  };
  const columns: Value[][] = [
    events.map(({ kind }) => ops?.[kind] ?? kind),
    events.map(({ table }) => table.schema ?? null),
    events.map(({ table }) => table.name),
    events.map(({ transaction }) => transaction.position),
    events.map(({ transaction }) => new Numeral(String(transaction.time))),
    images('before'),
    images('after'),
  ];
  return sourceBatch(
    FIELDS.map((field, index) => ({ field, cells: new DecodedCells(columns[index]!) })),
    { numbers: events.map((_, index) => recordsBefore + index + 1) },
  );
}

function imageOf({ columns }: Batch, row: number, side: 'before' | 'after'): Value {
  const image = new Map<string, Value>();
  const unchanged: string[] = [];
  for (const { field, cells } of columns) {
    const cell = cells.at(row);
    if (cell === undefined) unchanged.push(field.name);
    else image.set(field.name, cell);
  }
  if (side === 'after' && unchanged.length > 0) image.set('__unchanged_toast__', unchanged);
  return image;
}
