import { type Batch, Operation, type RowCounts, type TargetTable } from '@faucet/core';
import { splitChanges, withOperation } from '../mirror/changes.ts';
import type { MirrorTable } from '../mirror/tables.ts';
import { QualityGate } from '../quality/gate.ts';
import type { DeadLetters } from '../rejection/dead-letters.ts';
import type { LoadedTable } from '../state/state-format.ts';
import { ActiveRun } from './active-run.ts';
import { Lane } from './lane.ts';

/** The lane of one table of a mirror. It has a run of its own, with its counts and its lineage. */
export class TableLane extends Lane {
  table!: MirrorTable;
  /** What the target holds, with the open load. Unset until the table has been copied under today's config. */
  loaded: LoadedTable | undefined;
  /** The counts when the copy under way began. */
  copyFrom: RowCounts | undefined;
  #countsAtCommit: RowCounts = { ...this.run.counts };

  static async of(
    table: MirrorTable,
    mirror: ActiveRun,
    deadLetters: DeadLetters | undefined,
  ): Promise<TableLane> {
    const { stream, invocation, chain } = table;
    const { pipeline, settings, meter } = mirror;
    const run = new ActiveRun(pipeline, { invocation }, settings, meter, mirror);
    mirror.tables.set(stream.id, run);
    run.inputs.push(...chain.inputs);
    const letters = deadLetters?.ofTable(stream.id, run.counts);
    const { quality, id } = invocation.row;
    const gate = quality && (await QualityGate.create(quality, letters, settings.context.log, id));
    const lane = new TableLane(stream, gate, chain, run, letters);
    lane.become(table);
    return lane;
  }

  /** Takes the table as the catalog has it now. Its chain is new, so a mask whose column was renamed shows as unmatched. */
  become(table: MirrorTable): void {
    if (table.chain !== this.chain) void this.chain.close();
    Object.assign(this, { table, stream: table.stream, chain: table.chain, declared: table.declared });
    const { listener, counts } = this.run;
    listener.read(table.key.declared);
    listener.transformed(table.declared);
    if (counts.written === 0) listener.written(table.declared, table.declared.columns);
  }

  override get target(): TargetTable {
    const { invocation, settings } = this.run;
    const mustExist = this.loaded?.has_rows && !invocation.sink.isDrained;
    return { ...this.table.target, mustExist, mustHaveRows: mustExist && settings.followUntil !== undefined };
  }

  /** Something between the source and the target reads its rows, or may turn one away. */
  get needsWholeRows(): boolean {
    return (
      this.run.invocation.row.transforms.length > 0 ||
      this.quality !== undefined ||
      this.deadLetters !== undefined
    );
  }

  /** A row's old version is deleted before its new one is judged, so the table ends as a fresh copy would. */
  override async pass(input: Batch, page: object): Promise<[Batch, object][]> {
    if (input.operations === undefined || !this.needsWholeRows) return super.pass(input, page);
    const { key } = this.table;
    const { replaced, rows, deleted } = splitChanges(input, key.sourceNames);
    this.run.counts.transformDelta -= input.rowCount - rows.rowCount - deleted.rowCount;
    const deletes = async (batch: Batch, makesWay: boolean): Promise<[Batch, object][]> =>
      batch.rowCount === 0
        ? []
        : [[{ ...withOperation(await key.of(batch), Operation.delete), makesWay }, page]];
    const passed = rows.rowCount === 0 ? [] : await super.pass(rows, page);
    return [
      ...(await deletes(replaced, true)),
      ...passed.map(([batch, ofPage]): [Batch, object] => [withOperation(batch, Operation.insert), ofPage]),
      ...(await deletes(deleted, false)),
    ];
  }

  override committed(): void {
    const { run } = this;
    const report = this.writer?.writer.report;
    run.created ||= report?.created;
    run.copied ||= this.copyFrom !== undefined;
    run.valuesAdjusted += report?.valuesAdjusted ?? 0;
    run.rowsCollapsed += report?.rowsCollapsed ?? 0;
    if (run.counts.read !== this.#countsAtCommit.read) {
      run.counts.committed = run.counts.written;
      this.#countsAtCommit = { ...run.counts };
    }
    if (this.loaded && this.writer?.hasRows) this.loaded = { ...this.loaded, has_rows: true };
    // Only the events of a run that goes on need to know before its end.
    if (this.writer && run.settings.followUntil) run.listener.committed();
    super.committed();
  }

  /** Before another attempt reads the same rows again. */
  rewind(): void {
    Object.assign(this.run.counts, this.#countsAtCommit);
    this.copyFrom = undefined;
  }
}
