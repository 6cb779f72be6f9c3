import type { Batch, Labels, Logger, LogLag, PlannedRow, Recorder, SourceMessage } from '@faucet/core';
import type { PipelineMetrics } from './pipeline-metrics.ts';

const LONG_WAIT_MS = 30_000;
const LAG_INTERVAL_MS = 5000;

type Gauges<Label extends string> = Partial<Record<'errors' | 'seconds' | 'inFlight', Recorder<Label>>>;

/** Wraps each stage of one run to count and time it. */
export class RowMeter {
  /** What the run is waiting for, if anything, and since when. */
  #waiting: { readonly on: string; readonly since: number } | undefined;
  #lagAskedAt = -Infinity;
  readonly #row: Labels<'pipeline' | 'row'>;
  readonly #source: Labels<'pipeline' | 'row' | 'connector'>;
  readonly #sink: Labels<'pipeline' | 'row' | 'connector'>;

  constructor(
    private readonly metrics: PipelineMetrics,
    pipeline: string,
    row: PlannedRow,
  ) {
    this.#row = { pipeline, row: row.id };
    this.#source = { pipeline, row: row.id, connector: row.source.definition.type };
    this.#sink = { pipeline, row: row.id, connector: row.sink.definition.type };
  }

  /** Meanwhile it logs what the run is waiting for, such as a slow query or a lock, whenever that lasts. */
  async run(log: Logger, work: () => Promise<void>): Promise<void> {
    const { runs, runSeconds, inFlight } = this.metrics;
    const errors: Recorder<'pipeline' | 'row'> = (labels, count) => runs({ ...labels, status: 'err' }, count);
    const timer = setInterval(() => {
      const { on, since = Infinity } = this.#waiting ?? {};
      const waited = performance.now() - since;
      if (waited >= LONG_WAIT_MS / 2)
        log.info(`still waiting for ${on} after ${Math.round(waited / 1000)} s`, { row: this.#row.row });
    }, LONG_WAIT_MS).unref();
    await measure(this.#row, { errors, seconds: runSeconds, inFlight }, work).finally(() =>
      clearInterval(timer),
    );
    runs({ pipeline: this.#row.pipeline, row: this.#row.row, status: 'ok' }, 1);
  }

  async *read(messages: AsyncIterable<SourceMessage>): AsyncGenerator<SourceMessage> {
    const { records, pages, errors, pageSeconds, inFlight } = this.metrics.source;
    const iterator = messages[Symbol.asyncIterator]();
    try {
      for (;;) {
        let message: SourceMessage | undefined;
        // A checkpoint is not a page.
        const seconds: typeof pageSeconds = (labels, amount) => {
          if (message === undefined || message.kind === 'rows' || message.kind === 'schema')
            pageSeconds(labels, amount);
        };
        const next = async (): Promise<void> => {
          const { done, value } = await iterator.next();
          if (!done) message = value;
        };
        await this.#waitOn('the source', measure(this.#source, { errors, seconds, inFlight }, next));
        if (message === undefined) return;
        const rowCount =
          message.kind === 'rows'
            ? message.batch.rowCount
            : message.kind === 'encoded'
              ? message.rows.rowsRead
              : 0;
        records(this.#source, rowCount);
        pages(this.#source, Math.sign(rowCount));
        yield message;
      }
    } finally {
      await iterator.return?.();
    }
  }

  async transform(rowsIn: number, work: () => Promise<Batch>): Promise<Batch> {
    const { recordsIn, recordsOut, errors } = this.metrics.transform;
    recordsIn(this.#row, rowsIn);
    const output = await measure(this.#row, { errors }, work);
    recordsOut(this.#row, output.rowCount);
    return output;
  }

  /** For rows that a worker thread transformed. */
  transformed(rowsIn: number, rowsOut: number): void {
    this.metrics.transform.recordsIn(this.#row, rowsIn);
    this.metrics.transform.recordsOut(this.#row, rowsOut);
  }

  finishTransform<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#waitOn('a transform', measure(this.#row, { errors: this.metrics.transform.errors }, work));
  }

  open<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.#waitOn('the sink', measure(this.#sink, { errors: this.metrics.sink.errors }, work));
  }

  async write<Result>(batch: Pick<Batch, 'rowCount'>, work: () => Promise<Result>): Promise<Result> {
    const { records, writes, errors, writeSeconds, inFlight } = this.metrics.sink;
    const result = await this.#waitOn(
      'the sink',
      measure(this.#sink, { errors, seconds: writeSeconds, inFlight }, work),
    );
    records(this.#sink, batch.rowCount);
    writes(this.#sink, 1);
    return result;
  }

  /** For a write into a shared load, which counts once that has committed. */
  wrote(rowCount: number, seconds: number): void {
    const { records, writes, writeSeconds } = this.metrics.sink;
    records(this.#sink, rowCount);
    writes(this.#sink, 1);
    writeSeconds(this.#sink, seconds);
  }

  /** For the time until a shared load has committed. Its faults are counted where they arise. */
  sharedCommit(work: Promise<void>): Promise<void> {
    return this.#waitOn("the sink's commit", work);
  }

  /** Asks beside the run, now and then, and at its end. With no answer the gauges stay as they are. */
  async lag(ask: (signal: AbortSignal) => Promise<LogLag>, isLast: boolean): Promise<void> {
    const { log } = this.metrics;
    if (log === undefined || (!isLast && performance.now() - this.#lagAskedAt < LAG_INTERVAL_MS)) return;
    this.#lagAskedAt = performance.now();
    const asking = ask(AbortSignal.timeout(LAG_INTERVAL_MS)).then(
      (lag) => {
        for (const name of ['behindBytes', 'retainedBytes'] as const)
          if (lag[name] !== undefined) log[name](this.#row, lag[name]);
      },
      () => {},
    );
    if (isLast) await asking;
  }

  deadLettered(count: number): void {
    this.metrics.sink.deadLetters(this.#sink, count);
  }

  async state<Result>(operation: 'get' | 'put', work: () => Promise<Result>): Promise<Result> {
    const { state } = this.metrics;
    const result = await this.#waitOn('the state store', measure(this.#row, { errors: state.errors }, work));
    state[operation](this.#row, 1);
    if (operation === 'put') state.lastSaved(this.#row, Math.floor(Date.now() / 1000));
    return result;
  }

  commit<Result>(work: () => Promise<Result>): Promise<Result> {
    const { errors, flushSeconds } = this.metrics.sink;
    return this.#waitOn("the sink's commit", measure(this.#sink, { errors, seconds: flushSeconds }, work));
  }

  #waitOn<Result>(on: string, work: Promise<Result>): Promise<Result> {
    this.#waiting = { on, since: performance.now() };
    return work.finally(() => {
      this.#waiting = undefined;
    });
  }
}

async function measure<Label extends string, Result>(
  labels: Labels<Label>,
  gauges: Gauges<Label>,
  work: () => Promise<Result>,
): Promise<Result> {
  const startedAt = performance.now();
  gauges.inFlight?.(labels, 1);
  try {
    return await work();
  } catch (thrown) {
    gauges.errors?.(labels, 1);
    throw thrown;
  } finally {
    gauges.inFlight?.(labels, -1);
    gauges.seconds?.(labels, (performance.now() - startedAt) / 1000);
  }
}
