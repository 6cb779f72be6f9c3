import {
  type Batch,
  type Cell,
  defineTransform,
  FaucetError,
  type FieldType,
  findColumn,
  isDated,
  isList,
  mayBeNested,
  Numeral,
  type OptionFault,
  type OptionType,
  ORDERINGS,
  option,
  PATH_SPELLINGS,
  type Path,
  parsePath,
  pathFaults,
  quoted,
  rowError,
  type Transform,
  type TypeKind,
  type Value,
  valueAt,
} from '@faucet/core';
import { influencedBy, keepRows } from './columns/columns.ts';
import { onNamedFields } from './columns/named-fields.ts';
import { type Condition, misorderedAgainst, oneOf, orderedAgainst } from './filter/conditions.ts';
import { rawTextAmong } from './filter/raw-text.ts';
import { scaleFor } from './filter/scales.ts';

const options = option.object('', {
  path: option.string(`The value to test: ${PATH_SPELLINGS}.`).example('status'),
  op: option
    .choice(
      'The test. `exists` means present and not null. A record that lacks the path passes only `ne` and `not_in`.',
      ['eq', 'ne', 'gt', 'gte', 'lt', 'lte', 'in', 'not_in', 'exists'],
    )
    .example('exists'),
  value: option
    .value(
      'What to compare with: a list for `in` and `not_in`, and nothing for `exists`. Text never equals a number, so `cast` a CSV column first.',
    )
    .optional()
    .example('paid'),
  on_mismatch: option
    .choice('For a value that cannot be compared with `value`: fail, or count it as no match.', [
      'error',
      'no_match',
    ])
    .default('error'),
});
type Options = OptionType<typeof options>;

export const filter = defineTransform({
  type: 'filter',
  summary: 'Keep only the records that pass a test.',
  isStateless: true,
  identifiedBy: ['path', 'op', 'value'],
  options,
  check(given): OptionFault[] {
    const message = valueProblem(given);
    return [...pathFaults(given.path), ...(message === undefined ? [] : [{ path: ['value'], message }])];
  },
  create: (given): Transform => new Filter(given, parsePath(given.path)!),
});

function isOrdering(op: Options['op']): op is keyof typeof ORDERINGS {
  return op in ORDERINGS;
}

function valueProblem({ op, value = null }: Options): string | undefined {
  if (op === 'exists') return value === null ? undefined : 'must be left out for `exists`';
  if (op === 'in' || op === 'not_in') return isList(value) ? undefined : `must be a list for \`${op}\``;
  if (!isOrdering(op))
    return value === null ? `is needed for \`${op}\`; to leave out nulls, use \`exists\`` : undefined;
  return typeof value === 'string' || value instanceof Numeral
    ? undefined
    : `must be a number or text for \`${op}\``;
}

const INCOMPARABLE = 'filter cannot compare this value with `value`';
const MISORDERED = 'filter would order this number as text, where "10" comes before "9"';
const AS_NO_MATCH = 'To count such values as no match, set `on_mismatch: no_match`.';

class Filter implements Transform {
  readonly expectedFields: readonly string[];
  readonly slipLoses = 'rows';
  readonly apply: (batch: Batch) => Batch;
  readonly #operands: readonly Value[];

  constructor(
    readonly options: Options,
    readonly path: Path,
  ) {
    const { op, value = null } = options;
    this.expectedFields = [path.field];
    this.apply = onNamedFields([path.field], (batch) => this.#filtered(batch));
    this.#operands = (op === 'in' || op === 'not_in') && isList(value) ? value : [value];
  }

  #filtered(batch: Batch): Batch {
    const column = findColumn(batch, this.path.field);
    const isNegated = this.options.op === 'ne' || this.options.op === 'not_in';
    if (column === undefined) return isNegated ? batch : keepRows(batch, []);

    const kind = this.#checkedKind(batch, column.field.type);
    const condition = this.#conditionFor(kind);
    const rows: number[] = [];
    const isMisordered = this.#misorderTest(kind);
    const { op } = this.options;
    const isEquality = kind === 'text' && op !== 'exists' && !isOrdering(op);
    const isAmong = isEquality ? rawTextAmong(column.cells, this.#operands) : undefined;
    for (let row = 0; row < batch.rowCount; row++) {
      const isEqual = isAmong?.(row);
      if (isEqual !== undefined) {
        if (isEqual !== isNegated) rows.push(row);
        continue;
      }
      const cell = valueAt(column.cells.at(row), this.path.keys);
      const matches = condition(cell);
      if (matches === undefined && this.options.on_mismatch === 'error')
        this.#failRow(batch, row, cell, INCOMPARABLE, `${this.#cure(kind)} ${AS_NO_MATCH}`);
      if (isMisordered?.(cell, matches)) this.#failRow(batch, row, cell, MISORDERED, this.#cure(kind));
      if ((matches === true) !== isNegated) rows.push(row);
    }
    return influencedBy(keepRows(batch, rows), column.field.origins, 'filter');
  }

  #conditionFor(kind: TypeKind): Condition {
    const { op } = this.options;
    if (op === 'exists') return (cell) => cell !== undefined && cell !== null;
    return isOrdering(op) ? orderedAgainst(this.#operands[0]!, op, kind) : oneOf(this.#operands, kind);
  }

  /** The kind of the values at the path, once it is clear that the test makes sense for them. */
  #checkedKind(batch: Batch, type: FieldType): TypeKind {
    const { op, path, on_mismatch } = this.options;
    const isNested = this.path.keys.length > 0;
    if (isNested && (!mayBeNested(type) || type.kind === 'array')) {
      const problem = `filter cannot find keys inside ${quoted(this.path.field)}, whose type is ${type.kind}`;
      const hint =
        'A path goes through objects only. Put `explode` before it for an array, or `json_parse` for text.';
      throw new FaucetError('TRANSFORM_FAILED', problem, { hint });
    }
    const kind = isNested ? 'any' : type.kind;
    const operands = this.#operands.filter((operand) => operand !== null);
    const unfit = operands.filter((operand) => scaleFor(kind, operand, isOrdering(op)) === undefined);
    const isHopeless = unfit.length === operands.length;
    // Rows are judged one by one, so that the outcome is the same however they are batched.
    if (batch.rowCount === 0 && unfit.length > 0 && (isHopeless || on_mismatch === 'error')) {
      const problem = `filter cannot compare ${isHopeless ? '' : 'some of '}\`value\` with ${quoted(path)}, whose type is ${kind}`;
      throw new FaucetError('TRANSFORM_FAILED', problem, { hint: this.#cure(kind) });
    }
    return kind;
  }

  #misorderTest(kind: TypeKind): ReturnType<typeof misorderedAgainst> {
    const { op, value } = this.options;
    const mayBeText = kind === 'text' || kind === 'any' || kind === 'json';
    return mayBeText && isOrdering(op) ? misorderedAgainst(value, op) : undefined;
  }

  #failRow({ places }: Batch, row: number, value: Cell, problem: string, hint: string): never {
    throw rowError('TRANSFORM_FAILED', { places, row, column: this.path.field, problem, value, hint });
  }

  #cure(kind: TypeKind): string {
    if (isDated(kind)) return 'Write `value` like 2024-01-31 or 2024-01-31T09:30:00Z.';
    if (kind === 'time') return 'Write `value` like "09:30:00".';
    const { op, value } = this.options;
    if (typeof value === 'string' && Numeral.parse(value) !== undefined)
      return '`value` is text. To compare numbers, `cast` the field to a number before the filter.';
    const quoting = kind === 'text' && !isOrdering(op) ? ', or put `value` in quotes' : '';
    return `Add a \`cast\` step for the field before the filter${quoting}.`;
  }
}
