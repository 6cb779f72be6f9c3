import type { Logger, ReadOptions, SourceMessage, Stream } from '@faucet/core';
import type { HeldTable } from './bookmark.ts';
import type { CatalogTable, MirrorDatabase } from './database.ts';
import { checkReadable, filterOf, isFollowed, streamOf, withKey } from './discovery.ts';
import type { MirrorOptions } from './options.ts';
import { streamId } from './patterns.ts';

export interface MirrorRun {
  readonly database: MirrorDatabase;
  readonly given: MirrorOptions;
  readonly streams: readonly Stream[];
  /** What `discover` found, with the tables that are left to other shards. */
  readonly discovered: ReadonlyMap<string, CatalogTable>;
  readonly options: ReadOptions;
  readonly log: Logger;
  readonly signal: AbortSignal;
}

const sameList = (first: readonly string[], second: readonly string[]): boolean =>
  JSON.stringify(first) === JSON.stringify(second);

/** Compares the catalog with what the target holds, and so knows which tables need a copy. */
export class FollowedTables {
  readonly current: Map<string, CatalogTable> = new Map();
  readonly due: Set<string> = new Set();
  readonly held: Map<string, HeldTable>;
  /** The keys that `per_table` gives. */
  readonly #keys = new Map<string, readonly string[]>();
  /** The streams that the runtime knows of, each with its key. */
  readonly #known: Map<string, readonly string[]>;
  /** The shape in each stream's last `schema` message. */
  readonly #declared = new Map<string, string>();
  #included: string | undefined;

  constructor(
    private readonly run: MirrorRun,
    held: Readonly<Record<string, HeldTable>>,
  ) {
    this.held = new Map(Object.entries(held));
    this.#known = new Map(run.streams.map(({ id, table }) => [id, table!.key]));
    for (const id of run.options.copyAgain ?? []) if (this.#known.has(id)) this.due.add(id);
    for (const { id, table } of run.streams)
      if (!sameList(table!.key, run.discovered.get(id)!.key)) this.#keys.set(id, table!.key);
  }

  /** A table that readers already see is out of step, so the load must not commit. */
  get isOutOfStep(): boolean {
    return [...this.due].some((id) => this.held.has(id));
  }

  /** Marks the tables whose changes the log does not have. */
  expireUnlogged(): void {
    for (const [id, table] of this.current) if (!isFollowed(table)) this.due.add(id);
  }

  /** Reads the catalog, and makes the server log the tables in it. */
  async refresh(): Promise<void> {
    const { database, signal } = this.run;
    let tables = await this.#list();
    tables.forEach(checkReadable);
    if (database.log!.include !== undefined && this.#included !== describe(tables)) {
      await database.log!.include(tables.filter(isFollowed), signal);
      // What changes after `include` is seen by the next call.
      this.#included = describe(tables);
      tables = await this.#list();
    }
    const ids = new Set(tables.map(streamId));
    for (const id of new Set([...this.held.keys(), ...this.current.keys()]))
      if (!ids.has(id)) this.#forget(id);
    for (const table of tables) this.#compare(table);
  }

  /** The table as a snapshot has it, which is how the target will. */
  adopt(found: CatalogTable): CatalogTable {
    const id = streamId(found);
    const table = withKey(found, this.#keys.get(id));
    checkReadable(table);
    this.current.set(id, table);
    return table;
  }

  copied(table: CatalogTable): void {
    const id = streamId(table);
    this.due.delete(id);
    this.held.set(id, [table.shape, ...table.key]);
    this.#declared.set(id, table.shape);
  }

  /** Tells the runtime of the tables that have appeared, and of the fields of those that need no copy. */
  *announce(): Generator<SourceMessage> {
    for (const [id, table] of this.current) {
      const key = this.#known.get(id);
      if (key === undefined || !sameList(key, table.key))
        yield { kind: 'stream', stream: streamOf(table, this.run.given) };
      this.#known.set(id, table.key);
      if (this.due.has(id) || this.#declared.get(id) === table.shape) continue;
      this.#declared.set(id, table.shape);
      yield { kind: 'schema', stream: id, fields: table.fields };
    }
  }

  async #list(): Promise<CatalogTable[]> {
    const { database, given, discovered, options, signal } = this.run;
    const isWanted = filterOf(given);
    const isOurs = (id: string): boolean =>
      this.#known.has(id) || (options.followUntil !== undefined && !discovered.has(id));
    const tables = await database.listTables(
      (table, defaultSchema) => isWanted(table, defaultSchema) && isOurs(streamId(table)),
      signal,
    );
    return tables.map((table) => withKey(table, this.#keys.get(streamId(table))));
  }

  #forget(id: string): void {
    if (this.held.has(id)) this.run.log.warn(`${id} is no longer mirrored, and its copy stays as it is`);
    for (const tables of [this.held, this.current, this.due]) tables.delete(id);
  }

  #compare(table: CatalogTable): void {
    const id = streamId(table);
    const before = this.current.get(id);
    // The same object goes on, since changes are gathered by it.
    if (before?.shape === table.shape && sameList(before.key, table.key)) return;
    this.current.set(id, table);
    const [shape, ...key] = this.held.get(id) ?? [];
    if (shape === undefined || this.due.has(id)) return void this.due.add(id);
    // A transform may make something of a new column's null, so only a copy would give the old rows that.
    const keepsRows =
      shape === table.shape ||
      (table.keepsRows?.(shape) &&
        !(this.run.options.needsWholeRows?.(id) && table.addsColumns?.(shape) !== false));
    if (keepsRows && sameList(key, table.key)) {
      this.held.set(id, [table.shape, ...key]);
      return;
    }
    if (isFollowed(table)) this.run.log.info(`${id} has changed its shape, so it is copied again`);
    this.due.add(id);
  }
}

const describe = (tables: readonly CatalogTable[]): string =>
  JSON.stringify(tables.map((table) => [streamId(table), table.shape, isFollowed(table)]));
