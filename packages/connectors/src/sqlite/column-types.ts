import {
  BY_VALUE,
  exceedsInt64,
  type FieldType,
  isList,
  isMap,
  isNonFinite,
  kindOf,
  Numeral,
  stringifyJson,
  type TypeKind,
  textOf,
} from '@faucet/core';
import { fitsInt64, plainDigits, SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { booleanIn, numberIn } from '@faucet/core/fit/typed-text.ts';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { plainJson } from '@faucet/tables/sql/bulk/plain-json.ts';
import { plainDouble, plainInteger, plainNumber } from '@faucet/tables/sql/bulk/plain-numbers.ts';
import type { Candidate, ColumnType, PlainSpelling, Present, Stored } from '@faucet/tables/sql/engine.ts';
import {
  bytesOf,
  candidate,
  digitsOf,
  documentOf,
  isNumber,
  numberOf,
  survivesDouble,
  wellFormed,
  wouldChange,
} from '@faucet/tables/sql/result-batches.ts';

export const SQLITE = 'sqlite';

/** The text that a numeric affinity turns into a number. */
const LOOKS_NUMERIC = /^[ \t\n\v\f\r]*[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?[ \t\n\v\f\r]*$/i;

type Affinity = 'integer' | 'text' | 'none' | 'real' | 'numeric';

/** SQLite's own rules, in their order. */
export function affinityOf(declared: string): Affinity {
  if (/int/i.test(declared)) return 'integer';
  if (/char|clob|text/i.test(declared)) return 'text';
  if (/blob|^$/i.test(declared)) return 'none';
  return /real|floa|doub/i.test(declared) ? 'real' : 'numeric';
}

/** SQLite has no type for dates and times, so those are whatever was stored. */
export function kindOfDeclared(declared: string): TypeKind {
  if (/^json/i.test(declared)) return 'json';
  if (/^bool/i.test(declared)) return 'boolean';
  if (/^(dec|num)/i.test(declared)) return 'decimal';
  if (/blob/i.test(declared)) return 'bytes';
  if (/point|interval/i.test(declared)) return 'any';
  return ({ integer: 'integer', text: 'text', real: 'float', none: 'any', numeric: 'any' } as const)[
    affinityOf(declared)
  ];
}

/** As an INTEGER or a REAL, if either holds it. */
export function nativeNumber(number: Numeral): bigint | number | undefined {
  if (number.isInteger && fitsInt64(number)) return BigInt(number.text);
  const isWhole = !survivesDouble(number) || Math.abs(Number(number.text)) > Number.MAX_SAFE_INTEGER;
  if (isWhole && fitsInt64(number)) return BigInt(plainDigits(number));
  return survivesDouble(number) ? Number(number.text) : undefined;
}

function storeNumber(value: Present, declared: string): Stored {
  if (value === 'Infinity' || value === '-Infinity') return Number(value);
  if (value === 'NaN') throw new Unfit('SQLite has no NaN', 'Set on_invalid_value to null to store NULL.');
  const number = numberOf(value);
  if (affinityOf(declared) !== 'real') return nativeNumber(number) ?? wouldChange(declared);
  return survivesDouble(number) ? Number(number.text) : wouldChange(declared);
}

/** Text goes in as it is, unless the column's affinity would make another number of it. */
function storeText(text: string, declared: string): Stored {
  const affinity = affinityOf(declared);
  if (affinity === 'text' || affinity === 'none' || !LOOKS_NUMERIC.test(text)) return wellFormed(text);
  const number = Numeral.parse(text);
  const stored = number && nativeNumber(number);
  if (stored !== undefined && String(stored) === text && affinity !== 'real') return stored;
  throw new Unfit(
    `SQLite would turn this text into a number in a column of type ${declared}`,
    'Use a TEXT column.',
  );
}

function storeAny(value: Present, from: FieldType, declared: string): Stored {
  if (from.kind === 'bytes') return bytesOf(value);
  if (typeof value === 'boolean') return BigInt(value);
  const number = value instanceof Numeral ? nativeNumber(value) : undefined;
  return number ?? storeText(textOf(value), declared);
}

const plainInt64 = plainInteger(2n ** 63n - 1n);
const plainDigitsAsText = plainNumber({ whole: Infinity, fraction: Infinity });
const plainIntegerOrReal: PlainSpelling = (words, start, end) =>
  plainDouble(words, start, end) === BY_VALUE ? plainInt64(words, start, end) : end;

function plainSpellingOf(kind: TypeKind, affinity: Affinity): PlainSpelling | undefined {
  if (kind === 'text') return (_words, _start, end) => end;
  if (kind === 'json') return plainJson;
  if (!['integer', 'float', 'decimal'].includes(kind) || affinity === 'none') return undefined;
  if (affinity === 'text') return plainDigitsAsText;
  return affinity === 'real' ? plainDouble : plainIntegerOrReal;
}

export function columnType(sql: string): ColumnType {
  const kind = kindOfDeclared(sql);
  const isText = affinityOf(sql) === 'text';
  // A file whose cells in this column are all empty gives text, for nothing in it shows a date.
  const isBlankNull = /^date_text$/i.test(sql);
  const stores: Partial<Record<TypeKind, ColumnType['store']>> = {
    text: (value) => (value === '' && isBlankNull ? null : wellFormed(textOf(value))),
    boolean: (value) => BigInt(booleanIn(textOf(value))),
    integer: (value) => storeNumber(value, sql),
    float: (value) => storeNumber(value, sql),
    decimal: (value) =>
      isText ? (isNonFinite(value) ? textOf(value) : numberIn(textOf(value)).text) : storeNumber(value, sql),
    bytes: bytesOf,
    json: (value, from) => storeText(stringifyJson(documentOf(value, from)), sql),
  };
  const plain = plainSpellingOf(kind, affinityOf(sql));
  return { sql, kind, plain, store: stores[kind] ?? ((value, from) => storeAny(value, from, sql)) };
}

// JSON or DECIMAL alone would have a numeric affinity. INT, unlike INTEGER, never makes a key the rowid, so it can be changed.
const TEXT = columnType('TEXT');
const INT = columnType('INT');
const BOOLEAN = columnType('BOOLEAN');
const REAL = columnType('REAL');
const NUMERIC = columnType('NUMERIC');
const BLOB = columnType('BLOB');
const JSON_TEXT = columnType('JSON_TEXT');
const DECIMAL_TEXT = columnType('DECIMAL_TEXT');
const DATE_TEXT = columnType('DATE_TEXT');
const UNTYPED = columnType('');

const isInt64 = isNumber((number) => number.isInteger && fitsInt64(number));

/** A later one reads all that an earlier one stored as the same values, so a change of type rewrites no row. */
const FOR_UNDECLARED: readonly Candidate[] = [
  candidate(TEXT, (value, from) => typeof value === 'string' && from.kind !== 'bytes'),
  candidate(BOOLEAN, (value) => kindOf(value) === 'boolean'),
  candidate(INT, isInt64),
  candidate(
    NUMERIC,
    isNumber((number) => nativeNumber(number) !== undefined),
  ),
  candidate(JSON_TEXT, (value) => isList(value) || isMap(value)),
  candidate(UNTYPED),
];

/** ANY, as in a STRICT table, would have a numeric affinity in another. */
function declaredType(type: FieldType): ColumnType {
  if (type.kind === 'any' && !/^(?!any$)[\w ]+$/i.test(type.native!.name)) return UNTYPED;
  if (
    type.native?.system === SQLITE &&
    !/^integer$/i.test(type.native.name) &&
    /^[\w ]*(\([\d, ]+\))?$/.test(type.native.name)
  )
    return columnType(type.native.name);
  const [precision = Infinity, scale] = digitsOf(type) ?? [];
  const types: Partial<Record<TypeKind, ColumnType>> = {
    boolean: BOOLEAN,
    integer: INT,
    float: REAL,
    decimal: precision <= SAFE_DIGITS ? columnType(`DECIMAL(${precision},${scale})`) : DECIMAL_TEXT,
    bytes: BLOB,
    json: JSON_TEXT,
    array: JSON_TEXT,
    ...(type.isInferred && { date: DATE_TEXT, timestamp: DATE_TEXT, timestamptz: DATE_TEXT }),
  };
  return types[type.kind] ?? TEXT;
}

export function candidatesFor(type: FieldType): readonly Candidate[] {
  if (type.kind === 'any' && type.native?.system !== SQLITE) return FOR_UNDECLARED;
  // It keeps integers as integers, and the digits of larger numbers as text. An INT column would round those.
  if (exceedsInt64(type)) return [candidate(UNTYPED)];
  const suits: Candidate['suits'] = (value, from) =>
    from.kind === type.kind && (type.kind !== 'integer' || isInt64(value));
  return [candidate(declaredType(type), suits), candidate(UNTYPED)];
}
