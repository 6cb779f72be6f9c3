import type { FaucetError } from '../basics/errors.ts';
import { type Batch, type Bookmark, emptyBatch } from '../data/batch.ts';
import type { Field } from '../data/field.ts';
import type { SourceDataset } from './dataset.ts';
import type { ComponentContext, Definition } from './definition.ts';
import type { Resilience } from './policies.ts';
import type { ProbeResult } from './probe.ts';
import type { SourceMessage, Stream } from './stream.ts';
import type { LaneRecipe, Threads } from './threads.ts';

export interface ReadOptions {
  /** Where an earlier read got to. */
  readonly bookmark?: Bookmark;
  /** For a full refresh: read from the first row, also where the source keeps a reader's place itself. */
  readonly fromStart?: boolean;
  /** The sink loads by key, so a row that is given again is not doubled. */
  readonly takesRepeats?: boolean;
  /** Set if the sink can take away the rows of files that are read again. Call it before the first row. */
  readonly replaceFiles?: (names: readonly string[]) => void;
  /** Takes a record that cannot be parsed, so that reading goes on. Without it, the error is thrown. */
  readonly reject?: (error: FaucetError, text: string) => void;
  /** Counts a value that `on_invalid_value` changed as it was read. */
  readonly adjusted?: () => void;
  /** The pipeline's, for a source that retries request by request. What it gives up on is not retryable. */
  readonly resilience?: Resilience;
  /** Set when `Increments.acknowledge` will be called. Without it, a read must leave no trace in the source. */
  readonly acknowledges?: boolean;
  /** For a change log: wait for more at its end, until this is aborted, and then end at the next checkpoint. */
  readonly followUntil?: AbortSignal;
  /** For a source that can share a large file with worker threads. */
  readonly threads?: Threads;
  /** For a source that reads batches which it does not yield: call it after each. A major collection takes about 10 ms. */
  readonly freeSpentBuffers?: (collection?: 'minor' | 'major') => void;
  /** Gives one once such a thread may also transform and encode its rows. It holds until the next checkpoint. */
  readonly laneRecipe?: () => LaneRecipe | undefined;
  /**
   * Whether these fields go untouched to a sink that is faster with their system's binary form. It only decides
   * speed: such cells still give their values. A source of tables names the stream, and asks after its `truncate`.
   */
  readonly takesBinary?: (fields: readonly Field[], stream?: string) => Promise<boolean>;
  /** For a source of tables: how many copies may be under way at once. */
  readonly copiesAtOnce?: number;
  /** For a source of tables: the streams that it must copy afresh, whatever the bookmark says of them. */
  readonly copyAgain?: ReadonlySet<string>;
  /** For a change log: the streams whose updates must have every cell, as a transform or a check reads them. */
  readonly needsWholeRows?: (stream: string) => boolean;
}

/** Declared by a source that reads a database's change log. */
export interface ChangeLog {
  /** How far the bookmark is behind the server. It changes nothing. */
  lag(bookmark: Bookmark | undefined, signal: AbortSignal): Promise<LogLag>;
  /** Removes what faucet made on the server, and names each thing. */
  release(signal: AbortSignal): Promise<readonly string[]>;
  /** Holds the log for a second reader, beside any run. Undefined for a table whose changes it does not have. */
  watch?(stream: Stream, signal: AbortSignal): Promise<LogWatch | undefined>;
}

export interface LogWatch {
  /** The table's old and new rows, with at least their keys, up to the log's end. Throws if any row may have changed. */
  changedSince(bookmark: Bookmark | undefined): AsyncIterable<Batch>;
  close(): Promise<void>;
}

export interface LogLag {
  readonly behindBytes?: number;
  /** The log that the server keeps for this reader. */
  readonly retainedBytes?: number;
}

/** Declared by a source that sends checkpoints. */
export interface Increments {
  /**
   * The bookmark is another program's, which may send rows again or ignore it. So only a key gives exactly once,
   * and with no state store the source is not incremental at all.
   */
  readonly isForeign?: boolean;
  /** How many rows to read between commits. */
  readonly checkpointRows: number;
  /** For a source that waits for rows: commit also at the first batch this long after a row came. */
  readonly checkpointMs?: number;
  /** Whether it reads again rows that it has given before, which only a keyed sink can take. */
  readonly repeatsRows: boolean;
  /** What must hold for no row to be missed, where the source cannot tell. `validate` prints it after "provided that". */
  readonly condition?: string;
  /** Its options say where to start, so it also runs with no state store. */
  readonly runsWithoutState?: boolean;
  /**
   * For a system that keeps a reader's place itself, and goes on from there when given no bookmark: tells
   * it that the rows before this bookmark are committed.
   */
  acknowledge?(bookmark: Bookmark): Promise<void>;
}

export interface Source {
  /** Its name in basic lineage, built from parts so that it never holds a credential. */
  readonly uri: string;
  /** Set by the config on a partition's: the name that all partitions share, with a `*` for each token. */
  readonly uriTemplate?: string;
  /** What full lineage knows it as. */
  readonly dataset: SourceDataset;
  discover(signal: AbortSignal): Promise<readonly Stream[]>;
  /** Taking only the schemas reads no data. Ending the iteration releases everything, and aborting makes it throw promptly. */
  read(streams: readonly Stream[], signal: AbortSignal, options?: ReadOptions): AsyncIterable<SourceMessage>;
  readonly increments?: Increments;
  /** It has `tables`, so its streams are whole tables, however many match. */
  readonly hasTables?: boolean;
  readonly changeLog?: ChangeLog;
  /** What its server or file is, under whatever name it is reached. Undefined if it will not say. */
  serverId?(signal: AbortSignal): Promise<string | undefined>;
  /** Checks what a run needs, and changes nothing. */
  probe(signal: AbortSignal): AsyncIterable<ProbeResult>;
  /** Which of these files it will read, in the terms of `Destination.id`, so that no run destroys its own input. */
  reads?(among: readonly string[]): Promise<readonly string[]>;
  /** Whether it would read the files that a sink adds under this `Destination.id`. */
  readsUnder?(id: string): Promise<boolean>;
  /** Its input is gone once read, as stdin is, so only a run may read it. */
  readonly readsOnce?: boolean;
}

/** The most that a source can do, whatever its options. The reference shows it, and the connector suite holds it true. */
export interface SourceCapabilities {
  /** It has `increments`, so a run can go on from where the last one stopped. */
  readonly incremental: boolean;
  /** What its first batch knows of the fields, before any record is read. */
  readonly declares: 'types' | 'names' | 'nothing';
  /** Its dataset has `sql`, so full lineage follows columns through a query to their tables. */
  readonly tracesSql: boolean;
}

export interface SourceDefinition<Options = unknown> extends Definition<Source, Options> {
  readonly capabilities: SourceCapabilities;
}

/** What a connector writes for a source with one stream. */
export interface OneStreamSource extends Omit<Source, 'discover' | 'read'> {
  /** The first batch has no rows, and declares the fields. A batch with a `bookmark` ends in a checkpoint. */
  read(signal: AbortSignal, options?: ReadOptions): AsyncIterable<Batch>;
}

interface DeclaredSource<Options>
  extends Omit<Definition<OneStreamSource, Options>, 'kind'>,
    Pick<SourceDefinition, 'capabilities'> {
  /** Gives the source, with `hasTables`, if these options have `tables`. Otherwise `create` makes it. */
  createTables?(
    options: NoInfer<Options>,
    context: ComponentContext,
  ): Source | undefined | Promise<Source | undefined>;
}

export function defineSource<Options>(declared: DeclaredSource<Options>): SourceDefinition<Options> {
  return {
    kind: 'source',
    ...declared,
    async create(options, context) {
      const ofTables = await declared.createTables?.(options, context);
      if (ofTables !== undefined) return ofTables;
      const source = await declared.create(options, context);
      return {
        discover: async () => [{ id: source.uri, dataset: source.dataset }],
        ...source,
        read: (_, signal, readOptions) => messagesOf(source.uri, source.read(signal, readOptions)),
      };
    },
  };
}

async function* messagesOf(stream: string, batches: AsyncIterable<Batch>): AsyncGenerator<SourceMessage> {
  let isFirst = true;
  for await (const batch of batches) {
    if (batch.encoded !== undefined) {
      yield { kind: 'encoded', stream, rows: batch.encoded };
      continue;
    }
    yield isFirst && batch.rowCount === 0
      ? { kind: 'schema', stream, fields: batch.columns.map(({ field }) => field) }
      : { kind: 'rows', stream, batch };
    isFirst = false;
    const { bookmark } = batch;
    if (bookmark === undefined) continue;
    yield {
      kind: 'checkpoint',
      // A bookmark may list many rows, and most checkpoints are not committed.
      get bookmark() {
        return bookmark();
      },
    };
  }
}

/** For a look at a source outside a run: the batches of its first stream, after an empty one with its fields. */
export async function* peek(source: Source, signal: AbortSignal): AsyncGenerator<Batch> {
  for await (const message of source.read((await source.discover(signal)).slice(0, 1), signal))
    if (message.kind === 'rows') yield message.batch;
    else if (message.kind === 'schema') yield emptyBatch(message.fields);
}
