import { type FieldType, Numeral, sourceField, type TypeKind, tryParseJson, type Value } from '@faucet/core';
import { floatValue } from '@faucet/core/fit/floats.ts';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import type { Present, ResultColumn } from '@faucet/tables/sql/engine.ts';
import { affinityOf, kindOfDeclared, SQLITE } from './column-types.ts';

export class StoredBlob {
  constructor(readonly bytes: Buffer) {}
}

/** A Buffer is text, in the database's encoding. */
type Raw = bigint | number | Buffer | StoredBlob;

const isNumeric = (value: Present): boolean =>
  value instanceof Numeral || value === 'Infinity' || value === '-Infinity';

const IS_TYPED: Partial<Record<TypeKind, ResultColumn['isTyped']>> = {
  boolean: (value) => typeof value === 'boolean',
  integer: (value) => value instanceof Numeral && value.isInteger,
  float: isNumeric,
  decimal: (value) => isNumeric(value) || value === 'NaN',
};

function documentIn(text: string): Value {
  const value = tryParseJson(text);
  if (value !== undefined) return value;
  throw new Unfit(
    'its column is declared as JSON, and it is not',
    'Cast it to text in the query, or set on_invalid_value to null.',
  );
}

/** `encoding` is that of the database's text. */
export function resultColumn(name: string, declared: string, encoding: string): ResultColumn {
  const kind = kindOfDeclared(declared);
  const type: FieldType = declared === '' ? { kind } : { kind, native: { system: SQLITE, name: declared } };
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: true });
  const holdsDigits = kind === 'decimal' && affinityOf(declared) === 'text';

  function textIn(bytes: Uint8Array): string {
    try {
      return decoder.decode(bytes);
    } catch {
      throw new Unfit(
        `the text is not ${encoding}`,
        'Cast it to blob in the query, or set on_invalid_value to null.',
      );
    }
  }

  function decode(raw: Raw): Value {
    if (kind === 'boolean' && (raw === 0n || raw === 1n)) return raw === 1n;
    if (raw instanceof StoredBlob) return raw.bytes.toString('base64');
    // What is not a blob is read as a cast to one would give it.
    if (kind === 'bytes')
      return (typeof raw === 'object' ? raw : Buffer.from(String(raw))).toString('base64');
    if (typeof raw === 'bigint') return new Numeral(String(raw));
    if (typeof raw === 'number') return floatValue(raw);
    const text = textIn(raw);
    return kind === 'json' ? documentIn(text) : (holdsDigits && Numeral.parse(text)) || text;
  }

  return { field: sourceField(name, type), decode, isTyped: IS_TYPED[kind] };
}
