import { type Batch, type CellEncoding, Chunk, type Field, RawCells } from '@faucet/core';
import type { TempFile } from '../temp-file.ts';

type Stretch = readonly [start: number, end: number];

interface KeptBatch {
  /** Without its cells and row numbers. */
  readonly outline: Batch;
  readonly columns: readonly { readonly field: Field; readonly encoding: CellEncoding }[];
  readonly chunk: Stretch;
  /** The row numbers, then the bounds of each column. */
  readonly numbers: Stretch;
}

/** Batches on disk, for a format that is slower to parse than they are to read back. A batch's cells are raw, in one chunk. */
export class KeptBatches {
  readonly #batches: (KeptBatch | Batch)[] = [];
  #last: { readonly chunk: Chunk; readonly stretch: Stretch } | undefined;

  constructor(private readonly temp: TempFile) {}

  async add(batch: Batch): Promise<void> {
    const { rowCount, places } = batch;
    if (rowCount === 0) return void this.#batches.push(batch);
    const cells = batch.columns.map((column) => column.cells as RawCells);
    const { chunk } = cells[0]!;
    if (this.#last?.chunk !== chunk) this.#last = { chunk, stretch: await this.#put(chunk.bytes) };
    const numbers = new Int32Array(rowCount * (1 + 2 * cells.length));
    numbers.set(places.numbers);
    for (const [index, { bounds }] of cells.entries()) numbers.set(bounds, rowCount * (1 + 2 * index));
    this.#batches.push({
      outline: { ...batch, columns: [], places: { ...places, numbers: [] } },
      columns: batch.columns.map(({ field }, index) => ({ field, encoding: cells[index]!.encoding })),
      chunk: this.#last.stretch,
      numbers: await this.#put(new Uint8Array(numbers.buffer)),
    });
  }

  /** Lets go of the last chunk. */
  end(): void {
    this.#last = undefined;
  }

  async *read(signal: AbortSignal): AsyncGenerator<Batch> {
    for (const kept of this.#batches) {
      signal.throwIfAborted();
      yield 'outline' in kept ? await this.#restore(kept) : kept;
    }
    this.end();
  }

  async #restore({ outline, columns, chunk: stretch, numbers: place }: KeptBatch): Promise<Batch> {
    if (this.#last?.stretch !== stretch)
      this.#last = { chunk: new Chunk([await this.temp.read(...stretch)]), stretch };
    const { chunk } = this.#last;
    const { rowCount } = outline;
    const numbers = new Int32Array((await this.temp.read(...place)).buffer);
    const boundsOf = (index: number): Int32Array =>
      numbers.subarray(rowCount * (1 + 2 * index), rowCount * (3 + 2 * index));
    return {
      ...outline,
      places: { ...outline.places, numbers: numbers.subarray(0, rowCount) },
      columns: columns.map(({ field, encoding }, index) => ({
        field,
        cells: new RawCells(chunk, boundsOf(index), encoding),
      })),
    };
  }

  async #put(bytes: Uint8Array): Promise<Stretch> {
    const start = this.temp.size;
    await this.temp.append(bytes);
    return [start, this.temp.size];
  }
}
