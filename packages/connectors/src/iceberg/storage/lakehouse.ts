import type { ComponentContext } from '@faucet/core';
import { Catalog, type Purpose } from '../catalog/catalog.ts';
import type { LoadedTable } from '../catalog/metadata.ts';
import type { TableAddress } from '../options/address.ts';
import { Engine } from './engine.ts';

/** A catalog and its storage, for one read or one load. DuckDB starts only if it is needed. */
export class Lakehouse {
  #opening: Promise<Engine> | undefined;
  #engine: Engine | undefined;

  private constructor(
    readonly catalog: Catalog,
    readonly given: TableAddress,
    readonly purpose: Purpose,
    readonly context: ComponentContext,
    readonly signal: AbortSignal,
  ) {}

  static async open(
    given: TableAddress,
    purpose: Purpose,
    context: ComponentContext,
    signal: AbortSignal,
  ): Promise<Lakehouse> {
    return new Lakehouse(
      await Catalog.open(given, purpose, context, signal),
      given,
      purpose,
      context,
      signal,
    );
  }

  async about(): Promise<string> {
    return 'the catalog answers';
  }

  load(table = this.given.table): Promise<LoadedTable | undefined> {
    return this.catalog.load(table, this.signal);
  }

  /** Given a table, the engine can reach its files. */
  async engine(table?: LoadedTable): Promise<Engine> {
    this.#opening ??= Engine.open(this.given.memory_limit, this.purpose, this.context, this.signal);
    this.#engine = await this.#opening;
    if (table !== undefined) await this.#engine.reach(table, this.catalog.layers);
    return this.#engine;
  }

  /** For `.catch`, around work on the storage. */
  readonly explain = (thrown: unknown): never => {
    throw this.#engine?.explained(thrown) ?? thrown;
  };

  /** Never throws. */
  async close(): Promise<void> {
    await Promise.allSettled([this.catalog.close(), this.#opening?.then((engine) => engine.close())]);
  }
}
