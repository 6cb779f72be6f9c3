import { type Batch, type BatchCheck, counted, grouped, KeySet, type Path, valueKey } from '@faucet/core';
import { outside, pathsOf, readerOf } from './check.ts';

export type MeasuredCheck = Exclude<BatchCheck, { type: 'unique' }>;

/** A figure over some rows, held against a check's bounds. */
export interface Measure {
  add(batch: Batch): void;
  /** What is wrong. While more rows may come, only what they could not put right. */
  problem(isComplete: boolean): string | undefined;
}

export function measureOf(check: MeasuredCheck): Measure {
  if (check.type === 'row_count') return rowCount(check);
  const [path] = pathsOf(check);
  return check.type === 'null_rate' ? nullRate(path!, check.max) : distinctCount(path!, check);
}

interface Range {
  readonly min?: number;
  readonly max?: number;
}

function countProblem(count: number, noun: string, range: Range, isComplete: boolean): string | undefined {
  const excess = outside(count, isComplete ? range : { max: range.max });
  return excess && `${counted(count, noun)}${isComplete ? '' : ' so far'}, ${excess}`;
}

function rowCount(range: Range): Measure {
  let rows = 0;
  return {
    add(batch): void {
      rows += batch.rowCount;
    },
    problem: (isComplete) => countProblem(rows, 'row', range, isComplete),
  };
}

function nullRate(path: Path, max: number): Measure {
  let rows = 0;
  let nulls = 0;
  return {
    add(batch): void {
      const read = readerOf(batch, path);
      for (let row = 0; row < batch.rowCount; row++) if ((read(row) ?? null) === null) nulls++;
      rows += batch.rowCount;
    },
    problem: (isComplete) =>
      isComplete && nulls / rows > max
        ? `null or missing in ${grouped(nulls)} of ${counted(rows, 'row')}, over the max of ${max}`
        : undefined,
  };
}

function distinctCount(path: Path, range: Range): Measure {
  const seen = new KeySet();
  // Past this, no further value can change the verdict.
  const enough = range.max === undefined ? range.min! : range.max + 1;
  return {
    add(batch): void {
      const read = readerOf(batch, path);
      for (let row = 0; row < batch.rowCount && seen.size < enough; row++) {
        const value = read(row) ?? null;
        if (value !== null) seen.add(valueKey(value));
      }
    },
    problem: (isComplete) =>
      seen.size > (range.max ?? Infinity)
        ? `more than the max of ${counted(range.max!, 'distinct value')}`
        : countProblem(seen.size, 'distinct value', range, isComplete),
  };
}
