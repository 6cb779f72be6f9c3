import type { Name } from './model.ts';

/** A map by namespace and name that builds no key for a look-up. */
export class NameMap<Value> {
  readonly #namespaces = new Map<string, Map<string, Value>>();

  get({ namespace, name }: Name): Value | undefined {
    return this.#namespaces.get(namespace)?.get(name);
  }

  set({ namespace, name }: Name, value: Value): Value {
    const names = this.#namespaces.get(namespace) ?? new Map<string, Value>();
    this.#namespaces.set(namespace, names.set(name, value));
    return value;
  }

  values(): Value[] {
    return [...this.#namespaces.values()].flatMap((names) => [...names.values()]);
  }
}
