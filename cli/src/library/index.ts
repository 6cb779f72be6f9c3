// The package's entry. Its declarations are made from this file alone, so its types may import nothing.
import { Numeral } from '@faucet/core';
import { emit } from './emit.ts';
import { runInProcess } from './run.ts';
import { type Fault, faultOf, librarySession, warnOfUnknownOptions } from './session.ts';

/** A source, sink, transform or transport, as a config names it. */
export interface Component {
  readonly type: string;
  readonly config?: object;
}

/** What a pipeline file holds. `faucet/schemas/config.json` describes it, and it is checked as a file is. */
export interface PipelineConfig {
  readonly name: string;
  readonly pipeline: object;
  readonly [key: string]: unknown;
}

/** How OpenLineage identifies a job or a dataset. */
export interface Identity {
  readonly namespace: string;
  readonly name: string;
}

/** A source that is part of your program. */
export interface RecordSource {
  /** What lineage calls it. */
  readonly dataset: Identity;
  /** Gives every record, from the first. It is called again when a run is retried. */
  read(
    signal: AbortSignal,
  ): AsyncIterable<object> | Iterable<object> | PromiseLike<AsyncIterable<object> | Iterable<object>>;
}

/** A line of the log, with secrets masked. */
export interface LogEntry {
  readonly level: 'debug' | 'info' | 'warn' | 'error';
  readonly message: string;
  readonly [field: string]: string | number | boolean | undefined;
}

export interface RunOptions {
  /** By the `type` that the config gives them. */
  readonly sources?: Readonly<Record<string, RecordSource>> | undefined;
  /** Values for the config's `params`. One that is undefined is not given. */
  readonly params?: Readonly<Record<string, string | number | bigint | boolean | undefined>> | undefined;
  /** As `run --full-refresh`: reads from the start, and replaces the target's rows. */
  readonly fullRefresh?: boolean | undefined;
  /** As `run --keep-bookmark`: goes on from the bookmark although the source or the target has changed. */
  readonly keepBookmark?: boolean | undefined;
  /** As `run --drop-pending`: gives up the children that earlier runs left undone. */
  readonly dropPending?: boolean | undefined;
  /** Cancels the run, and rolls back what it has not committed. */
  readonly signal?: AbortSignal | undefined;
  /** Hears every line. Without it, warnings go to stderr. */
  readonly log?: ((entry: LogEntry) => void) | undefined;
}

/** What `faucet run --output json` prints. */
export interface RunSummary {
  readonly pipeline: string;
  readonly status: 'ok' | 'failed';
  readonly dry_run: boolean;
  readonly started_at: string;
  readonly finished_at: string;
  readonly totals: Readonly<Record<'rows' | 'rows_out' | 'dlq_count' | 'ok' | 'failed' | 'skipped', number>>;
  readonly rows: readonly {
    readonly row_id: string;
    /** Of a row that runs for each record of its parent. */
    readonly parent_key?: string;
    /** Of a partition, as are the next two. */
    readonly id?: string;
    readonly partition?: Readonly<Record<string, string | number>>;
    readonly finished_earlier?: boolean;
    readonly source: string;
    readonly sink: string;
    readonly status: 'ok' | 'failed' | 'skipped';
    readonly rows_in: number;
    readonly rows_out: number;
    readonly dlq_count: number;
    readonly values_adjusted: number;
    readonly transform_delta: number;
    readonly rows_collapsed: number;
    readonly rows_left_out: number;
    readonly duration_ms: number;
    /** Where an incremental row will go on from. */
    readonly bookmark?: unknown;
    readonly error?: string;
    readonly error_code?: string;
  }[];
  readonly lineage?: Readonly<Record<'delivered' | 'dropped' | 'spooled', number>>;
}

/** By their keys. `_producer` is filled in. */
export type Facets = Readonly<
  Record<string, { readonly _schemaURL: string; readonly [key: string]: unknown }>
>;

/** An OpenLineage run event. */
export interface LineageEvent {
  readonly eventType: 'START' | 'RUNNING' | 'COMPLETE' | 'FAIL' | 'ABORT' | 'OTHER';
  /** In RFC 3339. By default, now. */
  readonly eventTime?: string;
  /** A URI for your program. By default, faucet's. */
  readonly producer?: string;
  /** `runId` is a UUID, the same in all the events of a run. */
  readonly run: { readonly runId: string; readonly facets?: Facets };
  readonly job: Identity & { readonly facets?: Facets };
  readonly inputs?: readonly (Identity & { readonly facets?: Facets; readonly inputFacets?: Facets })[];
  readonly outputs?: readonly (Identity & { readonly facets?: Facets; readonly outputFacets?: Facets })[];
}

export interface EmitOptions extends Pick<RunOptions, 'log'> {
  /** As a config's `lineage.transport`. By default, the collector at OPENLINEAGE_URL. */
  readonly transport?: Component | undefined;
}

/** What the library throws. Its message and hint have secrets masked. */
export class FaucetError extends Error {
  override readonly name: string = 'FaucetError';
  /** Stable, such as `CONFIG_INVALID` or `CONNECTION_FAILED`. */
  declare readonly code: string;
  /** What to do about it. */
  declare readonly hint?: string;
  /** Of a run that began: what became of each matrix row. */
  declare readonly summary?: RunSummary;
}

/** Runs a pipeline file, or a config. Resolves once every matrix row has committed, and throws otherwise. */
export async function runPipeline(
  config: string | PipelineConfig,
  options: RunOptions = {},
): Promise<RunSummary> {
  const session = await librarySession(options.log);
  warnOfUnknownOptions(session, options, [
    'sources',
    'params',
    'fullRefresh',
    'keepBookmark',
    'dropPending',
    'signal',
    'log',
  ]);
  const { summary, error } = await runInProcess(session, config, options).catch((thrown: unknown) => {
    throw errorOf(faultOf(thrown, session));
  });
  if (error === undefined) return summary;
  const fault = faultOf(error, session);
  throw errorOf({
    ...fault,
    summary,
    cause: fault.code === 'CANCELLED' ? options.signal?.reason : fault.cause,
  });
}

/** Sends one event, and resolves to whether it was delivered. It throws only for a bad event or transport. */
export async function emitLineage(event: LineageEvent, options: EmitOptions = {}): Promise<boolean> {
  const session = await librarySession(options.log);
  warnOfUnknownOptions(session, options, ['transport', 'log']);
  return emit(session, event, options.transport).catch((thrown: unknown) => {
    throw errorOf(faultOf(thrown, session));
  });
}

/** A value that stands for a number with exactly these digits, such as `19.90`, in a record or a config. */
export function exactNumber(digits: string): object {
  // Custom transforms mark exact numbers the same way.
  if (typeof digits === 'string' && Numeral.parse(digits)) return new String(digits);
  throw errorOf({ code: 'VALUE_REJECTED', message: 'exactNumber takes a string that is a JSON number' });
}

function errorOf({ message, cause, ...details }: Fault): FaucetError {
  return Object.assign(new FaucetError(message, cause === undefined ? {} : { cause }), details);
}
