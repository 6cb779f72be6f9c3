import {
  asFaucetError,
  type ByteWriter,
  FaucetError,
  type Field,
  type Logger,
  systemCodeOf,
} from '@faucet/core';
import { COPY_NULL } from '@faucet/files/bytes/copy-text.ts';
import type * as kit from '@faucet/tables/write/dialect.ts';
import type { MirrorTable, RowRules, Step } from '@faucet/tables/write/mirror/dialect.ts';
import { cannotConvert } from '@faucet/tables/write/mirror/shape.ts';
import { hasSameForm, isPortable } from '../../binary/agreement.ts';
import { binaryRows } from '../../binary/cells.ts';
import { advanceSequences, describeColumns, type Table, type TableColumns } from '../../catalog/table.ts';
import { serverErrorOf } from '../../connection/errors.ts';
import type { TableName } from '../../connection/options.ts';
import { nameList, quoteName, quoteTable, type Session } from '../../connection/session.ts';
import type { NewType } from '../../types/new-types.ts';
import { RowEncoder } from '../row-encoder.ts';
import { lockSameForms } from '../same-forms.ts';
import { clauseFor } from '../table-loader.ts';
import type { Connection, Owner } from './connection.ts';
import { type StagedStep, statementFor, withoutSize } from './statements.ts';
import { beneathViews } from './views.ts';

const OBJECT_IN_USE = '55006';
const PRIMARY_KEY = `select conname as name from pg_catalog.pg_constraint where conrelid = $1::regclass and contype = 'p'`;

/** A table as a load finds it. */
export interface Found extends Owner {
  readonly existing: Table | undefined;
  /** Foreign keys count. Its work may then reach other tables, so it stays on the main connection. */
  readonly hasTriggers: boolean;
}

/** What the tables of one load share. */
export interface Shared {
  readonly main: Connection;
  readonly out: ByteWriter;
  readonly log: Logger;
  /** Another connection for a copy, or else the main one. */
  forCopy(): Promise<Connection>;
  /** The table is no longer as it was found. */
  forget(table: string): void;
}

/** A copy goes straight in by COPY. Changes go by COPY to a staging table, and a statement applies each step. */
export class PostgresTable implements MirrorTable<NewType> {
  readonly existing: Table | undefined;
  readonly #quoted: string;
  readonly #loaded = new Set<string>();
  #connection: Connection;
  #isCopying = false;
  #isToBeEmptied = false;
  #takesBinary = false;
  #columns: TableColumns;
  /** An index is built faster from all of the rows than row by row. */
  #keyToBuild: readonly string[] = [];

  constructor(
    private readonly shared: Shared,
    private readonly name: TableName,
    private readonly found: Found,
    private readonly isFreshlyFound: boolean,
  ) {
    this.existing = found.existing;
    this.#quoted = quoteTable(name);
    this.#connection = shared.main;
    this.#columns = found.existing?.columns ?? new Map();
  }

  async standAlone(): Promise<void> {
    if (this.found.hasTriggers) return;
    this.#connection = await this.shared.forCopy();
    this.#connection.copies++;
    this.#isCopying = true;
  }

  create(columns: kit.TableColumns, key: readonly string[]): Promise<TableColumns> {
    const parts = Array.from(
      columns.values(),
      ({ name, type }) => `${quoteName(name)} ${type.sql}${key.includes(name) ? ' not null' : ''}`,
    );
    this.#keyToBuild = key;
    return this.#change((session) => session.query(`create table ${this.#quoted} (${parts})`));
  }

  async alter(
    changes: readonly kit.ColumnChange<NewType>[],
    _: unknown,
    isEmpty: boolean,
  ): Promise<TableColumns> {
    if (!this.found.hasTriggers || changes.some(({ action }) => action === 'retype')) await this.#emptyNow();
    const retyped = changes.filter(({ from }) => from !== undefined).map(({ column }) => column.name);
    const clauses = changes.map((change) => {
      const { action, column } = change;
      if (action !== 'retype') return clauseFor(change);
      const [name, { sql }] = [quoteName(column.name), column.type];
      const isDocument = sql === 'jsonb' && column.type.kind === 'any';
      const value = isDocument ? `to_jsonb(${name})` : `${name}::text::${withoutSize(sql)}`;
      return `alter column ${name} type ${sql} using ${isEmpty ? 'null' : value}`;
    });
    return this.#change(async (session) => {
      for (const change of isEmpty ? [] : changes) await this.#checkConverts(session, change);
      await beneathViews(session, this.#quoted, retyped, () =>
        session.query(`alter table ${this.#quoted} ${clauses}`).catch(explainPendingChecks),
      );
    });
  }

  async rekey(key: readonly string[]): Promise<TableColumns> {
    await this.#emptyNow();
    this.#keyToBuild = key;
    return this.#change(async (session) => {
      for (const { name } of await session.query<{ name: string }>(PRIMARY_KEY, [this.#quoted]))
        await session.query(`alter table ${this.#quoted} drop constraint ${quoteName(name)}`);
    });
  }

  /** It waits for any change to the columns, which Postgres refuses once a deferred check of the table is pending. */
  async empty(): Promise<void> {
    this.#isToBeEmptied = true;
  }

  stamp(column: string, at: string): Promise<void> {
    const name = quoteName(column);
    return this.#start(`update ${this.#quoted} set ${name} = '${at}' where ${name} is null`);
  }

  async takesBinary(fields: readonly Field[]): Promise<boolean> {
    const { existing } = this;
    this.#takesBinary =
      fields.every(({ name, type }) => hasSameForm(type, this.#columns.get(name)?.type)) &&
      // Nobody else can alter a table that this load has made.
      (await this.#connection.run(this.found, (session) =>
        existing === undefined ? isPortable(session) : lockSameForms(session, this.#quoted, fields),
      ));
    return this.#takesBinary;
  }

  async apply(steps: readonly Step[], { key, invalidValues }: RowRules): Promise<void> {
    if (steps.length === 0) return;
    await this.#emptyNow();
    const { out } = this.shared;
    const connection = this.#connection;
    const encoder = new RowEncoder(invalidValues);
    const isCopy = steps.length === 1 && steps[0]!.action === 'insert';
    const { batch: first } = steps[0]!;
    const binary = isCopy && this.#takesBinary ? binaryRows(first) : undefined;
    if (binary !== undefined) {
      const names = first.columns.map(({ field }) => field.name);
      for (const name of names) this.#loaded.add(name);
      return connection.copy(this.found, this.#quoted, names, binary, first.places, true);
    }
    const width = Math.max(...steps.map(({ batch }) => batch.columns.length));
    out.drain();
    const staged = steps.map(({ action, batch }): StagedStep => {
      const columns = batch.columns.map(({ field }) => this.#columns.get(field.name)!);
      const number = connection.nextStep();
      const rest = `${`\t${COPY_NULL}`.repeat(width - columns.length)}\t${number}`;
      const placements = batch.columns.map((column, at) => ({ column, type: columns[at]!.type }));
      encoder.writeRows(out, placements, batch.places, isCopy ? undefined : () => out.text(rest));
      if (action === 'insert' || action === 'upsert') for (const { name } of columns) this.#loaded.add(name);
      return { action, number, columns };
    });
    const rows = Buffer.from(out.drain());
    if (isCopy) {
      const names = staged[0]!.columns.map(({ name }) => name);
      return connection.copy(this.found, this.#quoted, names, rows, first.places);
    }
    await this.#buildKey();
    const rowCount = steps.reduce((sum, { batch }) => sum + batch.rowCount, 0);
    await connection.stage(this.found, { rows, rowCount, width }, (stage) =>
      staged.map((step) => statementFor(step, stage, this.#quoted, key)),
    );
  }

  /** A table that this load has made has no constraint or trigger of the user's. */
  async applyOrUndo(steps: readonly Step[], rules: RowRules): Promise<void> {
    if (this.existing === undefined) return this.apply(steps, rules);
    // What is put off until the first rows must not be undone with them.
    await (steps.every(({ action }) => action === 'insert') ? this.#emptyNow() : this.#buildKey());
    await this.#connection.undoingRefusal(this.found, () => this.apply(steps, rules));
  }

  /** TRUNCATE changes the catalog, and so the table is described afresh. */
  async isEmptied(): Promise<boolean> {
    if (!this.isFreshlyFound) return false;
    const anyRow = `select from ${this.#quoted} limit 1`;
    return (await this.#connection.run(this.found, (session) => session.query(anyRow))).length === 0;
  }

  async copied(): Promise<void> {
    if (this.#isCopying) this.#connection.copies--;
    this.#isCopying = false;
    await this.#buildKey();
  }

  /** Called before the commit. */
  async finish(): Promise<void> {
    await this.#buildKey();
    const counted = [...this.#columns.values()]
      .filter(({ name, type, hasDefault }) => hasDefault && type.kind === 'integer' && this.#loaded.has(name))
      .map(({ name }) => name);
    if (counted.length > 0)
      await this.#connection.start(this.found, (session) =>
        advanceSequences(session, this.name, counted, this.shared.log),
      );
  }

  /** A cast may round a value or cut it short, so each must come back from the new type as it was. */
  async #checkConverts(session: Session, { action, column, from }: kit.ColumnChange<NewType>): Promise<void> {
    if (action !== 'retype' || column.type.kind === 'any') return;
    const text = `${quoteName(column.name)}::text`;
    const changed = await session
      .query(
        `select from ${this.#quoted} where ${text}::${column.type.sql}::text::${from!.sql}::text <> ${text} limit 1`,
      )
      .catch((thrown: unknown) =>
        asFaucetError(thrown).code === 'VALUE_REJECTED' ? [thrown] : Promise.reject(thrown),
      );
    if (changed.length > 0) throw cannotConvert(this.found.label, column);
  }

  /** Readers go on, and see the old rows until the commit. TRUNCATE would block them, or show them none. */
  async #emptyNow(): Promise<void> {
    if (!this.#isToBeEmptied) return;
    this.#isToBeEmptied = false;
    await this.#start(`lock table ${this.#quoted} in exclusive mode; delete from ${this.#quoted}`);
  }

  async #buildKey(): Promise<void> {
    await this.#emptyNow();
    const key = this.#keyToBuild;
    this.#keyToBuild = [];
    if (key.length > 0) await this.#start(`alter table ${this.#quoted} add primary key (${nameList(key)})`);
  }

  #start(sql: string): Promise<void> {
    return this.#connection.start(this.found, (session) => session.query(sql));
  }

  async #change(work: (session: Session) => Promise<unknown>): Promise<TableColumns> {
    this.shared.forget(this.name.name);
    this.#takesBinary = false;
    this.#columns = await this.#connection.run(this.found, async (session) => {
      await work(session);
      return (await describeColumns(session, this.name))!;
    });
    return this.#columns;
  }
}

/** A second try begins with the change to the columns, before any of the table's rows. */
function explainPendingChecks(thrown: FaucetError): never {
  if (systemCodeOf(serverErrorOf(thrown)) !== OBJECT_IN_USE) throw thrown;
  throw new FaucetError(thrown.code, thrown.message, {
    hint: 'If it happens again, drop the foreign keys of the table for one run, or let the user set session_replication_role.',
    retryable: true,
    cause: thrown.cause,
  });
}
