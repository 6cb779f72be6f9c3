import {
  Ascii,
  BY_VALUE,
  isList,
  isMap,
  Numeral,
  stringifyJson,
  type TypeKind,
  textOf,
  type Value,
} from '@faucet/core';
import { fitsJson } from '@faucet/core/fit/number-fit.ts';
import { booleanIn } from '@faucet/core/fit/typed-text.ts';
import { Unfit, UnfitCharacters } from '@faucet/core/fit/unfit.ts';
import { Plain } from '@faucet/files/kernels/layout.ts';
import { withRule } from '@faucet/tables/sql/bulk/columns.ts';
import { plainJson } from '@faucet/tables/sql/bulk/plain-json.ts';
import { plainDecimal, plainDouble, plainInteger } from '@faucet/tables/sql/bulk/plain-numbers.ts';
import type { ColumnType, PlainSpelling, Present } from '@faucet/tables/sql/engine.ts';
import { bytesOf, documentOf, wellFormed } from '@faucet/tables/sql/result-batches.ts';
import { decimalStore, floatStore, integerStore, type Store, storeYear } from './numbers.ts';
import { datedText, plainDated, timeText } from './times.ts';

export const MYSQL = 'mysql';

export const INTEGER_BITS: Record<string, bigint> = {
  tinyint: 8n,
  smallint: 16n,
  mediumint: 24n,
  int: 32n,
  bigint: 64n,
};
const MOST_BYTES: Record<string, number> = {
  tiny: 2 ** 8 - 1,
  '': 2 ** 16 - 1,
  medium: 2 ** 24 - 1,
  long: 2 ** 32 - 1,
};
const DEEPEST_JSON = { mysql: 100, mariadb: 31 };

/** What each character set lacks. The server judges the others. */
const LACKS: Record<string, RegExp> = {
  utf8: /[^\0-\uffff]/gu,
  utf8mb3: /[^\0-\uffff]/gu,
  ucs2: /[^\0-\uffff]/gu,
  ascii: /\P{ASCII}/gu,
};

export type Flavour = 'mysql' | 'mariadb';

function tooLong(sql: string): never {
  throw new Unfit(`it is too long for a ${sql} column`, 'Use a longer column.');
}

function textType(
  sql: string,
  base: string,
  length: number | undefined,
  charset: string,
): [Store, PlainSpelling] {
  const lacks = LACKS[charset];
  const firstLacked = lacks && (charset === 'ascii' ? 0x80 : 0xf0);
  const mostBytes =
    base.endsWith('text') && charset.startsWith('utf8') ? MOST_BYTES[base.slice(0, -4)]! : Infinity;
  const mostCharacters = base.endsWith('char') ? length! : Infinity;
  // No character takes less than a byte.
  const most = Math.min(mostBytes, mostCharacters);
  const dropsEndSpaces = base === 'char';
  const plain = withRule({ kind: Plain.Text, most, dropsEndSpaces, firstLacked }, (words, start, end) => {
    if (end - start > most || (dropsEndSpaces && words.getUint8(end - 1) === Ascii.Space)) return BY_VALUE;
    if (firstLacked !== undefined)
      for (let at = start; at < end; at++) if (words.getUint8(at) >= firstLacked) return BY_VALUE;
    return end;
  });
  const store: Store = (value) => {
    const text = wellFormed(textOf(value));
    if (lacks !== undefined && text.search(lacks) >= 0)
      throw new UnfitCharacters(`the column's character set, ${charset}, lacks one of its characters`, lacks);
    if (text.length > mostCharacters && [...text].length > mostCharacters) tooLong(sql);
    if (3 * text.length > mostBytes && Buffer.byteLength(text) > mostBytes) tooLong(sql);
    if (dropsEndSpaces && text.endsWith(' '))
      throw new UnfitCharacters('a char column would drop the spaces at its end', / +$/g);
    return text;
  };
  return [store, plain];
}

function bytesStore(sql: string, base: string, length: number | undefined): Store {
  const most = base.endsWith('blob')
    ? MOST_BYTES[base.slice(0, -4)]!
    : base.endsWith('binary')
      ? length!
      : Infinity;
  return (value) => {
    const bytes = bytesOf(value);
    if (bytes.length > most) tooLong(sql);
    if (base === 'binary' && bytes.length < most)
      throw new Unfit(`a ${sql} column would pad it with zeros`, 'Use a varbinary column.');
    return bytes;
  };
}

/** The server would take another case, a member's number, or a set in another order, and store its own spelling. */
function memberStore(sql: string, base: string): Store {
  const members = Array.from(sql.matchAll(/'((?:[^']|'')*)'/g), ([, text]) =>
    text!.replaceAll("''", "'").replaceAll('\\\\', '\\'),
  );
  return (value) => {
    const text = textOf(value);
    const parts = text.split(',');
    const fits =
      base === 'enum'
        ? members.includes(text)
        : members.filter((member) => parts.includes(member)).join() === text;
    if (fits) return text;
    throw new Unfit(
      `it is not spelt as the column's ${base} has it`,
      'Change the value or the column, or set on_invalid_value to null.',
    );
  };
}

/** MariaDB keeps JSON as text. MySQL keeps its numbers as doubles and 64-bit integers. */
function checkDocument(value: Value, flavour: Flavour, depth = 0): void {
  if (typeof value === 'string') wellFormed(value);
  if (flavour === 'mysql' && value instanceof Numeral && !fitsJson(value))
    throw new Unfit(
      'a json column would round a number in it to a double',
      'Use a longtext column, which keeps it.',
    );
  if (!isList(value) && !isMap(value)) return;
  if (depth === DEEPEST_JSON[flavour])
    throw new Unfit(`a json column holds only ${depth} levels`, 'Use a longtext column.');
  for (const item of isList(value) ? value : [...value].flat()) checkDocument(item, flavour, depth + 1);
}

/** From a type as the catalog spells it. */
export function columnType(sql: string, flavour: Flavour, charset = 'utf8mb4'): ColumnType {
  const [, base = '', ...sizes] = /^(\w+)(?:\((\d+)(?:,(\d+))?\))?/.exec(sql)!;
  const [length, scale] = sizes.map((size) => (size === undefined ? undefined : Number(size)));
  const of = (kind: TypeKind, store: ColumnType['store'], plain?: PlainSpelling): ColumnType => ({
    sql,
    kind,
    store,
    plain,
  });
  const isUnsigned = sql.includes('unsigned');
  const bits = INTEGER_BITS[base];
  if (bits !== undefined) {
    const least = isUnsigned ? 0n : -(2n ** (bits - 1n));
    const most = least + 2n ** bits - 1n;
    return of('integer', integerStore(sql, least, most), plainInteger(most, isUnsigned));
  }
  if (/binary|blob|geom|point|linestring|polygon|vector/.test(base))
    return of('bytes', bytesStore(sql, base, length));
  switch (base) {
    case 'bit':
      if (length === 1) return of('boolean', (value: Present) => BigInt(booleanIn(textOf(value))));
      return of('integer', integerStore(sql, 0n, 2n ** BigInt(length!) - 1n));
    case 'year':
      return of('integer', storeYear);
    case 'decimal':
      return of(
        'decimal',
        decimalStore(sql, length!, scale ?? 0),
        plainDecimal(length! - (scale ?? 0), scale ?? 0, isUnsigned),
      );
    case 'float':
    case 'double':
      return of(
        'float',
        floatStore(sql, base === 'float', length, scale),
        sql === 'double' ? plainDouble : undefined,
      );
    case 'date':
    case 'datetime':
    case 'timestamp': {
      const kind = ({ date: 'date', datetime: 'timestamp', timestamp: 'timestamptz' } as const)[base];
      return of(
        kind,
        (value, from) => datedText(value, from, base, length ?? 0),
        plainDated(base, length ?? 0),
      );
    }
    case 'time':
      return of('time', (value) => timeText(value, length ?? 0));
    case 'enum':
    case 'set':
      return of('text', memberStore(sql, base));
    case 'json':
      return of(
        'json',
        (value, from) => {
          const document = documentOf(value, from);
          checkDocument(document, flavour);
          return stringifyJson(document);
        },
        plainJson,
      );
    default:
      return of('text', ...textType(sql.replace(/ .*/, ''), base, length, charset));
  }
}
