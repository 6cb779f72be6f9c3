import type { FaucetError } from '../basics/errors.ts';
import { type Batch, type EncodedRows, presentColumns } from '../data/batch.ts';
import type { Field } from '../data/field.ts';
import type { SinkDataset } from './dataset.ts';
import type { Definition } from './definition.ts';
import { type OptionValues, option } from './options.ts';
import type { DriftPolicy, Resilience } from './policies.ts';
import type { ProbeResult } from './probe.ts';
import type { LookupAnswer, RowLookup } from './row-lookup.ts';
import type { IdleConnection, StoredTable } from './stored-table.ts';
import type { Stream, Truncation } from './stream.ts';
import type { Recipe } from './threads.ts';

/** A field that a sink really stored. */
export interface StoredField {
  readonly field: Field;
  /** The JSON column that took the whole record, when the field has no column of its own. */
  readonly packedInto?: string;
}

/** What a sink reports when it stores a batch as it is. */
export function everyField(batch: Batch): StoredField[] {
  return presentColumns(batch).map(({ field }) => ({ field }));
}

export interface CommitReport {
  /** Values that the destination could not hold, and that `on_invalid_value` changed. */
  readonly valuesAdjusted?: number;
  /** The file or table did not exist before this load. */
  readonly created?: boolean;
  /** Rows that a later one with the same key replaced before they were stored. */
  readonly rowsCollapsed?: number;
}

/** A run's state, for a sink to commit together with its rows. */
export interface StateChange {
  readonly key: string;
  readonly json: string;
  /** What the sink held for the key when the run read it. If that has changed, the commit must fail. */
  readonly previous: string | undefined;
}

/** The states of one `Sink.statesTable`, and any whose key starts with the prefix. */
export interface WantedStates {
  readonly table: string;
  readonly prefix?: string;
}

/** The states that a sink has committed. */
export interface CommittedStates {
  /** Waits for any commit under way, even that of a killed run. */
  read(key: string, signal: AbortSignal): Promise<string | undefined>;
  /** The JSON text of each key that starts with the prefix. It may leave out those that are not `wanted`. */
  list(prefix: string, signal: AbortSignal, wanted?: WantedStates): Promise<ReadonlyMap<string, string>>;
  clear(key: string, signal: AbortSignal): Promise<void>;
  /** Checks that a state could be committed, and changes nothing. */
  probe?(signal: AbortSignal): Promise<ProbeResult | undefined>;
}

/** For a sink that learns of a bad row only after `write` has returned. Writes fall between `begin` and one of the others. */
export interface Savepoints {
  begin(): Promise<void>;
  /** Waits until the destination has taken every row since `begin`, and throws if it refused one. */
  confirm(): Promise<void>;
  /** Takes back all since `begin`, and makes the writer usable again after a refusal. */
  undo(): Promise<void>;
}

/** Files that were loaded before, have changed, and are in this load again. */
export interface ReloadedFiles {
  readonly names: readonly string[];
  /** The metadata columns that have each row's file and run. */
  readonly fileColumn: string;
  readonly runColumn: string;
}

export interface LoadOptions {
  /** Only with `Sink.canReloadFiles`: the commit also takes away the earlier rows of these files. */
  readonly reloads?: ReloadedFiles;
  /** The commit may be given a state. */
  readonly commitsState?: boolean;
  /**
   * For a full refresh, and only with `Sink.canReplace`: the commit also takes away every row that was there,
   * at the same instant. The new rows still go in by the sink's write mode.
   */
  readonly replaces?: boolean;
  /** Counts rows of the batch being written that the sink's options say to leave out. */
  readonly leaveOut?: (row: number) => void;
  /** Whether any row of the run has become a dead letter so far. */
  readonly hasRejected?: () => boolean;
  /** There are no dead letters, so a later write or the commit may be the one to throw a row's fault. */
  readonly failsOnBadRow?: boolean;
  /** Set with `on_drift: evolve`: change the destination to fit, and report each column changed. */
  readonly evolve?: DriftPolicy & {
    changed(column: string, how: string): void;
    /** Awaits a change that must wait for the table's readers, and throws if that wait could never end. */
    afterReaders(change: Promise<unknown>): Promise<void>;
  };
  /** The pipeline's, for a sink that retries request by request. What it gives up on is not retryable. */
  readonly resilience?: Resilience;
}

/**
 * One commit of any number of streams. Calls on it and on its writers never overlap, and the last is `commit`
 * or, also after a failed commit, `abort`. While one writer has a savepoint open, no other is used.
 */
export interface Load {
  /** Called at most once for each stream. A sink with `tables` is told which one takes it. */
  writer(stream: Stream, target?: TargetTable): Promise<StreamWriter>;
  /** Makes all that was written durable and visible at once. Once begun, it is not cancelled. */
  commit(state?: StateChange): Promise<CommitReport>;
  /** Leaves the destination as it was. Never throws. */
  abort(): Promise<void>;
}

/** Takes the rows of one stream into a load. */
export interface StreamWriter {
  /**
   * A batch has rows, unless none came at all: then one empty batch gives the declared fields. Without
   * savepoints, a write that throws a RowError has taken none of its batch, and the writer stays usable.
   * One that learns of a bad row only by sending it, and cannot take the others back, gives it to `reject`,
   * which is set when there are dead letters.
   */
  write(batch: Batch, reject?: (row: number, error: FaucetError) => void): Promise<readonly StoredField[]>;
  /** For a writer whose bytes a worker thread can make. Undefined until it has written a row. */
  encoderRecipe?(): Recipe | undefined;
  writeEncoded?(rows: EncodedRows): Promise<void>;
  /** It wants no more rows, as a closed pipe does not. The run stops reading and commits. */
  readonly isFull?: boolean;
  readonly savepoints?: Savepoints;
  /** For `Sink.canShareLoad`: what the commit will report of the writes so far. */
  readonly valuesAdjusted?: number;
  /** Those of these fields that the destination has no column for, and will not make one for. */
  unknownFields?(names: readonly string[]): readonly string[];
  /** Set in a load of `tables`. The empty batch declares the fields, which the table is made or changed to hold. */
  truncate?(declared: Batch, how: Truncation): Promise<void>;
  /** Answers `ReadOptions.takesBinary` for the copy that `truncate` began. */
  takesBinary?(fields: readonly Field[]): Promise<boolean>;
  /** The copy that `truncate` began is whole. */
  copied?(): Promise<void>;
  /** What is known of this stream alone. It is read after the commit. */
  readonly report?: CommitReport;
}

/** Where one stream of a mirror lands. */
export interface TargetTable {
  readonly name: string;
  /** For `${table_schema}`. */
  readonly sourceSchema?: string;
  /** The source's key, under its names after the transforms. Rows with operations, and a cursor's, go in by it. */
  readonly key: readonly string[];
  /** Rows were loaded into it, so if it is missing only a copy may create it. */
  readonly mustExist?: boolean;
  /** The same, in a run that follows a log: if it is empty, someone may have emptied it since the run began. */
  readonly mustHaveRows?: boolean;
}

/** Declared by a table sink whose config names no table. */
export interface SinkTables {
  /** How many copies that stand alone it can take at once. */
  readonly copiesAtOnce: number;
  /** Its commits are dear, so a log that never ends commits no more often than this. */
  readonly leastCommitMs?: number;
  /** Its option `deletes: soft`. */
  readonly keepsDeleted?: boolean;
  /** The sink as a pipeline of this table alone has it: for its names, its checks and look-ups, but not to load. */
  sinkFor(target: TargetTable): Promise<Sink>;
  /** Lets go of what it kept between loads. It never throws. */
  close?(): Promise<void>;
}

/** The file or table that a sink changes, named so that two routes to it compare equal. */
export interface Destination {
  readonly id: string;
  /** Whether a commit discards what was there. */
  readonly replaces: boolean;
}

export type WriteMode = 'append' | 'upsert' | 'delete' | 'overwrite';

/** Whether rows go in by key, so that loading one twice is the same as once. */
export function isKeyed(mode: WriteMode | undefined): boolean {
  return mode === 'upsert' || mode === 'delete';
}

export interface Sink {
  /** Its name in basic lineage, built from parts so that it never holds a credential. */
  readonly uri: string;
  /** Set by the config on a partition's: the name that all partitions share, with a `*` for each token. */
  readonly uriTemplate?: string;
  /** What full lineage knows it as. */
  readonly dataset: SinkDataset;
  /** The most rows that it takes in one write; 0 for any number. */
  readonly rowsPerWrite: number;
  /** The most rows that it takes in a run. */
  readonly rowLimit?: number;
  /** False when `abort` cannot take writes back, as with stdout or a FIFO. */
  readonly canRollBack: boolean;
  /** Aborting the signal makes a pending `begin`, `writer` or `write` throw promptly. */
  begin(signal: AbortSignal, options?: LoadOptions): Promise<Load>;
  /** It has one table or file, so a source with several streams is refused. */
  readonly takesOneStream?: boolean;
  readonly tables?: SinkTables;
  /** Checks what a run with these fields needs, and changes nothing. */
  probe(signal: AbortSignal, fields: readonly Field[], allowsDrift?: boolean): AsyncIterable<ProbeResult>;
  readonly destination?: Destination;
  /** False when the destination is missing or empty. It reads one row at most, takes no lock and changes nothing. */
  hasRows?(signal: AbortSignal): Promise<boolean>;
  /** Set by a table sink: those of these tables beside its own that are missing or empty, asked on one connection. */
  emptyAmong?(names: readonly string[], signal: AbortSignal): Promise<string[]>;
  /** Gives an answer for each row asked about. It changes nothing, and may wait for a load that is open. */
  lookUp?(asked: RowLookup, signal: AbortSignal): Promise<LookupAnswer[]>;
  /** Set by a table sink. Undefined if its table does not exist. */
  readBack?(signal: AbortSignal, idle: IdleConnection[]): Promise<StoredTable | undefined>;
  /** Answers `ReadOptions.takesBinary`. It takes no lock and changes nothing. */
  takesBinary?(fields: readonly Field[], signal: AbortSignal): Promise<boolean>;
  /** It takes `LoadOptions.replaces`. */
  readonly canReplace?: boolean;
  /**
   * One load of several runs' rows adds what a load for each would, so children may share one. Its writer takes an empty
   * batch among others, and has `valuesAdjusted` if it ever changes a value.
   */
  readonly canShareLoad?: boolean;
  /** It takes `LoadOptions.reloads`. */
  readonly canReloadFiles?: boolean;
  /** Its option `allow_empty`: a source with no rows may empty it. */
  readonly allowsEmpty?: boolean;
  /** Its option `drained`: something else takes its rows away. */
  readonly isDrained?: boolean;
  /** Set by a table sink. With upsert and delete, loading a row twice is the same as once. */
  readonly writeMode?: WriteMode;
  /** Commits are dear, so it takes a run as one load, with no checkpoints. */
  readonly commitsOnce?: boolean;
  /** Set if `commit` takes a state. */
  readonly states?: CommittedStates;
  /** Tells its states from those of the tables beside it: its name, with a `*` for what differs from run to run. */
  readonly statesTable?: string;
  /** Whether it has columns that fields can drift from, and whether it can change them. */
  readonly columns?: 'fixed' | 'evolvable';
}

/**
 * The most that a sink can do, whatever its options. The reference shows it, and the connector suite holds it true.
 * Its write modes, and whether it creates tables, are read off the options `write_mode`, `append` and `create_table`.
 */
export interface SinkCapabilities extends Pick<Sink, 'canRollBack' | 'columns'> {
  /** It has `states`, so a bookmark is committed together with its rows. */
  readonly exactlyOnce: boolean;
  /** Besides adding to a folder, it replaces a file when its path names one. */
  readonly replacesByPath?: boolean;
}

export interface SinkDefinition<Options = unknown> extends Definition<Sink, Options> {
  readonly capabilities: SinkCapabilities;
}

/** A load of one stream, which is its own writer. */
export interface SinkWriter extends StreamWriter, Omit<Load, 'writer'> {}

/** What a connector writes for a sink that takes one stream. */
export interface OneStreamSink extends Omit<Sink, 'begin' | 'takesOneStream' | 'canRollBack'> {
  open(signal: AbortSignal, options?: LoadOptions): Promise<SinkWriter>;
  /** Like `columns`, it comes from the capabilities, and is set here only where the options change it. */
  readonly canRollBack?: boolean;
}

/** What a connector writes for a table sink whose config names no table. */
export interface TablesSink extends Omit<Sink, 'takesOneStream' | 'canRollBack'> {
  readonly tables: SinkTables;
}

export function loadOf(writer: SinkWriter): Load {
  return { writer: async () => writer, commit: (state) => writer.commit(state), abort: () => writer.abort() };
}

/** A load that leaves the destination as it is. */
export const NO_LOAD: Load = {
  writer: async () => ({ write: async () => [] }),
  commit: async () => ({}),
  abort: async () => {},
};

/** The options of every sink that keeps its rows. */
export const destinationOptions = {
  allow_empty: option
    .boolean('Let a source with no rows empty a destination that has some, where a run replaces it.')
    .default(false),
  drained: option
    .boolean(
      'Something else takes the rows away, so the bookmark holds when the destination is gone or empty.',
    )
    .default(false),
};

type DestinationOptions = Partial<OptionValues<typeof destinationOptions>>;

export function defineSink<Options>(
  declared: Omit<Definition<OneStreamSink | TablesSink, Options>, 'kind'> &
    Pick<SinkDefinition, 'capabilities'>,
): SinkDefinition<Options> {
  const { canRollBack, columns } = declared.capabilities;
  return {
    kind: 'sink',
    ...declared,
    async create(options, context) {
      const sink = await declared.create(options, context);
      return {
        canRollBack,
        columns,
        allowsEmpty: (options as DestinationOptions).allow_empty,
        isDrained: (options as DestinationOptions).drained,
        ...sink,
        takesOneStream: 'open' in sink,
        begin:
          'open' in sink
            ? async (signal, loadOptions) => loadOf(await sink.open(signal, loadOptions))
            : sink.begin,
      };
    },
  };
}
