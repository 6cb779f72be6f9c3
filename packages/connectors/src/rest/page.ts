import {
  Ascii,
  type Batch,
  type Cell,
  Chunk,
  didYouMean,
  FaucetError,
  isList,
  isMap,
  type JsonPath,
  JsonReader,
  JsonSyntaxError,
  jsonPathMatches,
  jsonPathValue,
  LIMITS,
  parseJson,
  parseJsonPath,
  quoted,
  stringifyJson,
  textOf,
  type Value,
  type ValueMap,
} from '@faucet/core';
import type { Answer } from '../http/wire.ts';
import { RecordCollector } from '../json/record-collector.ts';
import { parseRecordsPath } from '../json/records-path.ts';
import { startOfArray, utf8Of, valueBytes } from './json-body.ts';

const READ_LIMITS = { batch_size: 1000, max_record_bytes: LIMITS.responseBytes };
const NO_RECORDS = Buffer.from('[]');
const ERROR_KEYS = ['error', 'errors'];
const SUCCESS_KEYS = ['ok', 'success'];

/** The records of one answer, as raw cells where they lie. */
interface Records {
  readonly batches: readonly Batch[];
  /** Those that are JSON, but cannot be a row. */
  readonly unfit: readonly { readonly problem: string; readonly text: string }[];
  /** Their array, as it was written. */
  readonly bytes: Buffer;
}

export interface Page extends Records {
  readonly answer: Answer;
  readonly recordCount: number;
  /** Whether `records_path` names a key that the answer lacks. */
  readonly lacksPath: boolean;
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
  #hasFoundRecords = false;

  constructor(private readonly recordsPath: string | undefined) {
    this.#collector = new RecordCollector('the answer', READ_LIMITS);
    this.#keys = recordsPath === undefined ? [] : parseRecordsPath(recordsPath);
  }

  /** Its errors do not say which request they are of. An answer with no body has no records. */
  async parse(answer: Answer): Promise<Page> {
    const chunk = new Chunk([await utf8Of(answer)]);
    const { bytes } = chunk;
    let whole: Cell;
    const document = (): Value => {
      whole ??= bytes.length === 0 ? null : parseJson(bytes);
      return whole;
    };
    const start = this.#keys && startOfArray(bytes, this.#keys);
    if (start === undefined) {
      const matches = this.#matchesIn(document());
      const records = this.#collect(new Chunk([Buffer.from(stringifyJson(matches ?? []))]), 0);
      // Records that are no list would pass for part of what is around them.
      const isListed = this.#keys === undefined || !matches?.length;
      return pageOf(answer, records, matches === undefined, document, isListed ? document() : undefined);
    }
    const records = this.#collect(chunk, start);
    const envelope = parseJson(
      Buffer.concat([bytes.subarray(0, start), NO_RECORDS, bytes.subarray(start + records.bytes.length)]),
    );
    const rootFor = (path: JsonPath): Value => (leadsElsewhere(path, this.#keys!) ? envelope : document());
    return pageOf(answer, records, false, rootFor, envelope);
  }

  /** A match that is a list stands for its elements. Undefined if the path leads nowhere. */
  #matchesIn(document: Value): readonly Value[] | undefined {
    const path = parseJsonPath(this.recordsPath ?? '$')!;
    const matches = jsonPathMatches(document, path);
    if (this.#keys === undefined) return matches.flatMap((match) => (isList(match) ? match : [match]));
    const target = jsonPathValue(document, path.slice(0, this.#keys.length));
    if (isMap(target)) return matches;
    if (target !== undefined && target !== null) {
      const subject = this.#keys.length === 0 ? 'the answer is' : 'records_path leads to';
      throw new FaucetError('BAD_INPUT', `${subject} neither a list nor an object`);
    }
    if (document !== null) this.#checkEmptiness(document, target === undefined);
    return target === undefined && document !== null ? undefined : [];
  }

  /** Many servers leave out an empty list. That must not hide a slip in the path, or an error sent with a 200. */
  #checkEmptiness(document: Value, isMissing: boolean): void {
    if (isMap(document) && reportsFailure(document))
      throw new FaucetError('READ_FAILED', 'the answer has an error, and no records');
    if (!isMissing || this.#hasFoundRecords) return;
    let holder = document;
    for (const key of this.#keys!) {
      const next = isMap(holder) ? holder.get(key) : undefined;
      if (next !== undefined) {
        holder = next;
        continue;
      }
      const slip = isMap(holder) ? didYouMean(key, holder.keys()) : undefined;
      if (slip === undefined && !holdsRecords(holder)) return;
      throw new FaucetError('BAD_INPUT', `records_path names ${quoted(key)}, which is not there`, {
        hint: slip ?? 'Set records_path to where the list of records is.',
      });
    }
  }

  #collect(chunk: Chunk, start: number): Records {
    const { bytes } = chunk;
    const batches: Batch[] = [];
    const unfit: Records['unfit'][number][] = [];
    const flush = (): number => batches.push(...[this.#collector.takeBatch(chunk) ?? []].flat());
    const array = new JsonReader(bytes, start, bytes.length);
    for (let more = array.enter(Ascii.CloseBracket); more; more = array.next(Ascii.CloseBracket)) {
      this.#hasFoundRecords = true;
      if (array.peek() !== Ascii.OpenBrace) {
        flush();
        return { ...this.#collect(asObjects(bytes, start), 0), bytes: valueBytes(bytes, start) };
      }
      const record = new JsonReader(bytes, array.offset, bytes.length);
      try {
        this.#collector.add(record, 1);
        array.offset = record.offset;
      } catch (thrown) {
        if (!(thrown instanceof JsonSyntaxError)) throw thrown;
        const text = valueBytes(bytes, array.offset);
        unfit.push({ problem: thrown.message, text: text.toString() });
        array.offset += text.length;
      }
      if (this.#collector.isFull) flush();
    }
    flush();
    return { batches, unfit, bytes: bytes.subarray(start, array.offset) };
  }
}

function pageOf(
  answer: Answer,
  records: Records,
  lacksPath: boolean,
  rootFor: (path: JsonPath) => Value,
  envelope: Cell,
): Page {
  return {
    ...records,
    answer,
    lacksPath,
    envelope,
    recordCount: records.batches.reduce((sum, { rowCount }) => sum + rowCount, records.unfit.length),
    valueAt(text: string): Cell {
      const path = parseJsonPath(text)!;
      return jsonPathValue(rootFor(path), path);
    },
  };
}

function reportsFailure(answer: ValueMap): boolean {
  const isSaid = (cell: Cell): boolean => (isList(cell) ? cell.length > 0 : Boolean(cell));
  return (
    ERROR_KEYS.some((key) => isSaid(answer.get(key))) ||
    SUCCESS_KEYS.some((key) => answer.get(key) === false) ||
    /^(error|fail(ed|ure)?)$/i.test(textOf(answer.get('status') ?? ''))
  );
}

function holdsRecords(value: Value): boolean {
  return isList(value) ? isMap(value[0]) : isMap(value) && [...value.values()].some(holdsRecords);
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
