import {
  type Batch,
  type FaucetError,
  type FieldType,
  MASK,
  Numeral,
  recordAt,
  type Secrets,
  stringifyJson,
  type Value,
  type ValueMap,
} from '@faucet/core';
import type { Invocation } from '../plan/invocation.ts';
import type { LetterKey } from '../privacy/letter-key.ts';
import { type Origin, originValue } from './origin.ts';

export const DEAD_LETTER_FORMAT = 1;

/** Where a row was rejected. It says what the payload is: text, the source's record, or the transformed one. */
export type Stage = 'parse' | 'transform' | 'check' | 'sink';
export type Reason = 'partial' | 'dlq_all' | 'quality' | 'schema_drift';

export interface Rejection {
  /** In a mirror: the source's table. */
  readonly table?: string;
  readonly stage: Stage;
  readonly reason: Reason;
  readonly error: FaucetError;
  /** The row in its batch, or the text that could not be parsed. */
  readonly record: { readonly batch: Batch; readonly row: number } | string;
}

export interface EnvelopeContext {
  readonly pipeline: string;
  readonly invocation: Invocation;
  readonly parentKey: string | undefined;
  readonly includesPayload: boolean;
  readonly secrets: Secrets;
  /**
   * Opaque text for the bookmark that the current load began from: the same when a killed load is read again, and
   * different once rows have committed. Undefined for a source with no bookmark.
   */
  readonly position: () => string | undefined;
}

const KIND_BY_STAGE: Record<Stage, string> = {
  parse: 'Parse',
  transform: 'Transform',
  check: 'QualityFailure',
  sink: 'Sink',
};

const AFTER_FILE = /^(?:.*? )?((?:line|row|offset) \d+)([,:].*)$/s;
/** What `dlq` commands sort and choose letters by, and that says nothing of the row. */
const CLEAR_KEYS = ['reason', 'ts_ms', 'sink', 'pipeline', 'row', 'stage'];

function typeName({ kind, element }: FieldType): string {
  return element === undefined ? kind : `${typeName(element)}[]`;
}

/** The detail may quote the row, and a child's file or table may be named by its parent's values. */
function messageFor(
  { message, detail }: FaucetError,
  { includesPayload, parentKey, invocation }: EnvelopeContext,
): string {
  if (includesPayload) return detail === undefined ? message : `${message}. ${detail}`;
  if (parentKey === undefined && invocation.row.parent === undefined) return message;
  const [, place = '', problem = message] = AFTER_FILE.exec(message) ?? [];
  return place + (parentKey ? problem.replaceAll(parentKey, MASK) : problem);
}

/** A dead letter. Users keep these, so keys may be added but never changed. */
export function envelopeOf(
  { table, stage, reason, error, record }: Rejection,
  context: EnvelopeContext,
  origin: Origin | undefined,
): ValueMap {
  const { includesPayload, secrets } = context;
  const kind = reason === 'schema_drift' ? 'SchemaDrift' : KIND_BY_STAGE[stage];
  const isText = typeof record === 'string';
  const declared =
    isText || !includesPayload ? [] : record.batch.columns.filter(({ field }) => field.type.kind !== 'any');
  return new Map<string, Value>([
    [
      'error',
      new Map([
        ['kind', kind],
        ['message', secrets.scrub(`${table === undefined ? '' : `${table}: `}${messageFor(error, context)}`)],
        ['code', error.code],
        ...(table === undefined ? [] : [['table', table] as const]),
      ]),
    ],
    ['reason', reason],
    ['payload', includesPayload ? (isText ? record : recordAt(record.batch, record.row)) : null],
    ['ts_ms', new Numeral(String(Date.now()))],
    ['sink', context.invocation.row.sink.definition.type],
    ['pipeline', context.pipeline],
    ['row', context.invocation.row.id],
    ['record_index', isText ? null : new Numeral(String(record.row))],
    ['parent_key', includesPayload ? (context.parentKey ?? null) : null],
    ['stage', stage],
    // JSON alone cannot tell a CSV cell from a JSON string, and a replay must.
    ['types', new Map(declared.map(({ field }) => [field.name, typeName(field.type)]))],
    ...(origin === undefined ? [] : [['origin', originValue(origin)] as const]),
    ['format', new Numeral(String(DEAD_LETTER_FORMAT))],
  ]);
}

/** The whole envelope, encrypted, as the payload of one that has the same keys, so that any dlq can take it. */
export function sealedEnvelope(envelope: ValueMap, key: LetterKey): ValueMap {
  const error = envelope.get('error') as ValueMap;
  const outer = new Map<string, Value>([...envelope].filter(([name]) => CLEAR_KEYS.includes(name)));
  for (const name of ['record_index', 'parent_key', 'types']) outer.set(name, null);
  const summary = new Map<string, Value>([
    ['kind', error.get('kind') ?? null],
    ['message', 'encrypted'],
    ['code', error.get('code') ?? null],
    ['encrypted', true],
  ]);
  return outer
    .set('error', summary)
    .set('payload', key.seal(stringifyJson(envelope)))
    .set('format', new Numeral(String(DEAD_LETTER_FORMAT)));
}
