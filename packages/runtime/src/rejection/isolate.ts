import { type Batch, FaucetError, RecordBatch, RowError } from '@faucet/core';

const SMALLEST_WINDOW = 16;

/** The batch with its rows numbered from `first`, so that an error can say which one it is about. */
export function withSerials(batch: Batch, first: number): Batch {
  const serials = new Int32Array(batch.rowCount);
  for (let row = 0; row < serials.length; row++) serials[row] = first + row;
  return RecordBatch.withPlaces(batch, { ...batch.places, serials });
}

/** Whether an error is the fault of some row, even if nobody has said which. */
export function isRowFault(thrown: unknown): thrown is FaucetError {
  return (
    thrown instanceof FaucetError &&
    !thrown.retryable &&
    (thrown instanceof RowError || thrown.code === 'VALUE_REJECTED')
  );
}

/** The fault of a row on its way to a step that needs the whole run. A sum that lacked the row would be a wrong number. */
export function failingWholeRun(fault: FaucetError): FaucetError {
  const cure =
    'The dlq cannot take this row, since a query of the whole run would then give a result without it. Mend it, or say what becomes of such rows: with try_cast in the query, on_error on a cast, or a filter.';
  const hint = `${fault.hint ?? ''} ${cure}`.trim();
  return new RowError(fault.code, fault.message, { ...fault, cause: fault.cause, hint });
}

export interface Isolation {
  readonly count: number;
  /** Takes all the rows with serials in this range or, if it throws, none of them. */
  attempt(start: number, end: number): Promise<void>;
  reject(serial: number, error: FaucetError): void;
  canReject(thrown: unknown): thrown is FaucetError;
}

/**
 * Gets every good row through, in order, after an attempt at all of them has failed. A row that an error
 * names is stepped round; otherwise the range is halved. Ranges stay short while bad rows are many.
 */
export async function isolate(
  { count, attempt, reject, canReject }: Isolation,
  firstError: FaucetError,
): Promise<void> {
  /** Rows known to be bad, the nearest last. */
  const bad: { serial: number; error: FaucetError }[] = [];
  let start = 0;
  let window = count;
  /** Some row before this is bad, and no error has named it. */
  let suspectEnd = 0;

  function noteFailure(error: FaucetError, end: number): void {
    const named = error instanceof RowError ? error.serial : undefined;
    const serial =
      named !== undefined && named >= start && named < end ? named : end - start === 1 ? start : undefined;
    suspectEnd = serial === undefined ? end : 0;
    if (serial === undefined) return;
    bad.push({ serial, error });
    window = Math.max(SMALLEST_WINDOW, 2 * (serial - start));
  }

  noteFailure(firstError, count);
  while (start < count) {
    if (bad.at(-1)?.serial === start) {
      reject(start++, bad.pop()!.error);
      continue;
    }
    const size = start < suspectEnd ? Math.ceil((suspectEnd - start) / 2) : window;
    const end = Math.min(start + size, bad.at(-1)?.serial ?? count);
    try {
      await attempt(start, end);
      window = Math.max(window, 2 * (end - start));
      start = end;
    } catch (thrown) {
      if (!canReject(thrown)) throw thrown;
      noteFailure(thrown, end);
    }
  }
}
