import {
  type Batch,
  type CommitReport,
  type Load,
  RawCells,
  type StoredField,
  type Stream,
  type StreamWriter,
  sliceRows,
} from '@faucet/core';
import { MOST_SHARED, type SharedLoads, type Sharer } from '../children/shared-loads.ts';
import type { ActiveRun } from './active-run.ts';
import type { Committer } from './committer.ts';
import type { Lane } from './lane.ts';
import { rowsInWrite } from './lane-writer.ts';

interface Write {
  readonly batch: Batch;
  readonly stored: readonly StoredField[];
  readonly seconds: number;
}

/** The input that the batch keeps from being freed. */
function bytesHeldBy({ columns }: Batch): number {
  return columns.reduce(
    (most, { cells }) => Math.max(most, cells instanceof RawCells ? cells.chunk.bytes.length : 0),
    0,
  );
}

/** Stands before the committer for one attempt of a child, and holds its rows for a shared load while they are few. */
export class SharingChild implements Sharer {
  rows = 0;
  bytes = 0;
  /** With the pages that they were read in. Unset once the child has a load of its own. */
  #held: [Batch, object][] | undefined = [];
  readonly #writes: Write[] = [];
  #valuesAdjusted = 0;

  private constructor(
    private readonly run: ActiveRun,
    private readonly committer: Committer,
    private readonly lane: Lane,
    private readonly loads: SharedLoads,
  ) {}

  static of(run: ActiveRun, committer: Committer): SharingChild | undefined {
    const { sharedLoads, invocation } = run;
    const { keeper, lanes } = committer;
    if (sharedLoads === undefined || lanes.length !== 1 || lanes[0]!.chain.holdsMuch) return undefined;
    // A load commits one state at most, and what its sink logs is cleared only of the first child's values.
    if (keeper !== undefined || invocation.parentPrivacy?.takesValues) return undefined;
    return new SharingChild(run, committer, lanes[0]!, sharedLoads);
  }

  get stream(): Stream {
    return this.lane.stream;
  }

  async write(lane: Lane, batch: Batch, page: object): Promise<void> {
    if (this.#held === undefined) return this.committer.write(lane, batch, page);
    this.#held.push([batch, page]);
    this.rows += batch.rowCount;
    if (this.rows < MOST_SHARED.rows) this.bytes += bytesHeldBy(batch);
    if (this.rows >= MOST_SHARED.rows || this.bytes >= MOST_SHARED.bytes) await this.goAlone();
  }

  /** Gives it a load of its own, after those of the siblings that came before it. */
  async goAlone(): Promise<void> {
    if (this.#held === undefined) return;
    await this.run.meter.sharedCommit(this.loads.flush());
    await this.#writeHeld();
  }

  finish(): Promise<void> {
    if (this.#held === undefined || this.lane.chain.unmatchedField()) return this.committer.finish();
    return this.run.meter.sharedCommit(this.loads.commit(this));
  }

  begin(): Promise<Load> {
    const { invocation, settings } = this.run;
    const options = { failsOnBadRow: true, resilience: invocation.row.resilience };
    return invocation.sink.begin(settings.signal, options);
  }

  async writeShared(writer: StreamWriter): Promise<void> {
    const { sink } = this.run.invocation;
    const adjustedBefore = writer.valuesAdjusted ?? 0;
    const send = async (batch: Batch): Promise<void> => {
      const startedAt = performance.now();
      const stored = await writer.write(batch);
      this.#writes.push({ batch, stored, seconds: (performance.now() - startedAt) / 1000 });
    };
    for (const batch of this.rows > 0 ? this.#held!.map(([each]) => each) : [this.lane.declared]) {
      // A sibling's rows may have set a file's columns, where this child's own would have.
      if (writer.unknownFields?.(batch.columns.map(({ field }) => field.name)).length)
        throw new Error('the load lacks a column');
      if (batch.rowCount === 0) await send(batch);
      const step = rowsInWrite(batch, sink);
      for (let start = 0; start < batch.rowCount; start += step)
        await send(sliceRows(batch, start, start + step));
    }
    this.#valuesAdjusted = (writer.valuesAdjusted ?? 0) - adjustedBefore;
  }

  committed({ created }: CommitReport): void {
    const { run } = this;
    for (const { batch, stored, seconds } of this.#writes) {
      if (batch.rowCount > 0) run.meter.wrote(batch.rowCount, seconds);
      run.counts.written += batch.rowCount;
      run.listener.written(batch, stored);
    }
    for (const warning of this.lane.chain.missedFields()) run.warn(warning);
    this.committer.committed({ created, valuesAdjusted: this.#valuesAdjusted }, true);
  }

  async commitAlone(): Promise<void> {
    try {
      await this.#writeHeld();
      await this.committer.finish();
    } catch (thrown) {
      // Before the next sibling begins its load.
      await this.committer.abort();
      throw thrown;
    }
  }

  async #writeHeld(): Promise<void> {
    const held = this.#held!;
    this.#held = undefined;
    for (const [batch, page] of held) await this.committer.write(this.lane, batch, page);
  }
}
