// DuckDB renders each value as text, on its own threads, and that text is the raw cell.
import {
  Ascii,
  BY_VALUE,
  type CellCopier,
  type CellEncoding,
  copyVerbatim,
  isDigit,
  isList,
  Numeral,
  parseJson,
  type TypeKind,
  type Value,
  type ValueMap,
} from '@faucet/core';
import { COPY_ESCAPES, copyEscaped, inQuotes, JSON_ESCAPES } from '@faucet/files/bytes/copiers.ts';
import { quoteName } from '../quoting.ts';
import { isoText } from '../types/moments.ts';
import type { DuckType } from '../types/type.ts';
import { copyDocument, documentOf } from './documents.ts';

/** The start offset of a NULL. No cell's text is there. */
export const NULL_AT = 0;

const DATE_LENGTH = '2000-01-01'.length;
const NON_FINITE: Readonly<Record<string, string>> = { inf: 'Infinity', '-inf': '-Infinity' };
const POINT_ZERO = Buffer.from('.0').readUint16LE();

const isNested = (type: DuckType): boolean => type.element !== undefined || type.members !== undefined;

/** The same shape with text at its leaves, so that no value passes through a JSON number. */
function withTextLeaves(type: DuckType): string {
  if (type.key !== undefined) return `MAP(VARCHAR, ${withTextLeaves(type.element!)})`;
  if (type.element !== undefined) return `${withTextLeaves(type.element)}[]`;
  if (type.members === undefined) return 'VARCHAR';
  return `${type.name}(${type.members.map((member) => `${quoteName(member.name)} ${withTextLeaves(member.type)}`).join(', ')})`;
}

/** SQL for a column's text. */
export function rendering(column: string, type: DuckType): string {
  if (isNested(type)) return `to_json(${column}::${withTextLeaves(type)})`;
  if (type.name === 'VARIANT') return `${column}::JSON`;
  // Some ways into a JSON column check nothing.
  if (type.name === 'JSON')
    return `case when not json_valid(${column}) then error('a JSON column holds text that is not JSON') else ${column}::VARCHAR end`;
  if (type.kind === 'bytes') return `to_base64(${column})`;
  // The plain cast goes through ICU, which is several times as slow.
  if (type.kind === 'timestamptz')
    return `case when isfinite(${column}) then make_timestamp(epoch_us(${column}))::VARCHAR else ${column}::VARCHAR end`;
  return `${column}::VARCHAR`;
}

function scalarOf(text: string, type: DuckType): Value {
  switch (type.kind) {
    case 'boolean':
      return text === 'true';
    case 'integer':
      return new Numeral(text);
    case 'decimal':
      return new Numeral(text.replace(/^(-?)\./, '$10.'));
    case 'float':
      return Numeral.parse(text.replace(/\.0$/, '')) ?? NON_FINITE[text] ?? 'NaN';
    case 'date':
    case 'timestamp':
    case 'timestamptz':
      return isoText(text, type.kind === 'timestamptz');
    case 'json':
      return documentOf(text);
    default:
      return text;
  }
}

function leafOf(text: string, type: DuckType): Value {
  if (type.name === 'VARIANT') return text;
  if (type.kind !== 'bytes') return scalarOf(text, type);
  const bytes = text.replace(/\\x(..)/g, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));
  return Buffer.from(bytes, 'latin1').toString('base64');
}

function nestedOf(shape: Value, type: DuckType): Value {
  if (shape === null || typeof shape === 'string') return shape === null ? null : leafOf(shape, type);
  if (isList(shape)) return shape.map((item) => nestedOf(item, type.element!));
  const entries = Array.from(shape as ValueMap, ([key, item]): [string, Value] => [
    key,
    nestedOf(item, type.element ?? type.members!.find(({ name }) => name === key)!.type),
  ]);
  return type.name === 'UNION' ? (entries[0]?.[1] ?? null) : new Map(entries);
}

const verbatim: CellCopier = (target, to, source, start, end) =>
  start === NULL_AT ? BY_VALUE : copyVerbatim(target, to, source, start, end);

const jsonString: CellCopier = (target, to, source, start, end) =>
  start === NULL_AT
    ? BY_VALUE
    : inQuotes(target, to, copyEscaped(target, to + 1, source, start, end, JSON_ESCAPES, false));

// Whether an empty cell is NULL depends on the table's column.
const copyText: CellCopier = (target, to, source, start, end) =>
  start === end ? BY_VALUE : copyEscaped(target, to, source, start, end, COPY_ESCAPES, false);

const float: CellCopier = (target, to, source, start, end) => {
  if (start === NULL_AT || !isDigit(source.getUint8(end - 1))) return BY_VALUE;
  return copyVerbatim(
    target,
    to,
    source,
    start,
    source.getUint16(end - 2, true) === POINT_ZERO ? end - 2 : end,
  );
};

/** For the years 0001 to 9999. */
function momentCopier(isInstant: boolean): CellCopier {
  return (target, to, source, start, end) => {
    const hasEra = end - start > DATE_LENGTH && !isDigit(source.getUint8(start + DATE_LENGTH + 1));
    if (end - start < DATE_LENGTH || source.getUint8(start + 4) !== Ascii.Minus || hasEra) return BY_VALUE;
    const copiedTo = copyVerbatim(target, to, source, start, end);
    // Where either letter does not belong, it lands past the end.
    target.setUint8(to + DATE_LENGTH, Ascii.UpperT);
    target.setUint8(copiedTo, Ascii.UpperZ);
    return isInstant ? copiedTo + 1 : copiedTo;
  };
}

type Copiers = CellEncoding['copiers'];

function quotedCopiers(text: CellCopier): Copiers {
  return {
    text,
    json: (target, to, source, start, end) => inQuotes(target, to, text(target, to + 1, source, start, end)),
  };
}

const COPIERS: Partial<Record<TypeKind, Copiers>> = {
  text: { json: jsonString, text: verbatim, copyText },
  boolean: { json: verbatim, text: verbatim },
  integer: { json: verbatim, text: verbatim },
  decimal: { json: verbatim, text: verbatim },
  float: { json: float, text: float },
  json: { json: copyDocument },
  bytes: quotedCopiers(verbatim),
  time: quotedCopiers(verbatim),
  date: quotedCopiers(momentCopier(false)),
  timestamp: quotedCopiers(momentCopier(false)),
  timestamptz: quotedCopiers(momentCopier(true)),
};

/** How the cells of a column's `rendering` are read, and copied to other formats. */
export function encodingOf(type: DuckType): CellEncoding {
  const read = isNested(type)
    ? (text: string) => nestedOf(parseJson(text), type)
    : (text: string) => scalarOf(text, type);
  // DuckDB writes no zero before the point of a decimal that has no whole digits.
  const lacksZero = type.name === 'DECIMAL' && type.precision === type.scale;
  const copiers = (!lacksZero && !isNested(type) && COPIERS[type.kind]) || {};
  const kind = copiers.json === verbatim ? 'bare' : copiers.json === jsonString ? 'string' : undefined;
  return {
    decode: (bytes, start, end) => (start === NULL_AT ? null : read(bytes.toString('utf8', start, end))),
    copiers,
    jsonForm: kind && { kind },
    isSqlNull: type.name === 'JSON' ? (_, start) => start === NULL_AT : undefined,
  };
}
