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
import { Kernels, lengthBit, nullBitsOf } from '../../../kernels/instance.ts';
import { BOUNDS_AT, LINES_AT, MOST_CELLS, MOST_TEXT_BYTES, OUT_AT } from '../../../kernels/layout.ts';
import type { ColumnType } from '../column-type.ts';
import {
  booleanParser,
  dateParser,
  doubleParser,
  floatParser,
  type NumberLayout,
  numberLayout,
  numberParser,
  type Parser,
  timestampParser,
  uuidParser,
} from './parsers.ts';

const ALL_LENGTHS = -1;
const NULL_WORD = Buffer.from('null').readInt32LE();
const LENGTH_BYTES = 4;
/** For a length, what a copier adds around a cell, and the widest decimal. */
const CELL_OVERHEAD = 48;
/** Up to this, a loop is quicker than a call. */
const SHORT_BYTES = 64;
/** What asks `packCsvNumbers` for doubles. */
const DOUBLES: NumberLayout = { width: 0, scale: 0, limit: 0, isSigned: true };

/** Adds the values from this row on, up to the first that is null or must go by value, and gives that row. */
type Run = (row: number) => number;
type Packer = (call: Kernels['call'], rowCount: number) => void;

/** The shortcut from a column's raw cells to a page's values, if there is one. */
export function rawRuns(
  column: Column,
  type: ColumnType,
  isChosen: boolean,
  out: ByteWriter,
): Run | undefined {
  const { cells, field } = column;
  if (!(cells instanceof RawCells)) return undefined;
  const {
    copiers: { text, json },
    jsonForm,
  } = cells.encoding;
  const isText = field.type.kind === 'text';
  const csvNulls =
    jsonForm?.kind === 'csv' || jsonForm?.kind === 'plainCsv' ? nullBitsOf(jsonForm) : undefined;
  const runsOf = (copy: CellCopier | undefined, parse: Parser): Run | undefined =>
    copy &&
    ((row) =>
      addRun(
        out,
        cells,
        row,
        copy,
        parse,
        copy === text && type.kind !== 'string' ? (csvNulls ?? ALL_LENGTHS) : ALL_LENGTHS,
      ));
  const packed = (pack: Packer): Run | undefined =>
    csvNulls === undefined ? undefined : packedRuns(out, cells, pack);
  const packedNumbers = ({ width, scale, limit, isSigned }: NumberLayout): Run | undefined =>
    isChosen
      ? packed((call, rowCount) => call.packCsvNumbers(rowCount, csvNulls!, width, scale, limit, isSigned))
      : undefined;
  // Only a chosen type reads text as a number or a boolean. As JSON, text has quotes, which no parser takes.
  const bare = isChosen ? text : json;
  switch (type.kind) {
    case 'string':
      if (isText || isChosen)
        return packed((call, rowCount) => call.packCsvTexts(rowCount, csvNulls!)) ?? runsOf(text, putLength);
      return untypedCellsOf(column)?.encoding.syntax.format === 'json'
        ? runsOf(text && ifQuoted(text), putLength)
        : undefined;
    case 'json':
      return field.type.kind === 'json' ? runsOf(json, putLengthUnlessNull) : undefined;
    case 'boolean':
      return runsOf(bare, booleanParser(isText));
    case 'integer':
    case 'decimal': {
      const layout = numberLayout(type);
      // Wider ones are stored with their bytes the other way round.
      return (layout.width <= 8 ? packedNumbers(layout) : undefined) ?? runsOf(bare, numberParser(layout));
    }
    case 'double':
      return packedNumbers(DOUBLES) ?? runsOf(bare, doubleParser);
    case 'float':
      return runsOf(bare, floatParser);
    case 'uuid':
      return runsOf(text, uuidParser);
    case 'date':
      return runsOf(text, dateParser);
    case 'timestamp':
    case 'timestamptz':
      return runsOf(text, timestampParser(type));
    default:
      return undefined;
  }
}

/** Each cell is copied to just past the page's end, where its parser finds it, unless it is unquoted and its length's bit is clear. */
function addRun(
  out: ByteWriter,
  { chunk, bounds }: RawCells,
  first: number,
  copy: CellCopier,
  parse: Parser,
  copiedLengths: number,
): number {
  const source = chunk.words;
  let row = first;
  for (; 2 * row < bounds.length; row++) {
    const start = bounds[2 * row]!;
    if (start === ABSENT) break;
    const end = bounds[2 * row + 1]!;
    out.reserve(2 * (end - start) + CELL_OVERHEAD);
    const { words, length } = out;
    let valueEnd: number;
    if ((copiedLengths & lengthBit(end - start)) === 0 && source.getUint8(start) !== Ascii.Quote) {
      valueEnd = parse(words, length, source, start, end);
    } else {
      const copiedTo = copy(words, length + LENGTH_BYTES, source, start, end);
      valueEnd =
        copiedTo === BY_VALUE ? BY_VALUE : parse(words, length, words, length + LENGTH_BYTES, copiedTo);
    }
    if (valueEnd === BY_VALUE) break;
    out.length = valueEnd;
  }
  return row;
}

/** A kernel makes all the values at once. They wait in its memory, which adding a cell by value does not touch. */
function packedRuns(out: ByteWriter, { chunk, bounds }: RawCells, pack: Packer): Run | undefined {
  const rowCount = bounds.length / 2;
  const fits = chunk.bytes.length <= MOST_TEXT_BYTES && rowCount <= MOST_CELLS;
  const kernels = fits ? Kernels.forBatch(rowCount) : undefined;
  if (kernels === undefined) return undefined;
  kernels.load(chunk);
  kernels.ints.set(bounds, BOUNDS_AT / 4);
  pack(kernels.call, rowCount);
  return addPacked.bind(undefined, out, kernels, rowCount);
}

/** Not a closure, whose compiled code would be dropped at each full collection. */
function addPacked(
  out: ByteWriter,
  { bytes, words, ints }: Kernels,
  rowCount: number,
  first: number,
): number {
  const start = first === 0 ? OUT_AT : ints[LINES_AT / 4 + first - 1]!;
  let end = start;
  let row = first;
  for (; row < rowCount && ints[LINES_AT / 4 + row]! > end; row++) end = ints[LINES_AT / 4 + row]!;
  out.reserve(end - start + CELL_OVERHEAD);
  if (end - start > SHORT_BYTES) bytes.copy(out.bytes, out.length, start, end);
  else
    for (let at = start; at < end; at += 4) out.words.setInt32(out.length + at - start, words.getInt32(at));
  out.length += end - start;
  return row;
}

const putLength: Parser = (target, to, _, start, end) => {
  target.setUint32(to, end - start, true);
  return end;
};

const putLengthUnlessNull: Parser = (target, to, words, start, end) =>
  end - start === 4 && words.getInt32(start, true) === NULL_WORD
    ? BY_VALUE
    : putLength(target, to, words, start, end);

/** Takes only JSON's strings. */
function ifQuoted(copy: CellCopier): CellCopier {
  return (target, to, source, start, end) =>
    source.getUint8(start) === Ascii.Quote ? copy(target, to, source, start, end) : BY_VALUE;
}
