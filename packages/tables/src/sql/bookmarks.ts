import { asFaucetError, FaucetError, type SqlName, type StateChange, type WantedStates } from '@faucet/core';
import { BOOKMARKS_TABLE, stateHasMoved } from '@faucet/core/components/sink-bookmarks.ts';
import type { BookmarkTable } from '../write/dialect.ts';
import type { Database, Row, Session, Stored } from './engine.ts';
import { quoteTable } from './quoting.ts';

export class SqlBookmarks implements BookmarkTable {
  readonly #name: SqlName;
  readonly #quoted: string;
  readonly #creation: string;

  constructor(
    private readonly session: Session,
    private readonly database: Database,
    schema: string | undefined,
  ) {
    this.#name = { schema, name: BOOKMARKS_TABLE };
    this.#quoted = quoteTable(this.#name);
    this.#creation = `create table if not exists ${this.#quoted} ${session.dialect.bookmarkColumns}`;
  }

  async read(key: string): Promise<string | undefined> {
    const sql = `select value from ${this.#quoted} where \`key\` = ? ${this.session.dialect.latest}`;
    return (await this.#select(sql, key))[0]?.[0] as string | undefined;
  }

  async list(prefix: string, wanted?: WantedStates): Promise<Map<string, string>> {
    const values: string[] = [];
    const bind = (value: string): string => {
      values.push(value);
      return '?';
    };
    const startsWith = (start: string): string => `substr(\`key\`, 1, ${start.length}) = ${bind(start)}`;
    let sql = `select \`key\`, value from ${this.#quoted} where ${startsWith(prefix)}`;
    if (wanted !== undefined) {
      const ofTable = `instr(value, ${bind(JSON.stringify(wanted.table))}) > 0`;
      sql += ` and (${ofTable}${wanted.prefix === undefined ? '' : ` or ${startsWith(wanted.prefix)}`})`;
    }
    return new Map((await this.#select(sql, ...values)) as [string, string][]);
  }

  async clear(key: string): Promise<void> {
    await this.#run((text) => `delete from ${this.#quoted} where \`key\` = ${text(key)}`);
  }

  async checkRights(): Promise<string> {
    const [table, exists] = [this.#quoted, await this.#exists()];
    const statements = exists
      ? [`insert into ${table} select * from ${table}`, `update ${table} set value = value`]
      : [this.#creation];
    for (const sql of statements)
      await this.session.fieldsOf({ sql, values: [] }).catch((thrown: unknown) => {
        throw this.#withGrant(asFaucetError(thrown));
      });
    return `the user may ${exists ? 'read and write' : 'create'} ${BOOKMARKS_TABLE}`;
  }

  /** Where creating a table commits, it must come before the load. Elsewhere it joins the load, whose source may hold the file. */
  async ensure(): Promise<void> {
    if (!(await this.#exists())) await this.session.run(this.#creation);
  }

  /** Makes the state part of the session's transaction. */
  async save({ key, json, previous }: StateChange): Promise<void> {
    if (!this.session.dialect.ddlCommits) await this.ensure();
    const matched = await this.#run((text) =>
      previous === undefined
        ? `insert into ${this.#quoted} (\`key\`, value, updated_at) values (${text(key)}, ${text(json)}, current_timestamp)`
        : `update ${this.#quoted} set value = ${text(json)}, updated_at = current_timestamp where \`key\` = ${text(key)} and value = ${text(previous)}`,
    ).catch((thrown: unknown) => {
      // The key is taken.
      if (asFaucetError(thrown).code === 'VALUE_REJECTED') return 0;
      throw thrown;
    });
    if (matched === 0) throw stateHasMoved(key);
  }

  async #exists(): Promise<boolean> {
    return (await this.session.describe(this.#name)) !== undefined;
  }

  async #select(sql: string, ...values: string[]): Promise<Row[]> {
    return (await this.#exists()) ? this.session.rows(sql, values) : [];
  }

  #run(statement: (text: (value: string) => string) => string): Promise<number> {
    const bound: Stored[] = [];
    const sql = statement((value) => this.session.dialect.placeholder(value, bound));
    return this.session.run(sql, bound);
  }

  /** SQLite has no grants, and its own hint names the file. */
  #withGrant(error: FaucetError): FaucetError {
    if (error.code !== 'PERMISSION_DENIED' || this.database.dialect !== 'mysql') return error;
    const name = this.database.nameOf(this.#name);
    const message = `the bookmark commits with the rows, in ${name}, which the user may not use`;
    const hint = `Run: GRANT CREATE, SELECT, INSERT, UPDATE, DELETE ON ${name} TO the user;`;
    return new FaucetError(error.code, message, { hint, cause: error });
  }
}
