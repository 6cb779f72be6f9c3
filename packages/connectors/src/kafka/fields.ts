import { type Field, type FieldType, sourceField, TEXT } from '@faucet/core';
import type { Format } from './options.ts';

const INTEGER: FieldType = { kind: 'integer' };
const TYPES: Record<Format['type'], FieldType> = {
  json: { kind: 'json' },
  raw_string: TEXT,
  bytes: { kind: 'bytes' },
};

export type MessageFields = Record<
  'key' | 'value' | 'topic' | 'partition' | 'offset' | 'timestamp' | 'headers',
  Field
>;

export function messageFields(formats: { key_format: Format; value_format: Format }): MessageFields {
  return {
    key: sourceField('key', TYPES[formats.key_format.type]),
    value: sourceField('value', TYPES[formats.value_format.type]),
    topic: sourceField('topic', TEXT),
    partition: sourceField('partition', INTEGER),
    offset: sourceField('offset', INTEGER),
    timestamp: sourceField('timestamp', INTEGER),
    headers: sourceField('headers', TYPES.json),
  };
}
