import { chmod, mkdir, readdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import {
  type Batch,
  columnsOfRecords,
  counted,
  type DeadLetterPolicy,
  FaucetError,
  type FieldType,
  type Load,
  type RowCounts,
  type Sink,
  type StreamWriter,
  sourceBatch,
  sourceField,
  TEXT,
  type ValueMap,
} from '@faucet/core';
import type { RowMeter } from '../metrics/row-meter.ts';
import { LetterKey } from '../privacy/letter-key.ts';
import { maskIdsOf } from '../privacy/letter-masks.ts';
import { type EnvelopeContext, envelopeOf, type Rejection, sealedEnvelope } from './envelope.ts';
import { LoadTracker } from './load-tracker.ts';
import type { Origin } from './origin.ts';

const JSON_TYPE: FieldType = { kind: 'json' };
const INTEGER: FieldType = { kind: 'integer' };
/** Declared, so that a table made for dead letters does not depend on the first ones. */
const ENVELOPE_TYPES: Record<string, FieldType> = {
  error: JSON_TYPE,
  payload: JSON_TYPE,
  types: JSON_TYPE,
  origin: JSON_TYPE,
  ts_ms: INTEGER,
  record_index: INTEGER,
  format: INTEGER,
};
/** Dead letters are kept also when the run is cancelled. */
const NEVER_ABORTED = new AbortController().signal;

/** A replay's, whose rows were letters already. */
export interface ReplayPolicy extends DeadLetterPolicy {
  /** What a row that fails again keeps of its letter. */
  inherit(batch: Batch, row: number): { readonly origin: Origin; readonly parentKey: string | undefined };
}

/** What a lane needs of the dead letters. */
export type LaneLetters = Pick<DeadLetters, 'policy' | 'add' | 'stored'>;

/** Collects one invocation's rejected rows. They commit before the rows around them do, so none is ever lost. */
export class DeadLetters {
  #waiting: ValueMap[] = [];
  #load: Load | undefined;
  #writer: StreamWriter | undefined;
  #uncommitted = 0;
  readonly #tracker: LoadTracker | undefined;
  readonly #countByPage = new WeakMap<object, number>();

  /** With no sink, as in a dry run, rows are only counted. */
  constructor(
    readonly policy: DeadLetterPolicy | ReplayPolicy,
    private readonly sink: Sink | undefined,
    private readonly context: EnvelopeContext,
    private readonly counts: RowCounts,
    private readonly meter: RowMeter,
  ) {
    const { invocation, includesPayload } = context;
    const mayBeReplayed =
      sink !== undefined && includesPayload && !('inherit' in policy) && !invocation.source.hasTables;
    this.#tracker = mayBeReplayed ? new LoadTracker(invocation, context) : undefined;
  }

  /** For one table of a mirror, whose counts add to the run's. */
  ofTable(table: string, counts: RowCounts): LaneLetters {
    return {
      policy: this.policy,
      add: (rejection, page) => this.add({ ...rejection, table }, page, counts),
      stored: () => {},
    };
  }

  /** `page` is anything that stands for the batch that the row was read in. Throws past a limit. */
  add(rejection: Rejection, page: object, counts = this.counts): void {
    const { max_failures_per_page = Infinity, max_failures_total = Infinity } = this.policy;
    const inPage = (this.#countByPage.get(page) ?? 0) + 1;
    this.#countByPage.set(page, inPage);
    counts.rejected++;
    if (this.sink !== undefined) {
      const envelope = this.#envelopeOf(rejection);
      const key = LetterKey.of(this.policy.encryption_key);
      this.#waiting.push(key === undefined ? envelope : sealedEnvelope(envelope, key));
    }
    if (inPage > max_failures_per_page)
      throw tooMany('max_failures_per_page', max_failures_per_page, rejection.error, this.policy);
    if (this.counts.rejected > max_failures_total)
      throw tooMany('max_failures_total', max_failures_total, rejection.error, this.policy);
  }

  async write(): Promise<void> {
    await this.#tracker?.catchUp();
    if (this.#waiting.length === 0) return;
    this.#load ??= await openPrivately(this.sink!, this.policy.sink.definition.type, NEVER_ABORTED);
    this.#writer ??= await this.#load.writer({ id: 'dlq', dataset: this.sink!.dataset });
    const waiting = this.#waiting;
    const step = this.sink!.rowsPerWrite || waiting.length;
    this.#waiting = [];
    // A table or CSV file that an earlier version made has no column for it.
    const [omitted] =
      this.#writer.unknownFields?.([...waiting[0]!.keys()]).filter((name) => name === 'origin') ?? [];
    for (let start = 0; start < waiting.length; start += step) {
      const envelopes = waiting.slice(start, start + step);
      const columns = columnsOfRecords(envelopes, (name) =>
        sourceField(name, ENVELOPE_TYPES[name] ?? TEXT),
      ).filter(({ field }) => field.name !== omitted);
      await this.#writer.write(sourceBatch(columns, { numbers: envelopes.map(() => ++this.#uncommitted) }));
    }
  }

  async commit(): Promise<void> {
    await this.write();
    await this.#load?.commit();
    this.meter.deadLettered(this.#uncommitted);
    this.#load = undefined;
    this.#writer = undefined;
    this.#uncommitted = 0;
  }

  /** Called with the rows that the sink has taken, as `LaneWriter` reports them. */
  stored(batch: Batch): void {
    this.#tracker?.stored(batch);
  }

  /**
   * Called between `commit` and each commit of rows. `rereads` is true for the first load of a run that reads again
   * all that earlier runs did: a full refresh, or an incremental source whose lasting state has no bookmark.
   */
  async rowsCommitting(rereads: boolean): Promise<void> {
    await this.#tracker?.committing(rereads);
  }

  /** Called after each commit of rows. It never throws: for a note that is missing, a replay holds letters back. */
  async rowsCommitted(): Promise<void> {
    await this.#tracker?.committed().catch(() => {});
  }

  /** Drops those not yet committed, for when their rows will be read again. */
  async discard(): Promise<void> {
    await this.#load?.abort();
    this.#load = undefined;
    this.#writer = undefined;
    this.#waiting = [];
    this.#uncommitted = 0;
    this.#tracker?.restart();
  }

  #envelopeOf(rejection: Rejection): ValueMap {
    const { policy, context } = this;
    const { record } = rejection;
    if (!('inherit' in policy) || typeof record === 'string') {
      const origin = this.#tracker?.originOf(rejection);
      return envelopeOf(
        rejection,
        context,
        origin && { ...origin, masks: maskIdsOf(context.invocation.row) },
      );
    }
    const { origin, parentKey } = policy.inherit(record.batch, record.row);
    return envelopeOf(rejection, { ...context, parentKey }, origin);
  }
}

function tooMany(key: string, limit: number, last: FaucetError, policy: DeadLetterPolicy): FaucetError {
  return new FaucetError(
    'TOO_MANY_REJECTED',
    `more than ${counted(limit, 'row')} rejected, which is dlq.${key}; the last was ${last.message}`,
    {
      // What the letters hide stays out of the log too.
      detail:
        policy.include_original_payload && policy.encryption_key === undefined ? last.detail : undefined,
      hint: last.hint ?? 'faucet dlq inspect shows the reasons.',
    },
  );
}

/** Opens a dlq's sink so that only their owner can read the files that it makes. One that exists keeps its mode. */
async function openPrivately(sink: Sink, type: string, signal: AbortSignal): Promise<Load> {
  const path = sink.uri.startsWith('file://') ? sink.destination?.id : undefined;
  if (path === undefined) return sink.begin(signal);
  if (type === 'parquet') return openInFolder(sink, path, signal);
  // The sink has the better message for a path that cannot be written.
  await mkdir(dirname(path), { recursive: true }).catch(() => {});
  await writeFile(path, '', { flag: 'a', mode: 0o600 }).catch(() => {});
  return sink.begin(signal);
}

/** The sink names each file itself, so a new folder keeps others out until the commit has changed their modes. */
async function openInFolder(sink: Sink, folder: string, signal: AbortSignal): Promise<Load> {
  await mkdir(dirname(folder), { recursive: true }).catch(() => {});
  await mkdir(folder, { mode: 0o700 }).catch(() => {});
  const load = await sink.begin(signal);
  const before = new Set(await readdir(folder));
  return {
    writer: (stream) => load.writer(stream),
    abort: () => load.abort(),
    async commit() {
      const report = await load.commit();
      for (const name of await readdir(folder))
        if (name.endsWith('.parquet') && !before.has(name)) await chmod(join(folder, name), 0o600);
      return report;
    },
  };
}
