// What a file's first lines say of its delimiter, and of where its header is.

import { Ascii, type Chunk } from '@faucet/core';
import { filledIn, headerIndex, LINES_TO_SEE, type Line } from '../../table-edges.ts';
import { COMMON_DELIMITERS } from '../cells/dialect.ts';
import type { LineReader } from './line-reader.ts';

interface Sample {
  readonly delimiter: number;
  readonly lines: readonly Line[];
  readonly starts: readonly number[];
}

export class FirstLines {
  readonly #samples = new Map<number, Sample>();

  constructor(
    private readonly chunk: Chunk,
    private readonly start: number,
    private readonly isLast: boolean,
    private readonly readerFor: (delimiter: number) => LineReader,
  ) {}

  /** The one of these delimiters that gives every line the same number of cells, if only one does. */
  onlyEven(delimiters: readonly number[]): number | undefined {
    const even = delimiters.filter((delimiter) => {
      const [header, ...rows] = this.#sample(delimiter).lines.filter((line) => line.length > 0);
      return rows.length > 0 && rows.every((row) => row.length === header!.length);
    });
    return even.length === 1 ? even[0] : undefined;
  }

  /** Whether the first line, split by this delimiter, may be a title, and too few lines have come to tell. */
  needsMore(delimiter: number | undefined): boolean {
    if (this.isLast) return false;
    if (delimiter === undefined)
      return COMMON_DELIMITERS.some((each) => {
        const { lines } = this.#sample(each);
        return lines.length < LINES_TO_SEE && lines.some((line) => line.length > 1);
      });
    const { lines } = this.#sample(delimiter);
    return lines.length < LINES_TO_SEE && lines[0]?.at(-1) === '';
  }

  /** The header, if it is below a title. `own` is the first line's delimiter, which is the file's if `isKnown`. */
  headerBelowTitle(
    own: number | undefined,
    isKnown: boolean,
  ): { start: number; delimiter: number } | undefined {
    const delimiters = own !== undefined && (isKnown || this.#startsEven(own)) ? [own] : COMMON_DELIMITERS;
    const found = delimiters.flatMap((delimiter) => {
      const { lines, starts } = this.#sample(delimiter);
      const index = headerIndex(lines);
      const [header = [], next = header] = lines.slice(index).filter((line) => line.length > 0);
      const isTable = index > 0 && next.length === header.length;
      return isTable ? [{ start: starts[index]!, delimiter, names: filledIn(header).length }] : [];
    });
    return found.sort((a, b) => b.names - a.names)[0];
  }

  #startsEven(delimiter: number): boolean {
    const [first, second = first] = this.#sample(delimiter).lines.filter((line) => line.length > 0);
    return first?.length === second?.length;
  }

  #sample(delimiter: number): Sample {
    const known = this.#samples.get(delimiter);
    if (known !== undefined) return known;
    const reader = this.readerFor(delimiter);
    const { bytes } = this.chunk;
    const [lines, starts]: [Line[], number[]] = [[], []];
    for (let at = this.start; at < bytes.length && lines.length < LINES_TO_SEE; ) {
      const line = reader.read(this.chunk, at, this.isLast);
      if (line === undefined) break;
      lines.push(line.cells);
      starts.push(at);
      at = line.end;
      while (bytes[at] === Ascii.Return && bytes[at + 1] === Ascii.Return) at++;
      at += bytes[at] === Ascii.Return && bytes[at + 1] === Ascii.LineFeed ? 2 : 1;
    }
    const sample = { delimiter, lines, starts };
    this.#samples.set(delimiter, sample);
    return sample;
  }
}
