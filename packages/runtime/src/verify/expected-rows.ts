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
import { failingWholeRun, isolate, isRowFault, withSerials } from '../rejection/isolate.ts';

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

/** Enough to change every part of a time, from the year to the millisecond. */
const CLOCK_SHIFT_MS = 400 * 86_400_000 + 46_861_001;
const GIVE_CLOCK = 'Give verify the time of the run, with --clock.';

/** A source's messages through a row's transforms and checks. It writes no dead letter. */
export async function* expectedRows(
  messages: AsyncIterable<SourceMessage>,
  { row, atAnotherTime }: Recipe,
  seen: Observations,
  { context }: Access,
): AsyncGenerator<ExpectedRows> {
  const chain = await Chain.create(row, context);
  const other = atAnotherTime ?? (chain.isVolatile ? row : undefined);
  const otherChain =
    other && (await Chain.create(other, { ...context, now: new Date(Date.now() - CLOCK_SHIFT_MS) }));
  const hint = chain.isVolatile
    ? 'In the query, write ${now.*} in place of now(), and use --clock.'
    : GIVE_CLOCK;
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
      if (otherChain) noteClocked(output, await otherChain.apply(rows), seen.clocked, hint);
      return output;
    };
    try {
      // The rows of a whole run come in no fixed order, so those of two chains cannot be paired.
      if (chain.isVolatile && chain.needsWholeRun)
        throw new FaucetError('NOT_SUPPORTED', 'a query of the whole run depends on the clock or on chance', {
          hint,
        });
      const feedsWholeRun = chain.needsWholeRun;
      const { unreadable } = seen;
      for await (const message of messages) {
        if (message.kind === 'rows') yield { batch: message.batch, rest, feedsWholeRun };
        else if (message.kind === 'schema') yield { batch: emptyBatch(message.fields), rest, feedsWholeRun };
      }
      if (feedsWholeRun && seen.unreadable > unreadable)
        throw new FaucetError('BAD_INPUT', 'a query of the whole run needs rows that cannot be read', {
          hint: 'faucet run --dry-run names the first.',
        });
      yield* chain.finish();
    } finally {
      await chain.close();
      await otherChain?.close();
    }
  }

  for await (const { batch: given, rest, feedsWholeRun } of inputs()) {
    const input = row.deadLetters === undefined ? given : withSerials(given, 0);
    const pieces: Batch[] = [];
    const attempt = async (start: number, end: number): Promise<void> => {
      pieces.push(await rest(sliceRows(input, start, end)));
    };
    await attempt(0, input.rowCount).catch((thrown: unknown) => {
      if (row.deadLetters === undefined || input.rowCount === 0 || !isRowFault(thrown)) throw thrown;
      if (feedsWholeRun) throw failingWholeRun(thrown);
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

function noteClocked(now: Batch, other: Batch, clocked: Set<string>, hint: string): void {
  if (now.rowCount !== other.rowCount)
    throw new FaucetError('NOT_SUPPORTED', 'which rows it loads depends on the clock', { hint });
  for (const { field, cells } of now.columns) {
    const twin = findColumn(other, field.name)?.cells;
    if (clocked.has(field.name) || twin === cells) continue;
    if (cells.values().some((value, row) => !valuesEqual(value, twin?.at(row)))) clocked.add(field.name);
  }
}
