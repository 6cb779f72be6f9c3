// Headers as a JSON object, and back with nothing lost: a repeated name has a list, and binary data is {"base64": ...}.
import { isUtf8 } from 'node:buffer';
import { isList, isMap, textOf, type Value, type ValueMap } from '@faucet/core';
import type { Header } from './batch-format.ts';

const NONE: ValueMap = new Map();

export function valueOfHeaders(headers: readonly Header[]): ValueMap {
  if (headers.length === 0) return NONE;
  const byName = new Map<string, Value>();
  for (const [name, bytes] of headers) {
    const value =
      bytes && (isUtf8(bytes) ? bytes.toString() : new Map([['base64', bytes.toString('base64')]]));
    const earlier = byName.get(name);
    if (Array.isArray(earlier)) earlier.push(value);
    else byName.set(name, earlier === undefined ? value : [earlier, value]);
  }
  return byName;
}

export function headersOfValue(byName: ValueMap): Header[] {
  return [...byName].flatMap(([name, given]) =>
    (isList(given) ? given : [given]).map((value): Header => {
      if (value === null) return [name, null];
      const bytes = isMap(value) && value.size === 1 ? bytesOfBase64(value.get('base64') ?? null) : undefined;
      return [name, bytes ?? Buffer.from(textOf(value))];
    }),
  );
}

/** Undefined unless it is base64, of which Node would take what it could. */
export function bytesOfBase64(value: Value): Buffer | undefined {
  if (typeof value !== 'string') return undefined;
  const bytes = Buffer.from(value, 'base64');
  return bytes.toString('base64') === value ? bytes : undefined;
}
