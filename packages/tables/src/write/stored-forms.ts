// One spelling for each value that a column can store.
import {
  epochSeconds,
  type FieldType,
  isList,
  isMap,
  Numeral,
  parseMoment,
  textOf,
  tryParseJson,
  type Value,
  valueKey,
} from '@faucet/core';
import { fitsInt64, plainDigits } from '@faucet/core/fit/number-fit.ts';
import { wrongType } from '@faucet/core/fit/unfit.ts';

const NUMBER = /^(?:\+|(-))?(?=\.?\d)0*(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i;
const NON_FINITE = /^(?:\+|(-))?(nan|inf)(?:inity)?$/i;
const TIME = /^(-?)0*(\d+):(\d\d)(?::(\d\d)(?:\.(\d*?)0*)?)?$/;
/** Types whose text the server parses, and gives back in a spelling of its own. */
const RESPELT =
  /^(?:interval|inet|cidr|macaddr8?|time(?:\(\d\))? with time zone|\w*range|point|line|lseg|box|path|polygon|circle|ts(?:vector|query)|hstore|xml|geo(?:metry|graphy)|(?:half)?vector?)\b/i;

export function isSameType(from: FieldType, to: FieldType): boolean {
  const [a, b] = [from.native, to.native];
  return a !== undefined && a.system === b?.system && a.name === b.name && from.scale === to.scale;
}

export function mayBeRespelt(from: FieldType, to: FieldType): boolean {
  if (isSameType(from, to) || to.native?.system === 'sqlite') return false;
  return (to.kind === 'array' && from.kind === 'text') || RESPELT.test(to.native?.name ?? '');
}

/** `stored` is what the database's driver would be given for the value. Throws Unfit for text that the server would refuse. */
export function formOf(stored: unknown, value: Value, type: FieldType): string | null {
  if (stored === null) return null;
  const { kind, native } = type;
  if (kind === 'array')
    return listForm(typeof value === 'string' ? (tryParseJson(value) ?? value) : value, type);
  if (Buffer.isBuffer(stored)) return `'${stored.toString('base64')}`;
  const text = typeof stored === 'object' ? (stored as { digits: string }).digits : String(stored);
  switch (kind) {
    case 'any':
      return typeof stored === 'string' ? `'${text}` : numberForm(text);
    case 'integer':
    case 'decimal':
      return numberForm(text);
    case 'float': {
      const number = Number(text);
      if (!Number.isFinite(number)) return numberForm(text);
      const isSingle = native?.system !== 'sqlite' && /^(?:real|float)$/.test(native?.name ?? '');
      return String(isSingle ? Math.fround(number) : number);
    }
    case 'boolean':
      if (/^\s*(?:t|tr|tru|true|y|ye|yes|on|1)\s*$/i.test(text)) return 't';
      if (/^\s*(?:f|fa|fal|fals|false|n|no|of|off|0)\s*$/i.test(text)) return 'f';
      return wrongType('it is not a boolean');
    case 'date':
    case 'timestamp':
    case 'timestamptz': {
      const moment = parseMoment(paddedDate(text));
      if (moment === undefined) return text.toLowerCase();
      return `${epochSeconds(kind === 'date' ? { ...moment, offset: 0 } : moment)}.${moment.fraction}`;
    }
    case 'time': {
      const [whole, sign, hours, minutes, seconds = '00', fraction = ''] = TIME.exec(text.trim()) ?? [];
      return whole === undefined ? text : `${sign}${hours}:${minutes}:${seconds}.${fraction}`;
    }
    case 'bytes':
      return text.startsWith('\\x') ? text.toLowerCase() : text;
    case 'json':
      return documentForm(text, type);
    default:
      if (native?.name === 'uuid') return text.toLowerCase().replace(/[{}-]/g, '');
      // Postgres pads a char(n) with spaces.
      return /^character\(/.test(native?.name ?? '') ? text.replace(/ +$/, '') : text;
  }
}

/** An integer is its digits, as a server sends it. */
function numberForm(given: string): string {
  if (/^(?:0|-?[1-9]\d{0,17})$/.test(given)) return given;
  const text = given.trim();
  const [, minus = '', word] = NON_FINITE.exec(text) ?? [];
  if (word !== undefined) return minus + word.toLowerCase();
  const [matched, sign = '', whole, fraction, exponent = ''] = NUMBER.exec(text) ?? [];
  if (matched === undefined) wrongType('it is not a number');
  const number = new Numeral(`${sign}${whole || 0}${fraction ? `.${fraction}` : ''}${exponent}`);
  return fitsInt64(number) ? String(BigInt(plainDigits(number))) : valueKey(number);
}

function paddedDate(text: string): string {
  if (/^\d{4}-\d\d-\d\d(?:[T ]\d\d:\S+)?$/.test(text) && !/utc$/i.test(text)) return text;
  return text
    .replaceAll('/', '-')
    .replace(/(?<=^\d+-|^\d+-\d\d?-|[T ])\d(?!\d)/g, '0$&')
    .replace(/ ?(?:UTC|Z)$/i, 'Z')
    .replace(/ (?=[+-])/, '');
}

function documentForm(text: string, { native }: FieldType): string {
  const document = tryParseJson(text);
  if (document === undefined) return `'${text}`;
  const isRecord = /^(?:record|struct)/i.test(native?.name ?? '');
  return valueKey(isRecord ? withoutNulls(document) : document);
}

/** A record has all its fields, whether or not they were given. */
function withoutNulls(value: Value): Value {
  if (isList(value)) return value.map(withoutNulls);
  if (!isMap(value)) return value;
  const given = [...value].filter(([, item]) => item !== null && !(isList(item) && item.length === 0));
  return new Map(given.map(([key, item]) => [key.toLowerCase(), withoutNulls(item)]));
}

function listForm(value: Value, type: FieldType): string | null {
  if (!isList(value)) return textOf(value);
  // BigQuery stores a null array as an empty one.
  if (value.length === 0 && type.native?.system === 'bigquery') return null;
  const element = type.element ?? { kind: 'text' };
  const items = value.map((item) => {
    if (item === null) return null;
    if (element.kind === 'json')
      return valueKey(element.native?.system === 'bigquery' ? withoutNulls(item) : item);
    return isList(item) ? [listForm(item, type)] : formOf(textOf(item), item, element);
  });
  return JSON.stringify(items);
}
