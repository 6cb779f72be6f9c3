// The kernels are loops over bytes in WebAssembly, which has vector instructions. Their source is in ../../kernels.

import { Ascii, type Chunk, type JsonForm } from '@faucet/core';
import { KERNELS_BASE64 } from './compiled.ts';
import { BLOCK_BYTES, CHUNK_AT, MEMORY_BYTES } from './layout.ts';

const PAGE_BYTES = 64 * 1024;
/** For fewer rows, copying their chunk in could cost more than a kernel saves. */
export const FEWEST_KERNEL_ROWS = 16;
/** Compiling the kernels takes as long as they save on these, so a small job does without. */
const ROWS_BEFORE_KERNELS = 4000;

/** A set of lengths has a bit for each, and the last stands for all longer ones. */
export function lengthBit(length: number): number {
  return 1 << Math.min(length, 31);
}

export function nullBitsOf({ nullLengths = [] }: JsonForm): number {
  return nullLengths.reduce((all, length) => all | lengthBit(length), 0);
}

interface Exports {
  start(): void;
  splitCsv(...numbers: number[]): number;
  splitEnd(): number;
  splitLine(): number;
  splitSawSpecials(): number;
  areKnownCells(
    count: number,
    hasQuotes: boolean,
    seen: number,
    mostWhole: number,
    mostScale: number,
  ): number;
  digestTexts(count: number): void;
  packSnappy(start: number, end: number, table: number, to: number): number;
  unpackSnappy(start: number, end: number, history: number, to: number, roomEnd: number): number;
  snappyOutputEnd(): number;
  spellIntegers(count: number, kind: number, digits: number, origin: number): number;
  packCsvNumbers(
    rowCount: number,
    nullLengths: number,
    width: number,
    scale: number,
    limit: number,
    isSigned: boolean,
  ): void;
  packCsvTexts(rowCount: number, nullLengths: number): void;
  doubleSpelt(high: number, low: number, scale: number, near: number): number;
  skimJson(...numbers: number[]): number;
  flattenJson(scope: number, chunkLength: number, rowCount: number): number;
  listSkimmedKeys(): number;
  skimEnd(): number;
  skimCellCount(): number;
  skimLineFeeds(): number;
  spellPackedCells(...numbers: number[]): number;
  writeLoadData(columnCount: number, rowCount: number, first: number): number;
  loadDataEnd(): number;
  writeJsonLines(columnCount: number, rowCount: number): void;
}

/** What `writeJsonLines` calls. */
export interface JsonOutput {
  flush(to: number): void;
  writeValue(column: number, row: number, to: number): number;
}

/** Node's types leave this global out. */
declare const WebAssembly: {
  Memory: new (pages: { initial: number; maximum: number }) => { buffer: ArrayBuffer };
  Module: new (bytes: Uint8Array) => object;
  Instance: new (module: object, imports: object) => { exports: Exports };
};

/** One for each thread. No call keeps anything in its memory for a later one, but for the chunk and the keys of JSON. */
export class Kernels {
  static #own: Kernels | undefined;
  static #rowsWithout = 0;
  readonly bytes: Buffer;
  readonly words: DataView;
  readonly ints: Int32Array;
  readonly call: Exports;
  output: JsonOutput | undefined;
  /** What skimming calls for a key that it has not met: its id, or -1 to give up the record. */
  idOfKey: ((address: number) => number) | undefined;
  #chunk: Chunk | undefined;

  /** Undefined where they would not pay. The caller then does `rowsWithout` of the batch's rows itself. */
  static forBatch(rowCount: number, rowsWithout: number = rowCount): Kernels | undefined {
    if (rowCount < FEWEST_KERNEL_ROWS) return undefined;
    Kernels.#rowsWithout += rowsWithout;
    return Kernels.#rowsWithout > ROWS_BEFORE_KERNELS ? Kernels.get() : Kernels.#own;
  }

  static get(): Kernels {
    Kernels.#own ??= new Kernels();
    return Kernels.#own;
  }

  private constructor() {
    const pages = Math.ceil(MEMORY_BYTES / PAGE_BYTES);
    const memory = new WebAssembly.Memory({ initial: pages, maximum: pages });
    const output: JsonOutput = {
      flush: (to) => this.output!.flush(to),
      writeValue: (column, row, to) => this.output!.writeValue(column, row, to),
    };
    const module = new WebAssembly.Module(Buffer.from(KERNELS_BASE64, 'base64'));
    this.call = new WebAssembly.Instance(module, {
      env: { memory },
      'json-rows': output,
      'json-records': { idOfKey: (address: number) => this.idOfKey!(address) },
    }).exports;
    this.call.start();
    this.bytes = Buffer.from(memory.buffer);
    this.words = new DataView(memory.buffer);
    this.ints = new Int32Array(memory.buffer);
  }

  /** Puts a chunk of at most MOST_TEXT_BYTES at CHUNK_AT. */
  load(chunk: Chunk): void {
    if (chunk === this.#chunk) return;
    const end = CHUNK_AT + chunk.bytes.length;
    this.bytes.set(chunk.bytes, CHUNK_AT);
    this.bytes.fill(Ascii.LineFeed, end, end + BLOCK_BYTES);
    this.#chunk = chunk;
  }
}
