import type { Chunk } from '@faucet/core';
import type { CellGrid } from '../../../bytes/cell-grid.ts';
import { Kernels } from '../../../kernels/instance.ts';
import { BOUNDS_AT, LINES_AT, MOST_TEXT_BYTES } from '../../../kernels/layout.ts';
import type { RecordSplitter } from './record-splitter.ts';

const TAIL_BYTES = 4;
/** A shorter run does not pay for its call, so the next rows are not tried. */
const SHORTEST_RUN = 4;
const ROWS_LEFT_UNTRIED = 32;

/** Splits runs of records that have the header's width, only well-formed quotes, and no look of a footer or a header. */
export class OrdinaryRows {
  /** After the last run: the offset past its line break, and the line that starts there. */
  end = 0;
  line = 0;
  #untried = 0;

  constructor(
    private readonly splitter: RecordSplitter,
    private readonly mostRecordBytes: number,
    private readonly header: Buffer | undefined,
  ) {}

  /** Fills the grid and `lines` from `first` on, and gives the row after the last that it filled. */
  split(
    chunk: Chunk,
    start: number,
    line: number,
    grid: CellGrid,
    lines: Float64Array,
    first: number,
    footerColumn = -1,
  ): number {
    const { splitter, header } = this;
    const { width, capacity, stride, bounds } = grid;
    const { length } = chunk.bytes;
    if (this.#untried-- > 0 || length > MOST_TEXT_BYTES) return first;
    if (header !== undefined && header.length < TAIL_BYTES) return first;
    const kernels = Kernels.forBatch(capacity, 1);
    if (kernels === undefined) return first;
    const { call, ints } = kernels;
    kernels.load(chunk);
    const last = call.splitCsv(
      start,
      length,
      line,
      splitter.delimiter,
      width,
      first,
      capacity,
      this.mostRecordBytes,
      footerColumn,
      header?.length ?? -TAIL_BYTES,
      header?.readInt32LE(header.length - TAIL_BYTES) ?? 0,
    );
    this.#untried = last - first < SHORTEST_RUN ? ROWS_LEFT_UNTRIED : 0;
    if (last === first) return first;
    for (let at = 2 * first; at < bounds.length; at += stride)
      bounds.set(ints.subarray(BOUNDS_AT / 4 + at, BOUNDS_AT / 4 + at + 2 * (last - first)), at);
    lines.set(new Float64Array(ints.buffer, LINES_AT + 8 * first, last - first), first);
    this.end = call.splitEnd();
    this.line = call.splitLine();
    splitter.hasSeenSpecials ||= call.splitSawSpecials() !== 0;
    return last;
  }
}
