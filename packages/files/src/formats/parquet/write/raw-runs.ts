import {
  ABSENT,
  Ascii,
  BY_VALUE,
  type ByteWriter,
  type CellCopier,
  type Column,
  RawCells,
} from '@faucet/core';
import { untypedCellsOf } from '../../../bytes/untyped-cells.ts';
import type { ColumnType } from '../column-type.ts';
import {
  booleanParser,
  dateParser,
  doubleParser,
  numberParser,
  type Parser,
  timestampParser,
} from './parsers.ts';

const NULL_WORD = Buffer.from('null').readInt32LE();
const LENGTH_BYTES = 4;
/** For a length, what a copier adds around a cell, and the widest decimal. */
const CELL_OVERHEAD = 48;

/** Adds the values from this row on, up to the first that is null or must go by value, and gives that row. */
type Run = (row: number) => number;

/** The shortcut from a column's raw cells to a page's values, if there is one. */
export function rawRuns(
  column: Column,
  type: ColumnType,
  isChosen: boolean,
  out: ByteWriter,
): Run | undefined {
  const { cells, field } = column;
  if (!(cells instanceof RawCells)) return undefined;
  const { text, json } = cells.encoding.copiers;
  const isText = field.type.kind === 'text';
  const runsOf = (copy: CellCopier | undefined, parse: Parser): Run | undefined =>
    copy && ((row) => addRun(out, cells, row, copy, parse));
  // Only a chosen type reads text as a number or a boolean. As JSON, text has quotes, which no parser takes.
  const bare = isChosen ? text : json;
  switch (type.kind) {
    case 'string':
      if (isText || isChosen) return runsOf(text, putLength);
      return untypedCellsOf(column)?.encoding.syntax.format === 'json'
        ? runsOf(text && ifQuoted(text), putLength)
        : undefined;
    case 'json':
      return field.type.kind === 'json' ? runsOf(json, putLengthUnlessNull) : undefined;
    case 'boolean':
      return runsOf(bare, booleanParser(isText));
    case 'integer':
    case 'decimal':
      return runsOf(bare, numberParser(type));
    case 'double':
      return runsOf(bare, doubleParser);
    case 'date':
      return runsOf(text, dateParser);
    case 'timestamp':
    case 'timestamptz':
      return runsOf(text, timestampParser(type));
    default:
      return undefined;
  }
}

/** Each cell is copied to just past the page's end, where its parser finds it. */
function addRun(
  out: ByteWriter,
  { chunk, bounds }: RawCells,
  first: number,
  copy: CellCopier,
  parse: Parser,
): number {
  const source = chunk.words;
  let row = first;
  for (; 2 * row < bounds.length; row++) {
    const start = bounds[2 * row]!;
    if (start === ABSENT) break;
    const end = bounds[2 * row + 1]!;
    out.reserve(2 * (end - start) + CELL_OVERHEAD);
    const { words, length } = out;
    const copiedTo = copy(words, length + LENGTH_BYTES, source, start, end);
    const valueEnd = copiedTo === BY_VALUE ? BY_VALUE : parse(words, length, length + LENGTH_BYTES, copiedTo);
    if (valueEnd === BY_VALUE) break;
    out.length = valueEnd;
  }
  return row;
}

const putLength: Parser = (words, to, start, end) => {
  words.setUint32(to, end - start, true);
  return end;
};

const putLengthUnlessNull: Parser = (words, to, start, end) =>
  end - start === 4 && words.getInt32(start, true) === NULL_WORD
    ? BY_VALUE
    : putLength(words, to, start, end);

/** Takes only JSON's strings. */
function ifQuoted(copy: CellCopier): CellCopier {
  return (target, to, source, start, end) =>
    source.getUint8(start) === Ascii.Quote ? copy(target, to, source, start, end) : BY_VALUE;
}
