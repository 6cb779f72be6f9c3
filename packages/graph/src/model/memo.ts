export function areIdentical(a: readonly unknown[], b: readonly unknown[]): boolean {
  if (a.length !== b.length) return false;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}

/** Keeps what was made for each key, for as long as it would be made from the same inputs. */
export class Memo<Key extends object, Value> {
  readonly #made = new WeakMap<Key, { readonly inputs: readonly unknown[]; readonly value: Value }>();

  get(key: Key, inputs: readonly unknown[], make: (before: Value | undefined) => Value): Value {
    const made = this.#made.get(key);
    if (made !== undefined && areIdentical(made.inputs, inputs)) return made.value;
    const value = make(made?.value);
    // A copy has no spare capacity.
    this.#made.set(key, { inputs: inputs.slice(), value });
    return value;
  }
}

/** A function of one object that never changes, such as a graph, which is worked out once for each. */
export function once<Key extends object, Value>(make: (key: Key) => Value): (key: Key) => Value {
  const made = new WeakMap<Key, Value>();
  return (key) => {
    if (!made.has(key)) made.set(key, make(key));
    return made.get(key)!;
  };
}
