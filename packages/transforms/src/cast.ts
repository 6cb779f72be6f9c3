import {
  ANY,
  type Batch,
  type Column,
  computedFrom,
  defineTransform,
  isList,
  isMap,
  type OptionFault,
  option,
  rowError,
  type Transform,
  type TypeKind,
  type Value,
} from '@faucet/core';
import { CAST_TYPES, type Conversion, conversionTo, type Target } from './cast/conversions.ts';
import { asRawNumbers } from './cast/raw-numbers.ts';
import { DIRECTIVE_NAMES, EPOCH_FORMATS, timeFormat } from './cast/time-format.ts';
import { changeColumns, mapValues } from './columns/columns.ts';
import { onNamedFields } from './columns/named-fields.ts';

const ON_ERROR = ['error', 'null', 'skip'] as const;

interface Rule {
  readonly target: Target;
  readonly conversion: Conversion;
  readonly onError: (typeof ON_ERROR)[number];
}

const castType = option.choice('The type to convert to.', CAST_TYPES).example('date');

const spelledTarget = option.object('A type, and how the text spells it.', {
  type: castType,
  format: option
    .string(
      `For \`date\` and \`timestamp\`: the spelling, built from ${DIRECTIVE_NAMES}. Without %z, a timestamp has no zone. For a count since 1970, write ${EPOCH_FORMATS}.`,
    )
    .optional()
    .example('%d/%m/%Y'),
  decimal_separator: option
    .choice(
      'For `int`, `float` and `decimal`: the decimal mark. With it set, the other mark, a space or an apostrophe may group thousands.',
      ['.', ','],
    )
    .optional()
    .example(','),
});

export const cast = defineTransform({
  type: 'cast',
  summary: 'Convert fields to numbers, booleans, text, dates or timestamps.',
  isStateless: true,
  keepsApart: (from, to) =>
    from.kind === 'integer'
      ? ['integer', 'decimal', 'text'].includes(to.kind)
      : from.kind === 'text' && to.kind === 'text',
  options: option.object('', {
    fields: option
      .map(
        'Each field with its type. Null stays null, and empty text becomes null for every type but `string`.',
        option.either('', castType, spelledTarget),
      )
      .example({ quantity: 'int', ordered_on: { type: 'date', format: '%d/%m/%Y' } }),
    on_error: option
      .choice('For a value that cannot be converted: fail the run, write null, or keep the value.', ON_ERROR)
      .default('error'),
  }),
  check: ({ fields }): OptionFault[] =>
    [...fields].flatMap(([name, target]) => (typeof target === 'string' ? [] : targetFaults(name, target))),
  create({ fields, on_error: onError }): Transform {
    const rules = new Map<string, Rule>();
    for (const [name, given] of fields) {
      const target = typeof given === 'string' ? { type: given } : given;
      rules.set(name, { target, conversion: conversionTo(target), onError });
    }
    return {
      expectedFields: [...rules.keys()],
      apply: onNamedFields(
        rules.keys(),
        (batch: Batch): Batch =>
          changeColumns(batch, rules, (column) => castColumn(batch, column, rules.get(column.field.name)!)),
      ),
    };
  },
});

function targetFaults(name: string, { type, format, decimal_separator: separator }: Target): OptionFault[] {
  const faults: OptionFault[] = [];
  if (separator !== undefined && type !== 'int' && type !== 'float' && type !== 'decimal') {
    faults.push({
      path: ['fields', name, 'decimal_separator'],
      message: 'is only for int, float and decimal',
    });
  }
  if (format === undefined) return faults;
  const path = ['fields', name, 'format'];
  if (type !== 'date' && type !== 'timestamp') {
    return [...faults, { path, message: 'is only for date and timestamp' }];
  }
  const message = timeFormat(format).problem();
  const hint = `A format looks like "%d/%m/%Y %H:%M", and is built from ${DIRECTIVE_NAMES}. Or it is ${EPOCH_FORMATS}.`;
  return message === undefined ? faults : [...faults, { path, message, hint }];
}

function castColumn(batch: Batch, { field, cells }: Column, { target, conversion, onError }: Rule): Column {
  const castValue = (value: NonNullable<Value>, row: number): Value => {
    const converted = convert(value, field.type.kind, conversion);
    if (converted !== undefined) return converted;
    if (onError !== 'error') return onError === 'null' ? null : value;
    const cure =
      isList(value) || isMap(value) ? 'Use `flatten` or `explode` to reach a single value.' : conversion.hint;
    throw rowError('TRANSFORM_FAILED', {
      places: batch.places,
      row,
      column: field.name,
      problem: `cannot cast the value to ${target.type}`,
      value,
      hint: `${cure} To go on past such values, set \`on_error\` to \`null\` or \`skip\`.`,
    });
  };
  const raw = conversion.keeps && asRawNumbers(cells, conversion.keeps === 'decimals');
  const cast = raw ?? mapValues(cells, batch.rowCount, castValue);
  const type = onError === 'skip' ? ANY : { kind: conversion.kind };
  return { field: { name: field.name, type, origins: computedFrom(field.origins) }, cells: cast };
}

function convert(value: NonNullable<Value>, from: TypeKind, conversion: Conversion): Value | undefined {
  if (typeof value !== 'string')
    return isList(value) || isMap(value) ? undefined : conversion.convert(value, from);
  if (conversion.kind === 'text') return value;
  const trimmed = value.trim();
  return trimmed === '' ? null : conversion.convert(trimmed, from);
}
