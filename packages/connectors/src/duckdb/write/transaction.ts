import { abortable, asFaucetError, FaucetError, quoted, RowError, type StateChange } from '@faucet/core';
import { BOOKMARKS_TABLE, stateHasMoved } from '@faucet/core/components/sink-bookmarks.ts';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import type { BookmarkTable } from '@faucet/tables/write/dialect.ts';
import { describeTable, hasSchema } from '../database/catalog.ts';
import type { Session } from '../database/session.ts';

const turns = new Map<string, Promise<unknown>>();

/** Waits until the others in this process that asked for this id have called their function, and gives one's own. */
export async function takeTurn(id: string, signal: AbortSignal): Promise<() => void> {
  const before = turns.get(id) ?? Promise.resolve();
  let end!: () => void;
  const ended = new Promise<void>((resolve) => {
    end = resolve;
  });
  const turn: Promise<unknown> = Promise.all([before, ended]).then(
    () => turns.get(id) === turn && turns.delete(id),
  );
  turns.set(id, turn);
  await abortable(before, signal).catch((thrown: unknown) => {
    end();
    throw thrown;
  });
  return end;
}

export function checkNames(names: readonly string[]): void {
  const unfit = names.find((name) => name === '' || name.includes('\0') || !name.isWellFormed());
  if (unfit === undefined) return;
  const message = `${quoted(unfit)} cannot be a name: it must not be empty, or hold a NUL or half of a surrogate pair`;
  throw new FaucetError('WRITE_FAILED', message, {
    hint: 'Give it another name; rename_field does that for a field.',
  });
}

/** DuckDB has no savepoints, so a row that it refuses cannot become a dead letter. One that faucet refuses can. */
export function failTheLoad(thrown: unknown): never {
  if (!(thrown instanceof FaucetError) || thrown instanceof RowError || thrown.code !== 'VALUE_REJECTED')
    throw thrown;
  const { message, detail, cause } = thrown;
  const hint =
    'Nothing of this load was stored. Keep such rows out with a quality check, or change the table.';
  throw new FaucetError('WRITE_FAILED', message, { detail, cause, hint });
}

/** A load's transaction, with the bookmarks that are kept in its schema. */
export class Transaction implements BookmarkTable {
  readonly #bookmarks: string;

  constructor(
    private readonly session: Session,
    private readonly schema: string,
  ) {
    this.#bookmarks = session.quote({ schema, name: BOOKMARKS_TABLE });
  }

  /** Two transactions that make the same thing conflict, so what loads share is made first, one load at a time. */
  async begin(makesSchema: boolean, commitsState: boolean, signal: AbortSignal): Promise<void> {
    const { connection, catalog, fileId } = this.session;
    const end = await takeTurn(fileId, signal);
    try {
      if (makesSchema)
        await connection.run(`create schema if not exists ${quoteName(catalog)}.${quoteName(this.schema)}`);
      if (commitsState && (makesSchema || (await hasSchema(this.session, this.schema))))
        await this.#makeBookmarks();
    } finally {
      end();
    }
    await connection.run('begin');
  }

  async commit(state: StateChange | undefined): Promise<void> {
    if (state !== undefined) await this.#save(state);
    await this.session.commit().catch(failTheLoad);
  }

  async read(key: string): Promise<string | undefined> {
    return (await this.#select('key = $1', key)).get(key);
  }

  list(prefix: string): Promise<Map<string, string>> {
    return this.#select('starts_with(key, $1)', prefix);
  }

  async clear(key: string): Promise<void> {
    await this.session.connection.run(`delete from ${this.#bookmarks} where key = $1`, [key]);
  }

  async checkRights(): Promise<string> {
    return `the file can hold ${BOOKMARKS_TABLE}`;
  }

  async #makeBookmarks(): Promise<void> {
    await this.session.connection.run(`create table if not exists ${this.#bookmarks}
      (key VARCHAR primary key, value VARCHAR not null, updated_at TIMESTAMPTZ not null)`);
  }

  async #select(condition: string, value: string): Promise<Map<string, string>> {
    if ((await describeTable(this.session, { schema: this.schema, name: BOOKMARKS_TABLE })) === undefined)
      return new Map();
    const rows = await this.session.connection.all<{ key: string; value: string }>(
      `select key, value from ${this.#bookmarks} where ${condition}`,
      [value],
    );
    return new Map(rows.map((row) => [row.key, row.value]));
  }

  async #save({ key, json, previous }: StateChange): Promise<void> {
    const { connection } = this.session;
    await this.#makeBookmarks();
    const saving =
      previous === undefined
        ? connection.run(`insert into ${this.#bookmarks} values ($1, $2, now())`, [key, json])
        : connection.run(
            `update ${this.#bookmarks} set value = $2, updated_at = now() where key = $1 and value = $3`,
            [key, json, previous],
          );
    const saved = await saving.catch((thrown: unknown) => {
      if (['VALUE_REJECTED', 'DESTINATION_CONFLICT'].includes(asFaucetError(thrown).code)) return 0;
      throw thrown;
    });
    if (saved === 0) throw stateHasMoved(key);
  }
}
