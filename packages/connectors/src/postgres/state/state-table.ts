import type { WantedStates } from '@faucet/core';
import { reserveName } from '../catalog/table.ts';
import type { TableName } from '../connection/options.ts';
import { quoteTable, type Session } from '../connection/session.ts';

/** A table of states by key: the postgres store's, or the one in which a sink commits bookmarks. */
export class StateTable {
  readonly #quoted: string;

  constructor(
    private readonly session: Session,
    private readonly name: TableName,
  ) {
    this.#quoted = quoteTable(name);
  }

  async exists(): Promise<boolean> {
    return (
      (await this.session.query('select where pg_catalog.to_regclass($1) is not null', [this.#quoted]))
        .length > 0
    );
  }

  async ensure(): Promise<void> {
    if (await this.exists()) return;
    await reserveName(this.session, this.name);
    await this.session.query(
      `create table if not exists ${this.#quoted} (key text primary key, value jsonb not null, updated_at timestamptz not null default now())`,
    );
  }

  /** Empty if there is no table. */
  async read(prefix: string, wanted?: WantedStates): Promise<Map<string, string>> {
    if (!(await this.exists())) return new Map();
    const rows = await this.session.query<{ key: string; json: string }>(
      `select key, value::text as json from ${this.#quoted} where starts_with(key, $1)
         and (starts_with(key, $2) or coalesce(value ->> 'table' = $3, true))`,
      [prefix, wanted?.prefix, wanted?.table],
    );
    return new Map(rows.map(({ key, json }) => [key, json]));
  }

  async get(key: string): Promise<string | undefined> {
    if (!(await this.exists())) return undefined;
    const sql = `select value::text as json from ${this.#quoted} where key = $1`;
    return (await this.session.query<{ json: string }>(sql, [key]))[0]?.json;
  }

  async holds(key: string, json: string | undefined): Promise<boolean> {
    const sql = `select where (select value from ${this.#quoted} where key = $1) is not distinct from $2::jsonb`;
    return (await this.session.query(sql, [key, json])).length > 0;
  }

  async save(key: string, json: string): Promise<void> {
    await this.session.query(
      `insert into ${this.#quoted} (key, value, updated_at) values ($1, $2, now())
       on conflict (key) do update set value = excluded.value, updated_at = excluded.updated_at`,
      [key, json],
    );
  }

  async clear(key: string): Promise<void> {
    if (await this.exists()) await this.session.query(`delete from ${this.#quoted} where key = $1`, [key]);
  }
}
