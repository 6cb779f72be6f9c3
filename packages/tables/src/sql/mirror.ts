// What the mirrors of engines that take plain statements share.
import {
  type ComponentContext,
  FaucetError,
  type OneStreamSource,
  type Source,
  type SourceTable,
} from '@faucet/core';
import type { Incremental } from '../incremental/options.ts';
import type { MirrorDatabase, TableName } from '../mirror/database.ts';
import type { MirrorOptions } from '../mirror/options.ts';
import { streamId } from '../mirror/patterns.ts';
import { mirrorSource } from '../mirror/source.ts';
import { during } from '../write/dialect.ts';
import { addressOf, type Database, type Session } from './engine.ts';
import { type SourceOptions, sqlSource } from './source.ts';

/** A configured mirror. Each of its tables has the names, and the cursor, of a source of that table alone. */
export class SqlMirror {
  constructor(
    readonly given: SourceOptions & MirrorOptions,
    private readonly context: ComponentContext,
    private readonly database: Database,
    /** As for `sqlSource`. */
    private readonly condition: string,
  ) {}

  connect(signal: AbortSignal): Promise<Session> {
    return this.database.connect('read', `cannot read from ${this.database.label}`, signal);
  }

  namesOf(table: TableName): Pick<SourceTable, 'schema' | 'name' | 'uri' | 'dataset'> {
    const { uri, dataset } = this.#alone(table);
    return { schema: table.schema, name: table.name, uri, dataset };
  }

  readonly readIncrement: MirrorDatabase['readIncrement'] = (table, incremental, signal, options) =>
    this.#alone(table, incremental).read(signal, options);

  source(open: () => MirrorDatabase): Source {
    const { given, database } = this;
    return mirrorSource({
      options: given,
      log: this.context.log,
      uri: database.uri,
      dataset: addressOf(database, given.max_connections),
      serverId: (signal) => during(this.connect(signal), (session) => session.serverId()),
      tableId: database.id,
      open: async () => open(),
    });
  }

  #alone({ schema, name }: TableName, incremental?: Incremental): OneStreamSource {
    const { given, database } = this;
    const isInDefault = schema === undefined || database.id({ schema, name }) === database.id({ name });
    const table = isInDefault ? name : `${schema}.${name}`;
    const exact = { ...database, tableOf: () => ({ schema, name }) };
    return sqlSource({ ...given, table, incremental }, this.context, exact, this.condition);
  }
}

/** An error about one of a table's rows, with the table's name. */
export function inTable(table: TableName, thrown: unknown): unknown {
  if (!(thrown instanceof FaucetError) || !['BAD_INPUT', 'LIMIT_EXCEEDED'].includes(thrown.code))
    return thrown;
  return new FaucetError(thrown.code, `${streamId(table)}: ${thrown.message}`, thrown);
}
