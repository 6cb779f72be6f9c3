import { Ascii, ByteWriter, Chunk, isDigit, JsonReader, parseMoment, textOf } from '@faucet/core';
import { SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { isAmong } from '../../../bytes/untyped-cells.ts';
import { columnAt, type Merge } from './merges.ts';
import type { Speller } from './number-formats.ts';
import { type SharedStrings, writeRuns, writeText } from './strings.ts';
import { integerAt, type XmlTags } from './xml-tags.ts';

const [LOWER_B, LOWER_C, LOWER_S, LOWER_V] = Buffer.from('bcsv');
const MOST_COLUMNS = 16_384;

/** Every chunk starts with this, for its empty cells to point at. */
export const NULL_CELL = 'null';

/** A row that has a value. Its cells are JSON. */
export interface Row {
  readonly number: number;
  chunk: Chunk;
  /** The column, start and end of each value. */
  readonly cells: number[];
  /** The first column whose formula has no saved value. */
  unsaved?: number;
}

export interface Workbook {
  readonly strings: SharedStrings;
  readonly spellers: readonly (Speller | undefined)[];
}

/** The text of a row's cells, by column. */
export function textsOf({ chunk, cells }: Row): string[] {
  const texts: string[] = [];
  for (let at = 0; at < cells.length; at += 3)
    texts[cells[at]!] = textOf(new JsonReader(chunk.bytes, cells[at + 1]!, cells[at + 2]!).readValue());
  return Array.from(texts, (text) => text ?? '');
}

/** Turns a sheet's XML into rows. */
export class SheetRows {
  /** The first row with a cell such as `#N/A`. */
  firstError: number | undefined;
  formulas = 0;
  formulasSavedAsZero = 0;
  readonly #out = new ByteWriter();
  readonly #nulls: readonly Buffer[];
  #number = 0;
  /** The merged cells that reach further down, each with its value. */
  #repeats: { readonly merge: Merge; readonly value: Buffer }[] = [];

  /** `merges` are those whose values are repeated in the rows that they cover. */
  constructor(
    private readonly book: Workbook,
    private readonly merges: ReadonlyMap<number, readonly Merge[]>,
    nullValues: readonly string[],
  ) {
    this.#nulls = nullValues.map((text) => Buffer.from(JSON.stringify(text)));
  }

  /** Takes whole rows. */
  parse(tags: XmlTags): Row[] {
    const rows: Row[] = [];
    const out = this.#out;
    out.text(NULL_CELL);
    while (tags.next()) {
      if (!tags.opens('row')) continue;
      const numberAt = tags.valueAt('r');
      this.#number = numberAt < 0 ? this.#number + 1 : integerAt(tags.bytes, numberAt);
      if (tags.isEmpty) continue;
      const row = this.#row(tags);
      if (row.cells.length === 0 && row.unsaved === undefined) continue;
      if (this.merges.size > 0) this.#repeatMerged(row);
      rows.push(row);
    }
    const chunk = new Chunk([out.drain()]);
    for (const row of rows) row.chunk = chunk;
    return rows;
  }

  #row(tags: XmlTags): Row {
    const row: Row = { number: this.#number, chunk: undefined!, cells: [], unsaved: undefined };
    const out = this.#out;
    for (let column = -1; tags.next(); ) {
      if (tags.letter !== LOWER_C) {
        if (tags.is('row')) return row;
        continue;
      }
      const referenceAt = tags.valueAt('r');
      column = referenceAt < 0 ? column + 1 : columnAt(tags.bytes, referenceAt);
      if (column < 0 || column >= MOST_COLUMNS) throw new Error('A cell is in no column.');
      if (tags.isEmpty) continue;
      const start = out.length;
      if (!this.#writeCell(tags)) row.unsaved ??= column;
      // A formula that gives "" is how a sheet leaves a cell blank.
      const isBlank = out.length - start === 2 && out.bytes[start] === Ascii.Quote;
      if (isBlank || isAmong(this.#nulls, out.bytes, start, out.length)) out.length = start;
      if (out.length > start) row.cells.push(column, start, out.length);
    }
    throw new Error('It ends inside a row.');
  }

  /** False for a formula with no saved value. */
  #writeCell(tags: XmlTags): boolean {
    const { bytes } = tags;
    const out = this.#out;
    const typeAt = tags.valueAt('t');
    const styleAt = tags.valueAt('s');
    const type = typeAt < 0 ? Ascii.LowerN : bytes[typeAt];
    const isFormulaText = type === LOWER_S && bytes[typeAt + 1] === Ascii.LowerT;
    let hasFormula = false;
    let [start, end] = [-1, -1];
    while (tags.next() && tags.letter !== LOWER_C) {
      const { letter } = tags;
      if (letter === LOWER_V && tags.isClosing) end = tags.start;
      else if (letter === LOWER_V) start = end = tags.end;
      else if (letter === Ascii.LowerF) hasFormula = true;
      else if (tags.opens('is')) writeRuns(out, tags, 'is');
    }
    if (start === end) return !hasFormula || (isFormulaText && start >= 0);
    if (hasFormula) {
      this.formulas++;
      if (end - start === 1 && bytes[start] === Ascii.Zero && type === Ascii.LowerN)
        this.formulasSavedAsZero++;
    }
    if (type === Ascii.LowerN)
      this.#writeNumber(bytes, start, end, styleAt < 0 ? 0 : integerAt(bytes, styleAt));
    else if (type === LOWER_S && !isFormulaText) this.book.strings.copy(integerAt(bytes, start), out);
    else if (type === LOWER_B) out.text(String(bytes[start] !== Ascii.Zero && bytes[start] !== Ascii.LowerF));
    else if (type === Ascii.LowerD) out.text(JSON.stringify(isoText(bytes.toString('latin1', start, end))));
    else {
      const first = out.length;
      out.byte(Ascii.Quote);
      writeText(out, bytes, start, end);
      out.byte(Ascii.Quote);
      if (type === Ascii.LowerE && !isAmong(this.#nulls, out.bytes, first, out.length))
        this.firstError ??= this.#number;
    }
    return true;
  }

  #writeNumber(bytes: Buffer, start: number, end: number, style: number): void {
    const out = this.#out;
    const spell = this.book.spellers[style];
    if (spell === undefined && isPlainNumber(bytes, start, end)) {
      writeText(out, bytes, start, end);
      return;
    }
    // Excel writes 17 digits, as in 1.1000000000000001, of which the double's shortest spelling is what was typed.
    const number = Number(bytes.toString('latin1', start, end));
    if (!Number.isFinite(number)) throw new Error('A cell that should hold a number does not.');
    const text = spell?.(number);
    out.text(text === undefined ? String(number) : `"${text}"`);
  }

  #repeatMerged({ number, cells }: Row): void {
    const out = this.#out;
    const indexOf = (column: number): number =>
      cells.findIndex((each, at) => at % 3 === 0 && each === column);
    this.#repeats = this.#repeats.filter(({ merge }) => merge.bottom >= number);
    for (const { merge, value } of this.#repeats) {
      if (indexOf(merge.left) >= 0) continue;
      out.reserve(value.length);
      cells.push(merge.left, out.length, out.length + value.length);
      out.length += value.copy(out.bytes, out.length);
    }
    for (const merge of this.merges.get(number) ?? []) {
      const at = merge.bottom > number ? indexOf(merge.left) : -1;
      if (at >= 0)
        this.#repeats.push({ merge, value: Buffer.from(out.bytes.subarray(cells[at + 1], cells[at + 2])) });
    }
  }
}

/** Whether it is spelt as JSON would spell it, in few enough digits to be what was typed. A whole number keeps all of its own. */
function isPlainNumber(bytes: Buffer, start: number, end: number): boolean {
  const first = bytes[start] === Ascii.Minus ? start + 1 : start;
  let at = first;
  while (isDigit(bytes[at]!)) at++;
  if (at === first || (bytes[first] === Ascii.Zero && (at > first + 1 || (at === end && first > start))))
    return false;
  if (at === end) return true;
  if (bytes[at] !== Ascii.Dot || end - first > SAFE_DIGITS + 1) return false;
  for (at++; isDigit(bytes[at]!); ) at++;
  return at === end && bytes[end - 1]! > Ascii.Zero;
}

/** A strict workbook spells its dates out. They have no zone, though some programs add a Z. */
function isoText(text: string): string {
  return parseMoment(text) === undefined ? text : text.replace(/(\.0+)?Z?$/, '');
}
