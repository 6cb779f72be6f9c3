import {
  type FieldType,
  isDated,
  isList,
  Numeral,
  parseJson,
  stringifyJson,
  textOf,
  type Value,
} from '@faucet/core';
import { withoutCharacters } from '@faucet/core/fit/characters.ts';
import { base64In } from '@faucet/core/fit/typed-text.ts';
import { dateHint, Unfit, UnfitCharacters, wrongType } from '@faucet/core/fit/unfit.ts';
import { alteringType, checkFraction, checkTimeOfDay } from './altering-types.ts';
import { JSONB_OID, MONEY_OID, MONEY_PRECISION, type PostgresType } from './types.ts';

const DATE_AND_TIME =
  /^([+-]?\d{4,})([-/]\d\d?[-/]\d\d?)(?:[T ](\d\d?:\d\d(?::\d\d)?)(?:\.(\d+))? ?(Z|UTC|[+-]\d\d(?::?\d\d){0,2})?)?( BC)?$/i;
const DECIMAL = /^[+-]?(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
/** A time of MySQL's that is negative, or longer than a day. */
const DURATION = /^(?:-\d+|2[5-9]|[3-9]\d|[1-9]\d\d):|^24:[\d:.]*[1-9]/;
/** An offset other than zero, or the name of a zone other than UTC. */
const OTHER_ZONE =
  /[+-][\d:]*[1-9]|\d(?: ?[ap]m)? (?!(?:[ap]m|zulu|(?:etc\/)?(?:utc|uct|ut|gmt))\b)[a-z]{3}/i;
/** An item of an array as Postgres spells it: in quotes, or bare. */
const ARRAY_ITEM = /"([^"\\]*(?:\\.[^"\\]*)*)"|(?!\s)(?:[^{},"\\]+|\\.)+/gs;
/** Dates that Postgres would read by guessing their order, or by the clock. */
const GUESSED_DATE = /^\s*(?:\d\d?[-/.]\d\d?[-/.]\d|now|today|tomorrow|yesterday)/i;
const UNSTORABLE = /[\0\p{Surrogate}]/gu;

/** The text that stores exactly this value in a column of this type; null for NULL. Throws Unfit. */
export function textForColumn(value: Value, from: FieldType, to: PostgresType): string | null {
  // Text has no types of its own, as in a CSV file: it is what the column reads it as.
  const isUntyped = from.kind === 'text' && typeof value === 'string';
  if (value === null || (isUntyped && value === '' && !to.isString)) return null;
  switch (to.kind) {
    case 'json':
      return isUntyped ? storable(value) : jsonText(value, to);
    case 'array': {
      const list = isUntyped ? (listIn(value) ?? value) : value;
      if (!isList(list)) return checkedLiteral(storable(textOf(list)), to.element!);
      return arrayLiteral(list, to.element!, (item) =>
        textForColumn(item, from.element ?? { kind: 'any' }, to.element!),
      );
    }
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return dateAndTimeText(textOf(value).trim(), to);
    case 'time':
      return timeText(textOf(value), to);
    case 'decimal':
      return (to.oid === MONEY_OID ? moneyText : decimalText)(textOf(value).trim(), to);
    case 'bytes':
      return bytesText(textOf(value));
    default: {
      const text = storable(textOf(value));
      alteringType(to)?.check(text, to);
      return text;
    }
  }
}

export function arrayLiteral(
  list: readonly Value[],
  element: PostgresType,
  textOfItem: (item: Value) => string | null,
): string {
  const holdsLists = element.kind === 'json' || element.kind === 'array';
  const items = list.map((item) => {
    if (isList(item) && !holdsLists) return arrayLiteral(item, element, textOfItem);
    const text = item === null ? null : textOfItem(item);
    return text === null ? 'NULL' : `"${text.replace(/["\\]/g, '\\$&')}"`;
  });
  return `{${items.join(element.delimiter)}}`;
}

/** An array that is already in Postgres's spelling, as psql exports it. Its items are cut or rounded like any value. */
function checkedLiteral(literal: string, element: PostgresType): string {
  if (!mayBeAltered(element)) return literal;
  for (const [bare, quoted] of literal.slice(literal.indexOf('{') + 1).matchAll(ARRAY_ITEM)) {
    const item = (quoted ?? bare.trimEnd()).replace(/\\(.)/gs, '$1');
    if (quoted === undefined && /^null$/i.test(item)) continue;
    try {
      textForColumn(item, { kind: 'text' }, element);
    } catch (thrown) {
      // Postgres reads more spellings than faucet does.
      const isUnread = thrown instanceof Unfit && thrown.kind === 'type_mismatch';
      if (!isUnread || GUESSED_DATE.test(item)) throw thrown;
    }
  }
  return literal;
}

function mayBeAltered(type: PostgresType): boolean {
  const { kind, modifier } = type;
  return (
    isDated(kind) ||
    kind === 'time' ||
    (kind === 'decimal' && modifier >= 0) ||
    type.oid === MONEY_OID ||
    alteringType(type) !== undefined
  );
}

function unstorable(): Unfit {
  return new UnfitCharacters('Postgres cannot hold a NUL character or half of a surrogate pair', UNSTORABLE);
}

function storable(text: string): string {
  if (text.includes('\0') || !text.isWellFormed()) throw unstorable();
  return text;
}

function jsonText(value: Value, to: PostgresType): string {
  const text = stringifyJson(value);
  const mayBeRefused = to.oid === JSONB_OID && /\\u(0000|d[89a-f])/.test(text);
  if (mayBeRefused && stringifyJson(withoutCharacters(value, UNSTORABLE)) !== text) throw unstorable();
  return text;
}

/** A list as CSV output spells it. Other text is left for Postgres to read as an array. */
function listIn(text: string): Value | undefined {
  try {
    return text.startsWith('[') ? parseJson(text) : undefined;
  } catch {
    return undefined;
  }
}

function dateAndTimeText(text: string, to: PostgresType): string {
  if (/^-?infinity$/i.test(text)) return text;
  const parts = DATE_AND_TIME.exec(text);
  if (parts === null) {
    // Postgres would take 01/02/2024 by guessing, and `today` by the clock.
    wrongType('it is not a date in ISO 8601 order', dateHint(text));
  }
  const [, year = '', , time = '', fraction, offset = ''] = parts;
  if (to.kind === 'date' && /[1-9]/.test(time + (fraction ?? ''))) {
    throw new Unfit('a date column would lose the time of day', 'Use a timestamp column.');
  }
  if (to.kind === 'timestamp' && /[1-9]/.test(offset)) {
    throw new Unfit(
      'a timestamp column without a time zone would lose the offset',
      'Use a timestamptz column.',
    );
  }
  checkFraction(fraction, to.modifier);
  if (Number(year) > 0) return year.startsWith('+') ? text.slice(1) : text;
  return `${String(1 - Number(year)).padStart(4, '0')}${text.slice(year.length)} BC`;
}

function timeText(text: string, to: PostgresType): string {
  checkTimeOfDay(text, to);
  if (DURATION.test(text))
    throw new Unfit(
      'a time column holds only 00:00 to 24:00',
      'Use an interval column, or cast the field to string, as a mirror must.',
    );
  if (OTHER_ZONE.test(text))
    throw new Unfit('a time column without a time zone would lose the offset', 'Use a timetz column.');
  return storable(text);
}

/** The low 11 bits, signed, of the modifier less its 4-byte header. */
export function scaleOf({ modifier }: PostgresType): number {
  return (((modifier - 4) & 0x7ff) ^ 0x400) - 0x400;
}

function decimalText(text: string, to: PostgresType): string {
  const parts = to.modifier < 0 ? null : DECIMAL.exec(text);
  if (parts === null) return storable(text);
  const [, whole = '', fraction = '', exponent = '0'] = parts;
  const firstLostDigit = Math.max(0, whole.length + Number(exponent) + scaleOf(to));
  if (/[1-9]/.test((whole + fraction).slice(firstLostDigit))) {
    throw new Unfit(
      `a ${to.native?.name} column would round it`,
      'Use a column with a larger scale, or round it in the query.',
    );
  }
  return text;
}

/** As cents, which is how the session reads a count of the smallest unit. `-$1,234.56` and `(1.50)` are amounts too. */
function moneyText(text: string, { scale = 2 }: PostgresType): string {
  const bare = text.replace(/^\((.*)\)$/, '-$1').replace(/[$,+\s]/g, '');
  const amount = Numeral.parse(
    bare
      .replace(/^(-?)0*(?=\d)/, '$1')
      .replace(/^(-?)\./, '$10.')
      .replace(/\.$/, ''),
  );
  if (amount === undefined) wrongType('it is not an amount of money');
  const { sign, digits, exponent } = amount.toScientific();
  if (sign === 0) return '0';
  if (digits.length > exponent + scale)
    throw new Unfit('a money column would round it', 'Use a numeric column.');
  if (exponent + scale > MONEY_PRECISION)
    throw new Unfit('it is too large for a money column', 'Use a numeric column.');
  const units = digits.padEnd(exponent + scale, '0').padStart(3, '0');
  return `${sign < 0 ? '-' : ''}${units.slice(0, -2)}.${units.slice(-2)}`;
}

function bytesText(text: string): string {
  if (text.startsWith('\\x')) return storable(text);
  const base64 = base64In(text, 'Bytes are written in base64, or in hex after \\x.');
  return `\\x${Buffer.from(base64, 'base64').toString('hex')}`;
}
