// The dialects with an escape character: Spark's and PHP's `\"`, and the text that MySQL and Postgres export.

import { ABSENT, Ascii, BY_VALUE, type CellCopier, type Chunk } from '@faucet/core';
import type { CellGrid } from '../../../bytes/cell-grid.ts';
import { badLine } from '../../../bytes/file-errors.ts';
import type { UntypedEncoding } from '../../../bytes/untyped-cells.ts';
import { csvEncoding } from './encoding.ts';
import { NEEDS_MORE, RecordSplitter } from './record-splitter.ts';

export interface EscapeDialect {
  readonly quote: number;
  readonly escape: number;
  readonly escape_sequences: boolean;
  readonly trim: boolean;
}

const SEQUENCES: Readonly<Record<string, string>> = {
  0: '\0',
  b: '\b',
  f: '\f',
  n: '\n',
  r: '\r',
  t: '\t',
  v: '\v',
  Z: '\x1a',
};

/** Without sequences, the escape is special only inside quotes, so that an unquoted `C:\new\` stays as it is. */
export class EscapeSplitter extends RecordSplitter {
  constructor(
    file: string,
    delimiter: number,
    private readonly dialect: EscapeDialect,
  ) {
    super(file, delimiter, dialect.quote, dialect.trim);
    this.hasSeenSpecials = true;
  }

  override split(
    chunk: Chunk,
    start: number,
    isLast: boolean,
    grid: CellGrid,
    row: number,
    line: number,
  ): number {
    const { bytes, words } = chunk;
    const { bounds, stride, width } = grid;
    const { quote, escape: escaper, escape_sequences: hasSequences, trim } = this.dialect;
    let [count, at] = [0, start];
    this.lineBreaksInside = 0;
    for (; at === start || bytes[at - 1] === this.delimiter; at++) {
      if (trim) at = this.skipPadding(words, at);
      const cellStart = at;
      let isQuoted = bytes[at] === quote;
      if (isQuoted) at++;
      for (; at < bytes.length && (isQuoted || !this.#endsAt(bytes, at)); at++) {
        if (bytes[at] === escaper && (isQuoted || hasSequences) && at + 1 < bytes.length) at++;
        else if (isQuoted && bytes[at] === quote) {
          isQuoted = bytes[at + 1] === quote;
          if (isQuoted) at++;
        }
        if (bytes[at] === Ascii.LineFeed) this.lineBreaksInside++;
      }
      if (at === bytes.length && !isLast) return NEEDS_MORE;
      if (isQuoted)
        throw badLine(this.file, line, 'a quoted cell is never closed', 'Check quote and escape.');
      if (count < width) {
        bounds[2 * row + count * stride] = cellStart;
        bounds[2 * row + count * stride + 1] = trim ? this.endBeforePadding(words, cellStart, at) : at;
      }
      count++;
    }
    for (let missing = count; missing < width; missing++) bounds[2 * row + missing * stride] = ABSENT;
    this.cellCount = count;
    return at - 1;
  }

  /** MySQL leaves a carriage return in a cell unescaped. */
  #endsAt(bytes: Buffer, at: number): boolean {
    if (bytes[at] !== Ascii.Return) return bytes[at] === this.delimiter || bytes[at] === Ascii.LineFeed;
    return !this.dialect.escape_sequences || (bytes[at + 1] ?? Ascii.LineFeed) === Ascii.LineFeed;
  }
}

export function escapeEncoding(dialect: EscapeDialect, nullValues: readonly string[]): UntypedEncoding {
  const [quote, escaper] = [String.fromCharCode(dialect.quote), String.fromCharCode(dialect.escape)];
  const nulls = dialect.escape_sequences ? [...nullValues, `${escaper}N`] : nullValues;
  const plain = csvEncoding(dialect.quote, nulls);

  function unescaped(cell: string): string {
    const isQuoted = cell.length > 1 && cell.startsWith(quote) && cell.endsWith(quote);
    if (!isQuoted && !dialect.escape_sequences) return cell;
    const inner = isQuoted ? cell.slice(1, -1) : cell;
    let text = '';
    for (let at = 0; at < inner.length; at++) {
      const [char, next] = [inner[at]!, inner[at + 1]];
      if (char === escaper && dialect.escape_sequences && next !== undefined)
        text += SEQUENCES[inner[++at]!] ?? next;
      else if (char === escaper && (next === quote || next === escaper)) text += inner[++at];
      else text += isQuoted && char === quote && next === quote ? inner[++at] : char;
    }
    return text;
  }

  function unlessEscaped(copy: CellCopier): CellCopier {
    return (target, to, source, start, end) => {
      for (let at = start; at < end; at++) if (source.getUint8(at) === dialect.escape) return BY_VALUE;
      return copy(target, to, source, start, end);
    };
  }

  return {
    syntax: plain.syntax,
    decode(bytes, start, end) {
      const cell = bytes.toString('utf8', start, end);
      return cell.includes(escaper) && !nulls.includes(cell)
        ? unescaped(cell)
        : plain.decode(bytes, start, end);
    },
    copiers: Object.fromEntries(
      Object.entries(plain.copiers).map(([name, copy]) => [name, unlessEscaped(copy)]),
    ),
  };
}
