import { type CellEncoding, type Chunk, FaucetError } from '@faucet/core';
import { CellGrid } from '../../../bytes/cell-grid.ts';
import type { Line } from '../../table-edges.ts';
import { NEEDS_MORE, type RecordSplitter } from '../cells/record-splitter.ts';

/** Enough to tell a header or a note by. */
const MOST_CELLS = 256;

/** Reads single records as text, for a look ahead at what surrounds the table. */
export class LineReader {
  readonly #grid = new CellGrid(MOST_CELLS, 1);

  constructor(
    private readonly splitter: RecordSplitter,
    private readonly encoding: CellEncoding,
  ) {}

  /** A blank line has no cells. Undefined for a record that is unfinished or broken, which the scanner will come to. */
  read(chunk: Chunk, start: number, isLast: boolean): { cells: Line; end: number } | undefined {
    let end: number;
    try {
      end = this.splitter.split(chunk, start, isLast, this.#grid, 0, 0);
    } catch (thrown) {
      if (thrown instanceof FaucetError) return undefined;
      throw thrown;
    }
    if (end === NEEDS_MORE) return undefined;
    const { bounds } = this.#grid;
    const cells = Array.from({ length: Math.min(this.splitter.cellCount, MOST_CELLS) }, (_, index) =>
      String(this.encoding.decode(chunk.bytes, bounds[2 * index]!, bounds[2 * index + 1]!) ?? ''),
    );
    return { cells: cells.length === 1 && cells[0]!.trim() === '' ? [] : cells, end };
  }
}
