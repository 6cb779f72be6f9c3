// A worker thread's side. It does only what is ordinary: a bad row, a warning or a field that the head did not have
// sends the range back, and the main thread then does it with its dead letters, its log and its lineage.

import {
  type Batch,
  ByteWriter,
  copyInto,
  type EncodedRows,
  type Field,
  KnownRecordFields,
  type Logger,
  presentFields,
  type Recipe,
  type Transform,
} from '@faucet/core';
import type { RangeJob, RangeResult, RangeTask } from '../bytes/ranges.ts';
import { ScanFeed } from '../bytes/scan-batches.ts';
import { InferredTable, withInferredTypes } from '../inference/inferred-table.ts';
import { CHUNK_BYTES } from '../location.ts';
import { encoderFrom, scannerFrom } from './recipes.ts';

export type TransformMaker = (recipe: Recipe, log: Logger) => Transform | Promise<Transform>;

/** What is done with the batches of one range after another. */
interface Consumer {
  add(batch: Batch, isHead: boolean): void | Promise<void>;
  /** Output goes here while it fits. */
  begin?(room: Uint8Array): void;
  /** The output of the batches since the last call. */
  take(): unknown;
}

const NO_ROOM = new Uint8Array(0);

export class RangeWorker {
  #state: { readonly feed: ScanFeed; readonly consumer: Consumer } | undefined;
  #isUnusual = false;

  constructor(
    private readonly job: RangeJob,
    private readonly makeTransform: TransformMaker,
  ) {}

  /** `afterPart` is called as each part's batches are let go. */
  async run(
    parts: readonly Uint8Array[],
    room: Uint8Array = NO_ROOM,
    afterPart?: () => void,
  ): Promise<RangeResult | undefined> {
    const result = await this.#run(parts, room, afterPart).catch(() => undefined);
    // The scanner may stand anywhere now.
    if (result === undefined) this.#state = undefined;
    return result;
  }

  async #run(
    parts: readonly Uint8Array[],
    room: Uint8Array,
    afterPart?: () => void,
  ): Promise<RangeResult | undefined> {
    this.#state ??= await this.#scanHead();
    const { feed, consumer } = this.#state;
    const first = feed.scanner.ranges!.lineBetweenRecords();
    this.#isUnusual = first === undefined || feed.waitingBytes > 0;
    consumer.begin?.(room);
    for (const part of parts) {
      for (const batch of feed.add([part])) await consumer.add(batch, false);
      afterPart?.();
      if (this.#isUnusual) return undefined;
    }
    const last = feed.scanner.ranges!.lineBetweenRecords();
    if (last === undefined || feed.waitingBytes > 0) return undefined;
    return { lineCount: last - first!, output: consumer.take() };
  }

  async #scanHead(): Promise<{ feed: ScanFeed; consumer: Consumer }> {
    const { scanner, limits, head, task } = this.job;
    const notice = (): void => {
      this.#isUnusual = true;
    };
    const feed = new ScanFeed(scannerFrom(scanner, notice), limits);
    const consumer = task.kind === 'survey' ? surveying() : await encoding(task, this.makeTransform, notice);
    for (const batch of feed.add([head])) await consumer.add(batch, true);
    consumer.take();
    return { feed, consumer };
  }
}

function surveying(): Consumer {
  let table = new InferredTable();
  return {
    add: (batch) => table.add(batch),
    take(): unknown {
      const { findings } = table;
      table = new InferredTable();
      return findings;
    },
  };
}

async function encoding(
  task: RangeTask & { kind: 'encode' },
  makeTransform: TransformMaker,
  notice: () => void,
): Promise<Consumer> {
  const log: Logger = { debug(): void {}, info: notice, warn: notice, error: notice };
  const transforms = await Promise.all(task.transforms.map((recipe) => makeTransform(recipe, log)));
  const encoder = await encoderFrom(task.encoder, log);
  const typed = task.types && withInferredTypes(task.types);
  const [read, written] = [new KnownFields(notice), new KnownFields(notice)];
  const out = new ByteWriter();
  let parts: Uint8Array[] = [];
  let room: Uint8Array = NO_ROOM;
  let [rowsRead, rowCount, adjustedBefore] = [0, 0, 0];
  return {
    begin(given: Uint8Array): void {
      room = given;
    },
    async add(scanned: Batch, isHead: boolean): Promise<void> {
      let batch = typed?.(scanned) ?? scanned;
      rowsRead += batch.rowCount;
      read.check(batch, isHead);
      for (const transform of transforms) batch = await transform.apply(batch);
      if (batch.rowCount === 0) return;
      rowCount += batch.rowCount;
      written.check(batch, isHead);
      encoder.encode(batch, out);
      if (out.length === 0) return;
      const part = out.length <= room.length ? room.subarray(0, out.length) : new Uint8Array(out.length);
      room = room.subarray(out.length);
      copyInto(Buffer.from(part.buffer), part.byteOffset, out.drain());
      const last = parts.at(-1);
      if (last?.buffer !== part.buffer || last.length >= CHUNK_BYTES) parts.push(part);
      else parts[parts.length - 1] = new Uint8Array(last.buffer, last.byteOffset, last.length + part.length);
    },
    take(): EncodedRows {
      const adjusted = encoder.valuesAdjusted ?? 0;
      const rows = { rowsRead, rowCount, parts, valuesAdjusted: adjusted - adjustedBefore };
      [rowsRead, rowCount, adjustedBefore, parts] = [0, 0, adjusted, []];
      room = NO_ROOM;
      return { ...rows, pages: encoder.takePages?.() };
    },
  };
}

/** The fields of the head, with their origins. The main thread has seen those too, so they teach lineage nothing. */
class KnownFields {
  readonly #known = new Set<string>();
  readonly #checked = new WeakSet<Field>();
  readonly #inRecords = new KnownRecordFields((field) => this.#knows(field, false));

  constructor(private readonly onUnknown: () => void) {}

  check(batch: Batch, isHead: boolean): void {
    if (this.#inRecords.unknownIn(batch)?.size === 0) return;
    for (const { field } of batch.rowCount > 0 ? presentFields(batch) : [])
      if (!this.#knows(field, isHead)) this.onUnknown();
  }

  #knows(field: Field, learns: boolean): boolean {
    if (this.#checked.has(field)) return true;
    const key = JSON.stringify([field.name, field.origins]);
    if (learns) this.#known.add(key);
    if (this.#known.has(key)) this.#checked.add(field);
    return this.#known.has(key);
  }
}
