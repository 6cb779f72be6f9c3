import {
  isDated,
  isEndOfTime,
  isNonFinite,
  isNumeric,
  type Moment,
  Numeral,
  parseMoment,
  spellDate,
  spellTimestamp,
  type TypeKind,
} from '@faucet/core';
import { INT64_DIGITS, isSpeltAsInt64 } from '../columns/columns.ts';
import { numberReaderFor, type ReadNumber, readNumber } from './number-text.ts';
import { respellUsualTimestamp } from './rfc-3339.ts';
import { EPOCH_FORMATS, timeFormat } from './time-format.ts';

export const CAST_TYPES = ['int', 'float', 'decimal', 'bool', 'string', 'date', 'timestamp'] as const;

export interface Target {
  readonly type: (typeof CAST_TYPES)[number];
  readonly format?: string;
  readonly decimal_separator?: '.' | ',';
}

export type Scalar = string | boolean | Numeral;

export interface Conversion {
  readonly kind: TypeKind;
  /** Takes a value of a field of kind `from`. Gives undefined for one that it cannot convert. */
  convert(value: Scalar, from: TypeKind): Scalar | undefined;
  /** Set if it leaves short numbers in JSON's spelling as they are: whole ones, or also those with a fraction. */
  readonly keeps?: 'integers' | 'decimals';
  /** What it takes, and how to make it take more. */
  readonly hint: string;
}

const ZERO = new Numeral('0');
const ONE = new Numeral('1');
const SHORT_INTEGER = /^(?:0|-?[1-9]\d{0,17})$/;
const RFC_3339_TIME = /[T ]\d\d:\d\d:\d\d(?:\.\d+)?(?:Z|[+-]\d\d:\d\d)$/i;
const BOOLEAN_WORDS: ReadonlyMap<string, boolean> = new Map([
  ...['true', '1', 'yes', 'y'].map((word) => [word, true] as const),
  ...['false', '0', 'no', 'n'].map((word) => [word, false] as const),
]);

export function conversionTo(target: Target): Conversion {
  switch (target.type) {
    case 'int':
      return toInteger(target);
    case 'float':
    case 'decimal':
      return toNumber(target, target.type);
    case 'bool':
      return {
        kind: 'boolean',
        convert: booleanOf,
        hint: '`bool` takes true, 1, yes, y and false, 0, no, n.',
      };
    case 'string':
      return { kind: 'text', convert: textOfScalar, hint: '`string` takes numbers and booleans.' };
    default:
      return toMoment(target);
  }
}

function textOfScalar(value: Scalar): string {
  return value instanceof Numeral ? value.text : String(value);
}

function booleanOf(value: Scalar): boolean | undefined {
  if (typeof value === 'boolean') return value;
  return BOOLEAN_WORDS.get(typeof value === 'string' ? value.toLowerCase() : (wholeOf(value)?.text ?? ''));
}

function readerOf({ decimal_separator: separator }: Target): ReadNumber {
  return separator === undefined ? readNumber : numberReaderFor(separator);
}

function separatorHint({ type, decimal_separator: separator }: Target): string {
  return separator === undefined
    ? `For 1.234,5 write \`{type: ${type}, decimal_separator: ","}\`, and for 1,234.5 use ".".`
    : 'Check `decimal_separator`: the other mark may only group thousands.';
}

function toInteger(target: Target): Conversion {
  const read = readerOf(target);
  return {
    kind: 'integer',
    keeps: 'integers',
    hint: `\`int\` takes whole numbers of up to 64 bits; \`decimal\` takes any. ${separatorHint(target)}`,
    convert(value: Scalar): Numeral | undefined {
      if (typeof value === 'boolean') return value ? ONE : ZERO;
      if (typeof value !== 'string') return wholeOf(value);
      if (SHORT_INTEGER.test(value)) return new Numeral(value);
      const numeral = read(value);
      return numeral?.isInteger ? wholeOf(numeral) : undefined;
    },
  };
}

/** The 64-bit integer that has this value, as 3.0 and 1e3 have. */
function wholeOf(numeral: Numeral): Numeral | undefined {
  if (SHORT_INTEGER.test(numeral.text)) return numeral;
  const { sign, digits, exponent } = numeral.toScientific();
  if (sign === 0) return ZERO;
  if (exponent < digits.length || exponent > INT64_DIGITS) return undefined;
  const whole = new Numeral((sign < 0 ? '-' : '') + digits.padEnd(exponent, '0'));
  return isSpeltAsInt64(whole) ? whole : undefined;
}

function toNumber(target: Target, kind: 'float' | 'decimal'): Conversion {
  const read = readerOf(target);
  const range = kind === 'float' ? ' within the range of a double' : '';
  return {
    kind,
    keeps: target.decimal_separator === ',' ? 'integers' : 'decimals',
    hint: `\`${kind}\` takes finite numbers${range}, with no unit or currency sign. ${separatorHint(target)}`,
    convert(value: Scalar, from: TypeKind): Scalar | undefined {
      if (typeof value === 'boolean') return value ? ONE : ZERO;
      const numeral = typeof value === 'string' ? read(value) : value;
      if (numeral === undefined) return isNumeric(from) && isNonFinite(value) ? value : undefined;
      return kind === 'decimal' || isInDoubleRange(numeral) ? numeral : undefined;
    },
  };
}

function isInDoubleRange(numeral: Numeral): boolean {
  const rounded = Number(numeral.text);
  return Number.isFinite(rounded) && (rounded !== 0 || numeral.toScientific().sign === 0);
}

function toMoment(target: Target): Conversion {
  const format = target.format === undefined ? undefined : timeFormat(target.format);
  const isDate = target.type === 'date';
  const read = (text: string): Moment | undefined => {
    if (format !== undefined) return format.read(text);
    return isDate || RFC_3339_TIME.test(text) ? parseMoment(text) : undefined;
  };
  const timestampKind = format === undefined || format.hasOffset ? 'timestamptz' : 'timestamp';
  return {
    kind: isDate ? 'date' : timestampKind,
    hint: momentHint(target),
    convert(value: Scalar, from: TypeKind): string | undefined {
      const text = textOfScalar(value);
      const usual = isDate || format !== undefined ? undefined : respellUsualTimestamp(text);
      if (usual !== undefined) return usual;
      const moment = read(text);
      if (moment === undefined) return isDated(from) && isEndOfTime(value) ? value : undefined;
      return isDate ? spellDate(moment) : spellTimestamp(moment);
    },
  };
}

function momentHint({ type, format }: Target): string {
  if (format !== undefined) return `It must be a real date, written as \`${format}\`.`;
  const [spelling, example] =
    type === 'date' ? ['YYYY-MM-DD', '%d/%m/%Y'] : ['RFC 3339, with an offset or Z', '%Y-%m-%d %H:%M:%S'];
  return `It must be a real date, written as ${spelling}. Name any other spelling, as in \`{type: ${type}, format: "${example}"}\`. For a count since 1970, the format is ${EPOCH_FORMATS}.`;
}
