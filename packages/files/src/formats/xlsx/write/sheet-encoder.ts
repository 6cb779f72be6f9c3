import {
  type Batch,
  type ByteWriter,
  type Column,
  columnsToDeclare,
  epochSeconds,
  FaucetError,
  type Field,
  grouped,
  isDated,
  isShortestDouble,
  Numeral,
  parseMoment,
  rowError,
  type StoredField,
  type TypeKind,
  textOf,
  type Value,
} from '@faucet/core';
import { SAFE_DIGITS } from '@faucet/core/fit/number-fit.ts';
import { columnsNamed } from '../../fixed-columns.ts';
import type { RecordEncoder } from '../../text-writer.ts';
import { serialOf } from '../serial-dates.ts';

export const DECLARATION = '<?xml version="1.0" encoding="UTF-8" standalone="yes"?>\n';
export const MAIN = 'http://schemas.openxmlformats.org/spreadsheetml/2006/main';

enum Style {
  Plain,
  Header,
  /** Text that stays text when someone edits it, though it starts as a formula does. */
  Quoted,
  Date,
  Timestamp,
  UtcTimestamp,
  LongInteger,
}

/** Of the styles from `Date` on. */
export const NUMBER_FORMATS = [
  'yyyy\\-mm\\-dd',
  'yyyy\\-mm\\-dd\\ hh:mm:ss',
  'yyyy\\-mm\\-dd\\ hh:mm:ss\\ "UTC"',
  '0',
];

const DATE_STYLES: Partial<Record<TypeKind, Style>> = {
  date: Style.Date,
  timestamp: Style.Timestamp,
  timestamptz: Style.UtcTimestamp,
};
const MOST_ROWS = 1_048_576;
const MOST_CHARACTERS = 32_767;
/** With more, Excel shows a whole number with an exponent. */
const DIGITS_SHOWN = 11;
const SMALLEST_NUMBER = 2.3e-308;
const ESCAPES: Readonly<Record<string, string>> = {
  '&': '&amp;',
  '<': '&lt;',
  '>': '&gt;',
  '"': '&quot;',
  '\r': '&#13;',
  '\n': '\n',
  '\t': '\t',
};
const NEEDS_ESCAPE = /[&<>"\ufffe\uffff\p{Cs}]|[^ -\u{10ffff}]|_(?=x[\da-fA-F]{4}_)/gu;

export function escapeXml(text: string): string {
  const spelt = (char: string): string =>
    `_x${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}_`;
  return text.replace(NEEDS_ESCAPE, (char) => ESCAPES[char] ?? spelt(char));
}

/** Writes rows as a sheet's XML. A value that Excel would round is written as text, and no cell is a formula. */
export class SheetEncoder implements RecordEncoder {
  readonly ending = '</sheetData></worksheet>';
  #names: ReadonlySet<string> | undefined;

  heading(first: Batch): Buffer {
    const fields = columnsToDeclare(first).map(({ field }) => field);
    this.#names = new Set(fields.map(({ name }) => name));
    const widths = fields.map(
      (field, index) =>
        `<col min="${index + 1}" max="${index + 1}" width="${widthOf(field)}" customWidth="1"/>`,
    );
    const cells = fields.map(
      ({ name }, index) => `<c r="${lettersOf(index)}1"${textCell(name, Style.Header)}`,
    );
    const columns = widths.length === 0 ? '' : `<cols>${widths.join('')}</cols>`;
    return Buffer.from(
      `${DECLARATION}<worksheet xmlns="${MAIN}">${columns}<sheetData><row r="1">${cells.join('')}</row>`,
    );
  }

  unknownFields(names: readonly string[]): readonly string[] {
    return names.filter((name) => this.#names?.has(name) === false);
  }

  encode(batch: Batch, out: ByteWriter, rowsBefore = 0): StoredField[] {
    if (1 + rowsBefore + batch.rowCount > MOST_ROWS)
      throw new FaucetError('LIMIT_EXCEEDED', `a sheet holds only ${grouped(MOST_ROWS - 1)} records`, {
        hint: 'Write CSV or Parquet, or write to a folder with max_records_per_file.',
      });
    const columns = columnsNamed(batch, this.#names!, "the sheet's header");
    const letters = columns.map((_, index) => lettersOf(index));
    for (let row = 0; row < batch.rowCount; row++) {
      const number = rowsBefore + row + 2;
      let xml = `<row r="${number}">`;
      for (const [index, column] of columns.entries()) {
        const value = column?.cells.at(row) ?? null;
        if (value !== null) xml += `<c r="${letters[index]}${number}"${cellOf(value, column!, batch, row)}`;
      }
      out.text(`${xml}</row>`);
    }
    return columns.flatMap((column) => (column === undefined ? [] : [{ field: column.field }]));
  }
}

/** What follows a cell's reference. */
function cellOf(value: Value, { field }: Column, { places }: Batch, row: number): string {
  if (typeof value === 'boolean') return ` t="b"><v>${Number(value)}</v></c>`;
  const { kind } = field.type;
  const native =
    value instanceof Numeral ? numberCell(value, kind) : isDated(kind) && dateCell(textOf(value), kind);
  if (native) return native;
  const text = textOf(value);
  if (text.length <= MOST_CHARACTERS)
    return textCell(text, /^[=+@-]/.test(text) ? Style.Quoted : Style.Plain);
  throw rowError('VALUE_REJECTED', {
    places,
    row,
    column: field.name,
    problem: `a cell holds only ${grouped(MOST_CHARACTERS)} characters`,
    hint: 'Drop or shorten the field with a transform, or write another format.',
  });
}

function textCell(text: string, style: Style): string {
  const space = /^\s|\s$|\n/.test(text) ? ' xml:space="preserve"' : '';
  return `${style === Style.Plain ? '' : ` s="${style}"`} t="inlineStr"><is><t${space}>${escapeXml(text)}</t></is></c>`;
}

/** Excel holds a double and shows 15 digits of it, which would end a longer id in zeros. */
function numberCell(number: Numeral, kind: TypeKind): string | undefined {
  const { text, isInteger } = number;
  const digits = text.length - Number(text[0] === '-');
  if (digits > SAFE_DIGITS || /e/i.test(text)) {
    const double = Number(text);
    const isLongId = isInteger && kind !== 'float';
    if (isLongId || !isShortestDouble(number) || (double !== 0 && Math.abs(double) < SMALLEST_NUMBER))
      return undefined;
  }
  return `${isInteger && digits > DIGITS_SHOWN ? ` s="${Style.LongInteger}"` : ''}><v>${text}</v></c>`;
}

function dateCell(text: string, kind: TypeKind): string | undefined {
  const moment = parseMoment(text);
  if (moment === undefined || moment.fraction.length > 3 || moment.second === 60) return undefined;
  if (kind !== 'timestamptz' && moment.offset) return undefined;
  const serial = serialOf(1000 * epochSeconds(moment) + Number(moment.fraction.padEnd(3, '0')));
  return serial === undefined ? undefined : ` s="${DATE_STYLES[kind]}"><v>${serial}</v></c>`;
}

/** Excel shows #### for a date that is wider than its column. */
function widthOf({ name, type }: Field): number {
  return Math.min(60, Math.max(name.length + 2, type.kind.startsWith('timestamp') ? 25 : 17));
}

function lettersOf(column: number): string {
  return (
    (column < 26 ? '' : lettersOf(Math.floor(column / 26) - 1)) + String.fromCharCode(65 + (column % 26))
  );
}
