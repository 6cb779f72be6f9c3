import { type Field, type FieldType, sourceField, TEXT } from '@faucet/core';
import type { Format } from './options.ts';

const TYPES: Record<Format['type'], FieldType> = {
  json: { kind: 'json' },
  raw_string: TEXT,
  bytes: { kind: 'bytes' },
};

export function messageFields(formats: { key_format: Format; value_format: Format }): Field[] {
  return [
    sourceField('key', TYPES[formats.key_format.type]),
    sourceField('value', TYPES[formats.value_format.type]),
    sourceField('topic', TEXT),
    ...['partition', 'offset', 'timestamp'].map((name) => sourceField(name, { kind: 'integer' })),
    sourceField('headers', TYPES.json),
  ];
}
