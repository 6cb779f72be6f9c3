import {
  abortable,
  type Batch,
  emptyBatch,
  type FaucetError,
  type Stream,
  sliceRows,
  type TargetTable,
} from '@faucet/core';
import { Chain, type KeptRows } from '../plan/chain.ts';
import { MetadataStamp } from '../plan/metadata.ts';
import { QualityGate } from '../quality/gate.ts';
import type { LaneLetters } from '../rejection/dead-letters.ts';
import { failingWholeRun, isolate, isRowFault, withSerials } from '../rejection/isolate.ts';
import type { ActiveRun } from './active-run.ts';
import type { LaneWriter } from './lane-writer.ts';

/** How much may wait in memory for a field to turn up, before a sink that cannot take writes back. */
const MOST_ROWS_HELD = 10_000;
const MOST_BATCHES_HELD = 100;

type Steps = Omit<KeptRows, 'batch'>;

/** One stream's transforms, checks and writer, through all the attempts of a run. */
export class Lane {
  /** Set while the open load has this stream. */
  writer: LaneWriter | undefined;
  /** The fields after the transforms, for a sink that gets no row. */
  declared: Batch = emptyBatch([]);
  /** Batches that wait until each field that a step needs has come, with their pages. */
  #held: [Batch, object][] = [];
  #hasCommittedRows = false;
  readonly #metadata: MetadataStamp;

  protected constructor(
    public stream: Stream,
    readonly quality: QualityGate | undefined,
    public chain: Chain,
    readonly run: ActiveRun,
    readonly deadLetters: LaneLetters | undefined,
  ) {
    this.#metadata = new MetadataStamp(run.invocation.row, run.invocation.source, run.id);
  }

  static async create(stream: Stream, run: ActiveRun, deadLetters: LaneLetters | undefined): Promise<Lane> {
    const { row } = run.invocation;
    const { context, signal } = run.settings;
    const quality = row.quality && (await QualityGate.create(row.quality, deadLetters, context.log, row.id));
    return new Lane(stream, quality, await Chain.create(row, context, { signal }), run, deadLetters);
  }

  /** In a mirror: the table that takes it. */
  get target(): TargetTable | undefined {
    return undefined;
  }

  get hasRows(): boolean {
    return this.#hasCommittedRows || Boolean(this.writer?.hasRows);
  }

  committed(): void {
    this.#hasCommittedRows = this.hasRows;
    this.writer = undefined;
    this.quality?.committed();
  }

  rolledBack(): void {
    this.writer = undefined;
    this.#held = [];
    this.chain.rewind();
  }

  /** Transforms and checks one batch. Gives the batches that may be written now, each with the page that it was read in. */
  pass(input: Batch, page: object): Promise<[Batch, object][]> {
    const { chain } = this;
    return this.#pass(input, page, { rest: (rows) => chain.apply(rows), feedsWholeRun: chain.needsWholeRun });
  }

  /** After the stream's last row: what the steps that need all of them give, as `pass` gives it. */
  async *finish(): AsyncGenerator<[Batch, object][]> {
    const { settings, counts, meter } = this.run;
    const kept = this.chain.finish();
    for (;;) {
      const next = await meter.finishTransform(() => abortable(kept.next(), settings.signal));
      if (next.done) return;
      counts.transformDelta += next.value.batch.rowCount;
      yield await this.#pass(next.value.batch, {}, next.value, true);
    }
  }

  async #pass(input: Batch, page: object, steps: Steps, wasKept = false): Promise<[Batch, object][]> {
    const { invocation, counts, listener } = this.run;
    const readAtMs = Date.now();
    const batches = await this.#transform(input, page, steps, wasKept);
    if (input.rowCount === 0) {
      this.declared = this.#metadata.apply(batches[0]!);
      if (counts.written === 0) listener.written(this.declared, this.declared.columns);
    }
    const undeclared = input.rowCount > 0 && this.chain.undeclaredMask();
    if (undeclared) throw undeclared;
    for (const batch of this.quality?.screen(batches, page) ?? batches)
      if (batch.rowCount > 0) this.#held.push([this.#metadata.apply(batch, readAtMs), page]);
    // A sink that cannot take writes back gets none while a field may be misspelt.
    const unmatched = !invocation.sink.canRollBack && this.chain.unmatchedField();
    if (!unmatched) return this.#held.splice(0);
    const rowCount = this.#held.reduce((sum, [batch]) => sum + batch.rowCount, 0);
    if (rowCount >= MOST_ROWS_HELD || this.#held.length >= MOST_BATCHES_HELD) throw unmatched;
    return [];
  }

  /** More than one batch comes out when a row between them was rejected. */
  async #transform(given: Batch, page: object, steps: Steps, wasKept: boolean): Promise<Batch[]> {
    const { settings, counts, listener, meter } = this.run;
    const { deadLetters } = this;
    const input = deadLetters === undefined ? given : withSerials(given, 0);
    const outputs: Batch[] = [];
    const attempt = async (start: number, end: number): Promise<void> => {
      const rows = sliceRows(input, start, end);
      const output = await meter.transform(wasKept ? 0 : rows.rowCount, () =>
        abortable(steps.rest(rows), settings.signal),
      );
      counts.transformDelta += output.rowCount - rows.rowCount;
      listener.transformed(output);
      outputs.push(output);
    };
    await attempt(0, input.rowCount).catch((thrown: unknown) => {
      if (deadLetters === undefined || input.rowCount === 0 || !isRowFault(thrown)) throw thrown;
      if (steps.feedsWholeRun) throw failingWholeRun(thrown);
      const reject = (row: number, error: FaucetError): void =>
        deadLetters.add(
          { stage: 'transform', reason: 'partial', error, record: { batch: input, row } },
          page,
        );
      return isolate({ count: input.rowCount, attempt, reject, canReject: isRowFault }, thrown);
    });
    return outputs;
  }
}
