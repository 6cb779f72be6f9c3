import { Ascii, BY_VALUE, type CellCopier, copyVerbatim, type Value } from '@faucet/core';
import { COPY_ESCAPES, copyEscaped, inQuotes, JSON_ESCAPES, NO_ESCAPES } from '../../../bytes/copiers.ts';
import type { UntypedEncoding } from '../../../bytes/untyped-cells.ts';

/** How the raw cells of a CSV file are read, and copied to other formats. `isPlain` promises that no unquoted one needs an escape. */
export function csvEncoding(quote: number, nullValues: readonly string[], isPlain = false): UntypedEncoding {
  const nullLengths = nullValues.map((text) => Buffer.byteLength(text));
  const longestNull = Math.max(-1, ...nullLengths);

  // An empty cell's first byte is the delimiter or a line break, so it never looks quoted.
  function decode(bytes: Buffer, start: number, end: number): Value {
    const text = bytes.toString('utf8', start, end);
    if (bytes[start] === quote) return unquote(text);
    return end - start <= longestNull && nullValues.includes(text) ? null : text;
  }

  function copy(
    target: DataView,
    to: number,
    source: DataView,
    start: number,
    end: number,
    escapes: Uint8Array,
  ): number {
    const quotes = source.getUint8(start) === quote ? 1 : 0;
    if (isPlain && quotes === 0 && end - start > longestNull)
      return copyVerbatim(target, to, source, start, end);
    const needsALook =
      quotes === 1
        ? quote !== Ascii.Quote || source.getUint8(end - 1) !== quote
        : end - start <= longestNull && nullLengths.includes(end - start);
    return needsALook
      ? BY_VALUE
      : copyEscaped(target, to, source, start + quotes, end - quotes, escapes, quotes === 1);
  }

  const json: CellCopier = (target, to, source, start, end) => {
    const first = source.getUint8(start);
    if (isPlain && first !== quote && end - start > longestNull)
      return inQuotes(target, to, copyVerbatim(target, to + 1, source, start, end));
    const copiedTo =
      first === quote && quote === Ascii.Quote ? copyQuotedAsJson(target, to, source, start, end) : BY_VALUE;
    return copiedTo === BY_VALUE
      ? inQuotes(target, to, copy(target, to + 1, source, start, end, JSON_ESCAPES))
      : copiedTo;
  };
  const text: CellCopier = (target, to, source, start, end) =>
    copy(target, to, source, start, end, NO_ESCAPES);
  const copyText: CellCopier = (target, to, source, start, end) => {
    const copiedTo = copy(target, to, source, start, end, COPY_ESCAPES);
    // Whether an empty cell is NULL depends on the table's column.
    return copiedTo === to ? BY_VALUE : copiedTo;
  };

  const nulls = nullValues.map((value) => Buffer.from(value));
  return {
    syntax: { format: 'csv', quote, nulls },
    decode,
    copiers: { json, text, copyText },
    jsonForm: quote === Ascii.Quote ? { kind: isPlain ? 'plainCsv' : 'csv', nullLengths } : undefined,
  };
}

/** If quotes are all that it escapes, a quoted cell is a JSON string once each `""` has become `\"`. */
function copyQuotedAsJson(
  target: DataView,
  to: number,
  source: DataView,
  start: number,
  end: number,
): number {
  const copiedTo = copyVerbatim(target, to, source, start, end);
  const closing = end - 1;
  for (let at = start + 1; at < closing; at++) {
    const byte = source.getUint8(at);
    if (byte > Ascii.Quote ? byte !== Ascii.Backslash : byte >= Ascii.Space && byte !== Ascii.Quote) continue;
    if (byte !== Ascii.Quote || source.getUint8(at + 1) !== Ascii.Quote) return BY_VALUE;
    target.setUint8(to + at++ - start, Ascii.Backslash);
  }
  return source.getUint8(closing) === Ascii.Quote ? copiedTo : BY_VALUE;
}

/** A cell with text after its closing quote keeps both quotes. */
function unquote(cell: string): string {
  const quote = cell[0]!;
  let closing = cell.indexOf(quote, 1);
  while (cell[closing + 1] === quote) closing = cell.indexOf(quote, closing + 2);
  const inner = cell.slice(1, closing).replaceAll(quote + quote, () => quote);
  return closing === cell.length - 1 ? inner : quote + inner + cell.slice(closing);
}
