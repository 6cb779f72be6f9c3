import type { WantedStates } from '@faucet/core';
import { reserveName } from '../catalog/table.ts';
import type { TableName } from '../connection/options.ts';
import { quoteTable, type Session } from '../connection/session.ts';

/** Changes whenever a row is written, also by hand. */
const VERSION = `concat_ws(' ', tableoid, xmin, ctid, extract(epoch from updated_at))`;
const LARGE_STATE_LENGTH = 100_000;
const PIECE_LENGTH = 256 * 1024;

interface Fetched {
  readonly key: string;
  readonly version: string;
  readonly json: string;
}

/** The large state that was last read. While its row is the same, it is neither fetched again nor sent back to be compared. */
let lastLarge: Fetched | undefined;

function noted(row: Fetched): string {
  if (row.json.length >= LARGE_STATE_LENGTH) lastLarge = row;
  return row.json;
}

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
    if (await this.exists()) return;
    // The digests in a large state do not compress, and trying takes longer than all else in saving it.
    await this.session.query(
      `create table if not exists ${this.#quoted} (key text primary key, value jsonb not null, updated_at timestamptz not null default now());
       alter table ${this.#quoted} alter value set storage external`,
    );
  }

  /** Empty if there is no table. */
  async read(prefix: string, wanted?: WantedStates): Promise<Map<string, string>> {
    if (!(await this.exists())) return new Map();
    const rows = await this.session.query<Fetched>(
      `select key, ${VERSION} as version, value::text as json from ${this.#quoted} where starts_with(key, $1)
         and (starts_with(key, $2) or coalesce(value ->> 'table' = $3, true))`,
      [prefix, wanted?.prefix, wanted?.table],
    );
    return new Map(rows.map((row) => [row.key, noted(row)]));
  }

  async get(key: string): Promise<string | undefined> {
    if (!(await this.exists())) return undefined;
    const known = lastLarge;
    if (known?.key === key && (await this.#stillHas(known))) return known.json;
    const sql = `select key, ${VERSION} as version, value::text as json from ${this.#quoted} where key = $1`;
    const [row] = await this.session.query<Fetched>(sql, [key]);
    return row && noted(row);
  }

  async #stillHas({ key, version }: Fetched): Promise<boolean> {
    const sql = `select from ${this.#quoted} where key = $1 and ${VERSION} = $2`;
    return (await this.session.query(sql, [key, version])).length > 0;
  }

  async holds(key: string, json: string | undefined): Promise<boolean> {
    const known = lastLarge;
    if (known?.key === key && known.json === json && (await this.#stillHas(known))) return true;
    const sql = `select where (select value from ${this.#quoted} where key = $1) is not distinct from $2::jsonb`;
    return (await this.session.query(sql, [key, json])).length > 0;
  }

  async save(key: string, json: string, isInTransaction = false): Promise<void> {
    const [value, bound] =
      isInTransaction && json.length > PIECE_LENGTH ? [await this.#sentAhead(json), []] : ['$2', [json]];
    await this.session.query(
      `insert into ${this.#quoted} (key, value, updated_at) values ($1, ${value}::jsonb, now())
       on conflict (key) do update set value = excluded.value, updated_at = excluded.updated_at`,
      [key, ...bound],
    );
  }

  /** pg copies a parameter twice. So a long text goes in pieces, as settings of the transaction, and this gives the SQL that joins them. */
  async #sentAhead(text: string): Promise<string> {
    const pieces: string[] = [];
    for (let start = 0, end = 0; start < text.length; start = end) {
      end = start + PIECE_LENGTH;
      // Not between the halves of a surrogate pair.
      if (text.codePointAt(end - 1)! > 0xffff) end++;
      const name = `faucet.piece_${pieces.length}`;
      await this.session.query('select from pg_catalog.set_config($1, $2, true)', [
        name,
        text.slice(start, end),
      ]);
      pieces.push(`pg_catalog.current_setting('${name}')`);
    }
    return `pg_catalog.array_to_string(array[${pieces}], '')`;
  }

  async clear(key: string): Promise<void> {
    if (await this.exists()) await this.session.query(`delete from ${this.#quoted} where key = $1`, [key]);
  }
}
