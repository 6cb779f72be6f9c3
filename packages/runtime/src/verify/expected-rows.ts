import {
  type Batch,
  emptyBatch,
  FaucetError,
  findColumn,
  type PlannedRow,
  type SourceMessage,
  sliceRows,
  takeRows,
  valuesEqual,
} from '@faucet/core';
import { Chain, type KeptRows } from '../plan/chain.ts';
import type { Access } from '../plan/settings.ts';
import { QualityGate } from '../quality/gate.ts';
import type { LaneLetters } from '../rejection/dead-letters.ts';
import { isolate, isRowFault, withSerials } from '../rejection/isolate.ts';

/** Rows as the sink would get them, or else as a check turned them away. */
export interface ExpectedRows {
  readonly batch: Batch;
  readonly isRejected: boolean;
}

export interface Recipe {
  readonly row: PlannedRow;
  /** The same row under another clock, if that changes its transforms. */
  readonly atAnotherTime?: PlannedRow;
}

export interface Observations {
  /** The rows that the source's parser or a transform turned away. */
  unreadable: number;
  /** The fields whose values depend on the clock. */
  readonly clocked: Set<string>;
}

/** A source's messages through a row's transforms and checks. It writes no dead letter. */
export async function* expectedRows(
  messages: AsyncIterable<SourceMessage>,
  { row, atAnotherTime }: Recipe,
  seen: Observations,
  { context }: Access,
): AsyncGenerator<ExpectedRows> {
  const chain = await Chain.create(row, context);
  const otherChain = atAnotherTime && (await Chain.create(atAnotherTime, context));
  const rejected = new Map<Batch, number[]>();
  const add = ({ record }: { record: { batch: Batch; row: number } }): void => {
    if (!rejected.has(record.batch)) rejected.set(record.batch, []);
    rejected.get(record.batch)!.push(record.row);
  };
  const letters = { add } as unknown as LaneLetters;
  const quiet = { ...context.log, warn: (): void => {}, info: (): void => {}, debug: (): void => {} };
  const gate = row.quality && (await QualityGate.create(row.quality, letters, quiet, row.id));

  async function* inputs(): AsyncGenerator<KeptRows> {
    const rest = async (rows: Batch): Promise<Batch> => {
      const output = await chain.apply(rows);
      if (otherChain) noteClocked(output, await otherChain.apply(rows), seen.clocked);
      return output;
    };
    try {
      for await (const message of messages) {
        if (message.kind === 'rows') yield { batch: message.batch, rest };
        else if (message.kind === 'schema') yield { batch: emptyBatch(message.fields), rest };
      }
      yield* chain.finish();
    } finally {
      await chain.close();
      await otherChain?.close();
    }
  }

  for await (const { batch: given, rest } of inputs()) {
    const input = row.deadLetters === undefined ? given : withSerials(given, 0);
    const pieces: Batch[] = [];
    const attempt = async (start: number, end: number): Promise<void> => {
      pieces.push(await rest(sliceRows(input, start, end)));
    };
    await attempt(0, input.rowCount).catch((thrown: unknown) => {
      if (row.deadLetters === undefined || input.rowCount === 0 || !isRowFault(thrown)) throw thrown;
      const reject = (): void => void seen.unreadable++;
      return isolate({ count: input.rowCount, attempt, reject, canReject: isRowFault }, thrown);
    });
    const undeclared = input.rowCount > 0 && chain.undeclaredMask();
    if (undeclared) throw undeclared;
    const passed = gate?.screen(pieces, given) ?? pieces;
    for (const batch of input.rowCount === 0 ? pieces : passed) yield { batch, isRejected: false };
    for (const [batch, rows] of rejected) yield { batch: takeRows(batch, rows), isRejected: true };
    rejected.clear();
  }
  // A mask that matched nothing would have failed the run, and its field may be here in the clear.
  const unmatched = chain.unmatchedField();
  if (unmatched) throw unmatched;
}

function noteClocked(now: Batch, other: Batch, clocked: Set<string>): void {
  if (now.rowCount !== other.rowCount)
    throw new FaucetError('NOT_SUPPORTED', 'which rows it loads depends on the clock', {
      hint: 'Give verify the time of the run, with --clock.',
    });
  for (const { field, cells } of now.columns) {
    const twin = findColumn(other, field.name)?.cells;
    if (clocked.has(field.name) || twin === cells) continue;
    if (cells.values().some((value, row) => !valuesEqual(value, twin?.at(row)))) clocked.add(field.name);
  }
}
