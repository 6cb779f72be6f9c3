import { isUtf8 } from 'node:buffer';
import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import {
  Ascii,
  type Batch,
  type Cell,
  Chunk,
  FaucetError,
  isList,
  isMap,
  type JsonPath,
  JsonReader,
  jsonPathMatches,
  jsonPathValue,
  LIMITS,
  MemoryBudget,
  parseJson,
  parseJsonPath,
  stringifyJson,
  type Value,
} from '@faucet/core';
import { asUtf8, checkEncoding } from '@faucet/files/bytes/text-encoding.ts';
import { faultIn, RecordCollector } from '@faucet/files/formats/json/record-collector.ts';
import { parseRecordsPath } from '@faucet/files/formats/json/records-path.ts';
import { JsonSkimmer, Skim } from '@faucet/files/formats/json/skimmer.ts';
import { type Answer, headerOf } from '@faucet/net';
import { BUSY_HINT, refuseExcuse, refuseFailure, refuseMessage, refuseWrongPath } from './non-pages.ts';
import type { RestOptions } from './options.ts';

const BOM = Buffer.from('\ufeff');

const READ_LIMITS = { batch_size: 1000, max_record_bytes: LIMITS.responseBytes };
const NO_RECORDS = Buffer.from('[]');
/** What a page holds for each record until it ends: its bounds, its line and its place in a batch. */
const RECORD_BYTES = 64;
const NO_CONTENT = 204;

/** The records of one answer, as raw cells where they lie. */
interface Records {
  readonly batches: readonly Batch[];
  /** Those that are JSON, but cannot be a row. */
  readonly unfit: readonly { readonly problem: string; readonly text: string }[];
  /** Their array, as it was written. */
  readonly bytes: Buffer;
  /** The text of a row of the batches, counting through them all. */
  recordBytes(index: number): Buffer;
}

export interface Page extends Records {
  readonly answer: Answer;
  readonly recordCount: number;
  /** The first match of a JSONPath in the answer. */
  valueAt(path: string): Cell;
  /** What lies around the records. Undefined if they are the whole answer. */
  readonly envelope: Cell;
}

/** Finds the records in the answers of one pass. */
export class PageParser {
  readonly #collector: RecordCollector;
  /** Set if the path is only keys, which are followed without decoding what lies beside them. */
  readonly #keys: readonly string[] | undefined;
  readonly #path: JsonPath;
  /** The start of the path that every page has, with records or without: `$.edges` of `$.edges[*].node`. */
  readonly #stem: JsonPath;
  #hasFoundRecords = false;
  /** The first answer, or an empty list if it was a list. */
  #first: Cell;

  constructor(private readonly options: Pick<RestOptions, 'records_path' | 'allow_missing_records'>) {
    const { records_path: text } = options;
    this.#collector = new RecordCollector('the answer', READ_LIMITS);
    this.#keys = text === undefined ? [] : parseRecordsPath(text);
    this.#path = parseJsonPath(text ?? '$')!;
    this.#stem = stemOf(this.#path);
  }

  /** Its errors do not say which request they are of. */
  async parse(answer: Answer): Promise<Page> {
    const chunk = new Chunk([await utf8Of(answer)]);
    const { bytes } = chunk;
    if (bytes.length === 0) {
      if (answer.status !== NO_CONTENT)
        throw new FaucetError('READ_FAILED', `the answer is HTTP ${answer.status} with no body`, {
          hint: BUSY_HINT,
        });
      return pageOf(answer, this.#collect(new Chunk([NO_RECORDS]), 0), () => null, undefined);
    }
    let whole: Cell;
    const document = (): Value => {
      whole ??= parseJson(bytes);
      return whole;
    };
    const start = this.#keys && startOfArray(bytes, this.#keys);
    if (start === undefined) {
      const matches = this.#matchesIn(document());
      const records = this.#collect(new Chunk([Buffer.from(stringifyJson(matches))]), 0);
      // Records that are no list would pass for part of what is around them.
      const isListed = this.#keys === undefined || matches.length === 0;
      return pageOf(answer, records, document, isListed ? document() : undefined);
    }
    this.#first ??= [];
    const records = this.#collect(chunk, start);
    const envelope = parseJson(
      Buffer.concat([bytes.subarray(0, start), NO_RECORDS, bytes.subarray(start + records.bytes.length)]),
    );
    const rootFor = (path: JsonPath): Value => (leadsElsewhere(path, this.#keys!) ? envelope : document());
    const page = pageOf(answer, records, rootFor, envelope);
    if (page.recordCount > 0) return page;
    refuseFailure(envelope);
    refuseExcuse(envelope, true);
    return page;
  }

  /** A match that is a list stands for its elements. */
  #matchesIn(document: Value): readonly Value[] {
    this.#first ??= isList(document) ? [] : document;
    if (this.#stem.length === 0) refuseMessage(document, this.#first, this.options.records_path === '$');
    const target = jsonPathValue(document, this.#stem);
    if (target === undefined) return this.#withoutList(document);
    const found = jsonPathMatches(document, this.#path);
    if (this.#keys !== undefined && target !== null && !isMap(target)) {
      const subject = this.#keys.length === 0 ? 'the answer is' : 'records_path leads to';
      throw new FaucetError('BAD_INPUT', `${subject} neither a list nor an object`);
    }
    const matches =
      this.#keys === undefined ? found.flatMap((match) => (isList(match) ? match : [match])) : found;
    if (target !== null && matches.length > 0) return matches;
    refuseFailure(document);
    refuseExcuse(document, target !== null);
    return [];
  }

  /** Some servers leave out an empty list, but nothing tells that from a fault sent with a 200. */
  #withoutList(document: Value): readonly Value[] {
    refuseFailure(document);
    if (!this.#hasFoundRecords) refuseWrongPath(document, this.#path);
    if (this.options.allow_missing_records) {
      refuseExcuse(document, false);
      return [];
    }
    throw new FaucetError('READ_FAILED', 'the answer has nothing at records_path', {
      hint: `${BUSY_HINT} If it leaves out the list when there are no records, set allow_missing_records: true.`,
    });
  }

  #collect(chunk: Chunk, start: number): Records {
    const { bytes } = chunk;
    const batches: Batch[] = [];
    const unfit: Records['unfit'][number][] = [];
    const bounds: number[] = [];
    const flush = (): number => batches.push(...[this.#collector.takeBatch(chunk) ?? []].flat());
    const array = new JsonReader(bytes, start, bytes.length);
    const budget = new MemoryBudget('the records of the answer', 'Ask for smaller pages.');
    const skimmer = new JsonSkimmer(chunk, bytes.length);
    for (let more = array.enter(Ascii.CloseBracket); more; more = array.next(Ascii.CloseBracket)) {
      this.#hasFoundRecords = true;
      budget.spend(RECORD_BYTES);
      if (array.peek() !== Ascii.OpenBrace) {
        flush();
        return { ...this.#collect(asObjects(bytes, start), 0), bytes: valueBytes(bytes, start) };
      }
      const end = this.#collector.skim(skimmer, array.offset, 1);
      if (end === Skim.Failed) {
        const text = valueBytes(bytes, array.offset);
        budget.spend(2 * RECORD_BYTES + text.length);
        unfit.push({ problem: faultIn(new JsonReader(text, 0, text.length)).message, text: text.toString() });
        array.offset += text.length;
      } else {
        this.#collector.keep(1);
        bounds.push(array.offset, end);
        array.offset = end;
      }
      if (this.#collector.isFull) flush();
    }
    flush();
    const recordBytes = (index: number): Buffer => bytes.subarray(bounds[2 * index], bounds[2 * index + 1]);
    return { batches, unfit, bytes: bytes.subarray(start, array.offset), recordBytes };
  }
}

function pageOf(answer: Answer, records: Records, rootFor: (path: JsonPath) => Value, envelope: Cell): Page {
  return {
    answer,
    ...records,
    envelope,
    recordCount: records.batches.reduce((sum, { rowCount }) => sum + rowCount, records.unfit.length),
    valueAt(text: string): Cell {
      const path = parseJsonPath(text)!;
      return jsonPathValue(rootFor(path), path);
    },
  };
}

/** Undefined for the ways of saying "none". */
export function scalarAt(page: Page, path: string): Cell {
  const value = page.valueAt(path);
  if (isList(value) || isMap(value))
    throw new FaucetError('BAD_INPUT', `${path} is a list or an object, not text or a number`);
  return value === null || value === '' || value === false ? undefined : value;
}

function stemOf(path: JsonPath): JsonPath {
  const end = path.findIndex(({ kind }) => kind !== 'key' && kind !== 'descendants');
  return end < 0 ? path : path.slice(0, end);
}

/** Whether the path turns away from these keys before it could reach the records. */
function leadsElsewhere(path: JsonPath, keys: readonly string[]): boolean {
  const turn = keys.findIndex((key, index) => path[index]?.kind !== 'key' || path[index].key !== key);
  return path[turn]?.kind === 'key';
}

/** The array at `start`, with each element that is not an object as the field `value` of one. */
function asObjects(bytes: Buffer, start: number): Chunk {
  const elements = new JsonReader(bytes, start, bytes.length).readValue() as readonly Value[];
  const objects = elements.map((each) => (isMap(each) ? each : new Map([['value', each]])));
  return new Chunk([Buffer.from(stringifyJson(objects))]);
}

/** The body with no BOM. A charset counts only for one that is not UTF-8, as many servers name Latin-1 for anything. */
async function utf8Of(answer: Answer): Promise<Buffer> {
  const { body } = answer;
  if (isUtf8(body)) return body.subarray(0, BOM.length).equals(BOM) ? body.subarray(BOM.length) : body;
  const charset = /charset="?([\w-]+)/i.exec(headerOf(answer, 'content-type') ?? '')?.[1] ?? 'utf-8';
  const converted = await buffer(
    asUtf8(Readable.from([body]), (await checkEncoding(charset)).length === 0 ? charset : 'utf-8'),
  );
  if (isUtf8(converted)) return converted;
  throw new FaucetError('BAD_INPUT', 'the answer is not valid text in UTF-8, nor in a charset that it names');
}

function valueBytes(bytes: Buffer, start: number): Buffer {
  const reader = new JsonReader(bytes, start, bytes.length);
  reader.skipValue();
  return bytes.subarray(start, reader.offset);
}

/** The offset of the array that these keys lead to, or undefined if they lead to none. */
function startOfArray(bytes: Buffer, keys: readonly string[]): number | undefined {
  const reader = new JsonReader(bytes, 0, bytes.length);
  for (const key of keys) {
    let more = reader.peek() === Ascii.OpenBrace && reader.enter(Ascii.CloseBrace);
    for (; more && reader.readKey() !== key; more = reader.next(Ascii.CloseBrace)) reader.skipValue();
    if (!more) return undefined;
  }
  return reader.peek() === Ascii.OpenBracket ? reader.offset : undefined;
}
