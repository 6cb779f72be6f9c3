import { type Field, type FieldType, sourceField, TEXT } from '@faucet/core';
import type { Part } from './avro/options.ts';
import type { Format, Formats } from './options.ts';

const TYPES: Record<Format['type'], FieldType> = {
  json: { kind: 'json' },
  raw_string: TEXT,
  bytes: { kind: 'bytes' },
  confluent_avro: { kind: 'json' },
};

/** `types` has those that a registry tells. */
export function messageFields(formats: Formats, types: Partial<Record<Part, FieldType>> = {}): Field[] {
  return [
    sourceField('key', types.key ?? TYPES[formats.key_format.type]),
    sourceField('value', types.value ?? TYPES[formats.value_format.type]),
    sourceField('topic', TEXT),
    ...['partition', 'offset', 'timestamp'].map((name) => sourceField(name, { kind: 'integer' })),
    sourceField('headers', TYPES.json),
  ];
}
