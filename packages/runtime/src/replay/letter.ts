import { isUtf8 } from 'node:buffer';
import {
  isMap,
  JsonSyntaxError,
  jsonSlipHint,
  MemoryLimitError,
  Numeral,
  parseJson,
  stringifyJson,
  type Value,
  type ValueMap,
} from '@faucet/core';
import type { LetterKey } from '../privacy/letter-key.ts';
import { digestOf } from '../rejection/digests.ts';
import { DEAD_LETTER_FORMAT, type Stage, sealedEnvelope } from '../rejection/envelope.ts';
import { otherFormat } from '../rejection/ledger-file.ts';
import { type Origin, originValue, readOrigin } from '../rejection/origin.ts';
import type { PlacedLetter } from './source.ts';

const LAYOUT_HINT = 'Each dead letter is one object on one line, as `jq -c` writes it.';
const STAGES: readonly Stage[] = ['parse', 'transform', 'check', 'sink'];

/** A dead letter as it is read back. */
export interface Letter {
  readonly envelope: ValueMap;
  readonly payload: Value;
  /** It is encrypted, and no key has opened it. Only its cause, time, pipeline and row are known. */
  readonly isLocked: boolean;
  readonly reason: string;
  readonly stage: Stage;
  readonly kind: string;
  readonly message: string;
  readonly pipeline: string | undefined;
  readonly rowId: string | undefined;
  readonly parentKey: string | undefined;
  readonly origin: Origin | undefined;
  readonly unixMs: number | undefined;
  /** The names of the payload's types, by field. */
  readonly types: ValueMap;
}

function textAt(holder: Value | undefined, key: string): string | undefined {
  const value = isMap(holder) ? holder.get(key) : undefined;
  return typeof value === 'string' && value !== '' ? value : undefined;
}

/** Gives the letter on a line, or what is wrong with the line. Throws for a format that it does not know. */
export function readLetter(line: Buffer, place: string, keys: readonly LetterKey[] = []): Letter | string {
  if (!isUtf8(line)) return 'it is not UTF-8';
  const text = line.toString();
  let envelope: Value;
  try {
    envelope = parseJson(text);
  } catch (thrown) {
    if (thrown instanceof MemoryLimitError) throw new MemoryLimitError(`${place}: the letter's values`);
    if (!(thrown instanceof JsonSyntaxError)) throw thrown;
    const cure = /^\s*(\[|\{\s*$)/.test(text) ? LAYOUT_HINT : jsonSlipHint(line, thrown.offset);
    return cure === undefined ? thrown.message : `${thrown.message}. ${cure}`;
  }
  if (!isMap(envelope)) return `it is not an object. ${LAYOUT_HINT}`;
  const format = envelope.get('format');
  if (envelope.has('error') && format instanceof Numeral && Number(format.text) > DEAD_LETTER_FORMAT) {
    throw otherFormat(
      `${place}: the dead letter has format ${format.text}, and this faucet reads up to ${DEAD_LETTER_FORMAT}`,
    );
  }
  const letter = letterOf(envelope);
  if (typeof letter === 'string' || !letter.isLocked) return letter;
  const sealed = String(letter.payload);
  const key = keys.find((each) => each.fits(sealed));
  if (key === undefined) return letter;
  const clear = key.open(sealed);
  return clear === undefined ? 'its encrypted payload has been changed' : readLetter(clear, place);
}

function letterOf(envelope: ValueMap): Letter | string {
  const [error, time, types] = ['error', 'ts_ms', 'types'].map((key) => envelope.get(key));
  const reason = textAt(envelope, 'reason');
  if (!isMap(error) || reason === undefined) return 'it lacks the "error" or "reason" of a dead letter';
  // faucet-stream writes no stage, and rejects only rows that are past the transforms.
  const named = envelope.get('stage') ?? (reason === 'quality' ? 'check' : 'sink');
  const stage = STAGES.find((each) => each === named);
  if (stage === undefined) return `its "stage" is none of ${STAGES.join(', ')}`;
  const origin = readOrigin(envelope.get('origin'));
  if (origin === undefined && (envelope.get('origin') ?? null) !== null)
    return 'its "origin" has been changed';
  return {
    envelope,
    payload: envelope.get('payload') ?? null,
    isLocked: error.get('encrypted') === true,
    reason,
    stage,
    kind: textAt(error, 'kind') ?? 'Unknown',
    message: textAt(error, 'message') ?? '',
    pipeline: textAt(envelope, 'pipeline'),
    rowId: textAt(envelope, 'row'),
    parentKey: textAt(envelope, 'parent_key'),
    origin,
    unixMs: time instanceof Numeral ? Number(time.text) : undefined,
    types: isMap(types) ? types : new Map(),
  };
}

export function isTransformed({ stage }: Letter): boolean {
  return stage === 'check' || stage === 'sink';
}

const SAME_AFTER_EDITS = ['ts_ms', 'pipeline', 'row', 'parent_key', 'record_index', 'stage'];

/** Gives the origin of each letter of one file, in order. A letter with none gets an id made of what it holds. */
export function originsInFile(): (letter: Letter) => Origin {
  const counts = new Map<string, number>();
  return ({ origin, envelope, message, payload, unixMs = 0 }) => {
    if (origin !== undefined) return origin;
    // faucet's messages name the row, and faucet-stream's do not.
    const content = envelope.has('format') ? null : payload;
    const parts = [...SAME_AFTER_EDITS.map((key) => envelope.get(key) ?? null), message, content];
    const digest = digestOf([stringifyJson(parts)]).slice(0, 16);
    counts.set(digest, (counts.get(digest) ?? 0) + 1);
    return { id: `${digest}.${counts.get(digest)}`, time: unixMs };
  };
}

/** The same for two letters that may be of one source row, read twice. Their messages have its place in the source. */
export function likenessOf({ envelope, message, payload }: Letter): string | undefined {
  if (!envelope.has('format')) return undefined;
  return digestOf([stringifyJson([envelope.get('parent_key') ?? null, message, payload])]);
}

/** An envelope as a file has it. */
export function lineOf(envelope: ValueMap, key: LetterKey | undefined): Buffer {
  return Buffer.from(stringifyJson(key === undefined ? envelope : sealedEnvelope(envelope, key)));
}

/** The envelope with its origin, so that it is known again whatever is edited. */
export function withOrigin({ letter, origin }: PlacedLetter): Map<string, Value> {
  return new Map(letter.envelope).set('origin', originValue(origin));
}
