import {
  ANY,
  type Batch,
  type Cell,
  computedFrom,
  DecodedCells,
  type FieldType,
  findColumn,
  isNumeric,
  type Logger,
  type MemoryBudget,
  MemoryLimitError,
  mayBeNested,
  quoted,
  type Transform,
  type TypeKind,
  type Value,
} from '@faucet/core';
import { batchBudget } from './budget.ts';
import { putColumn } from './columns.ts';
import { writeInto } from './into.ts';
import { onNamedFields } from './named-fields.ts';
import { warnOnce } from './warn-once.ts';

/** Turns text into nested values, or those into text. */
export interface Reshaping {
  readonly type: string;
  readonly takes: 'text' | 'array' | 'object or array';
  readonly resultType: FieldType;
  /** Undefined leaves the value alone. */
  convert(value: Value, batch: Batch, row: number, column: string): Cell;
}

/** A transform that reshapes each of these fields where it stands, or else the only one into another. */
export function reshaper(
  reshaping: Reshaping,
  fields: readonly string[],
  into: string | undefined,
  log: Logger,
): Transform {
  const warn = warnOnce(log);
  const names = [...new Set(fields)];
  const { type: step, takes, resultType } = reshaping;

  function reshape(batch: Batch, name: string, budget: MemoryBudget): Batch {
    const source = findColumn(batch, name);
    if (source === undefined) return batch;
    const { type, origins } = source.field;
    if (!(takes === 'text' ? mayBeText(type.kind) : mayBeNested(type))) {
      const problem = `${step} finds no ${takes} in ${quoted(name)}, whose type is ${type.kind}`;
      warn(problem, 'It leaves the field as it is.');
      return batch;
    }
    const isInPlace = into === undefined || into === name;
    const results = source.cells.values().map((cell, row): Cell => {
      const result = cell === undefined ? undefined : reshaping.convert(cell, batch, row, name);
      if (result === undefined) return isInPlace ? cell : undefined;
      // Text that is made of values is counted by its own length.
      const text = typeof cell === 'string' ? cell : result;
      budget.spendOnParsed(result, typeof text === 'string' ? text.length : 0);
      return result;
    });
    const mayKeepSome = isInPlace && (type.kind === 'json' || type.kind === 'any');
    const field = {
      name: into ?? name,
      type: mayKeepSome ? ANY : resultType,
      origins: computedFrom(origins),
    };
    return (isInPlace ? putColumn : writeInto)(batch, { field, cells: new DecodedCells(results) });
  }

  function apply(batch: Batch): Batch {
    const budget = batchBudget(batch, `the values that ${step} makes`);
    try {
      return names.reduce((reshaped, name) => reshape(reshaped, name, budget), batch);
    } catch (thrown) {
      throw thrown instanceof MemoryLimitError ? budget.exceeded() : thrown;
    }
  }

  return {
    expectedFields: names,
    apply: onNamedFields([...names, ...(into === undefined ? [] : [into])], apply),
  };
}

function mayBeText(kind: TypeKind): boolean {
  return !isNumeric(kind) && kind !== 'boolean' && kind !== 'array';
}
