// The messages between the pool and a worker thread.

import { Numeral } from '@faucet/core';

/** A thread answers each range, in order, with its result or undefined. */
export type Request =
  { readonly job: unknown } | { readonly parts: readonly Uint8Array[]; readonly room?: Uint8Array };

/** The memory of these parts that can be given to another thread. */
export function transferable(parts: readonly Uint8Array[]): ArrayBuffer[] {
  return parts.map(({ buffer }) => buffer).filter((buffer) => buffer instanceof ArrayBuffer);
}

/** A copy for another thread turns a Numeral into a plain object, which this tag tells from the others. */
const NUMERAL = '\0numeral';

function mapped(value: unknown, change: (value: object) => unknown): unknown {
  if (typeof value !== 'object' || value === null || ArrayBuffer.isView(value)) return value;
  const inner = (each: unknown): unknown => mapped(each, change);
  if (Array.isArray(value)) return value.map(inner);
  if (value instanceof Map) return new Map(Array.from(value, ([key, each]) => [key, inner(each)]));
  return change(value) ?? Object.fromEntries(Object.entries(value).map(([key, each]) => [key, inner(each)]));
}

export function packed(job: unknown): unknown {
  return mapped(job, (value) => (value instanceof Numeral ? { [NUMERAL]: value.text } : undefined));
}

export function unpacked(job: unknown): unknown {
  return mapped(job, (value) => (NUMERAL in value ? new Numeral(value[NUMERAL] as string) : undefined));
}
