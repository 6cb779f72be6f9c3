import {
  type DatasetAddress,
  type NameMask,
  type SinkDataset,
  type SourceDataset,
  type SqlName,
  sideEffectsOf,
} from '@faucet/core';
import { certainPlan, storePlan } from '@faucet/tables/write/column-mapping.ts';
import type { MappedWrite } from '@faucet/tables/write/write-options.ts';
import { shownDatabase } from '../connection/names.ts';
import { LONGEST_NAME_BYTES, type TableName, tableName } from '../connection/options.ts';

interface Connection {
  readonly connection_url: string;
  readonly max_connections: number;
}

interface Server extends DatasetAddress {
  readonly database: string;
}

/** The server and database as the client names them, which is how other tools do: a pooler may rename both. */
function serverOf({ connection_url, max_connections }: Connection, secrets: NameMask): Server {
  const { server, database } = shownDatabase(connection_url, secrets);
  const namespace = `postgres://${server}`;
  const uri = `${namespace}/${encodeURIComponent(database)}`;
  return {
    namespace,
    database,
    uri: uri.includes('*') || !URL.canParse(uri) ? undefined : uri,
    connects: max_connections > 1 ? 'anytime' : 'afterRun',
  };
}

/** A configured table, and how to name it once its schema is known. */
class NamedTable {
  readonly real: TableName;
  readonly #shown: TableName;

  constructor(
    private readonly database: string,
    schema: string | undefined,
    table: string,
    secrets: NameMask,
  ) {
    // Until a parent's record fills it, a token's dot is no schema's.
    this.real = tableName(schema, table.includes('${') ? secrets.masked(table) : table);
    this.#shown = tableName(schema && secrets.masked(schema), secrets.masked(table));
  }

  /** The search path may choose the schema, and the server cuts a long name short. */
  get certainName(): string | undefined {
    const { schema, name } = this.real;
    const isWhole = [schema ?? '', name].every((part) => Buffer.byteLength(part) <= LONGEST_NAME_BYTES);
    return schema !== undefined && isWhole ? this.nameOf({ schema, name }) : undefined;
  }

  nameOf(found: Pick<Required<SqlName>, 'schema' | 'name'>): string {
    const shown = (part: keyof TableName): string => {
      const isSecret =
        this.#shown[part] !== this.real[part] &&
        this.real[part]?.toLowerCase().startsWith(found[part].toLowerCase());
      return isSecret ? (this.#shown[part] ?? this.#shown.name) : found[part];
    };
    return `${this.database}.${shown('schema')}.${shown('name')}`;
  }
}

/** For a source that reads any number of the database's tables. */
export function databaseDataset(given: Connection, secrets: NameMask): SourceDataset {
  const { database: _, ...address } = serverOf(given, secrets);
  return address;
}

export function sourceDataset(
  given: Connection & { readonly query?: string; readonly schema?: string; readonly table?: string },
  secrets: NameMask,
): SourceDataset {
  const { database, ...address } = serverOf(given, secrets);
  const { query, schema } = given;
  const table = query === undefined ? new NamedTable(database, schema, given.table!, secrets) : undefined;
  return {
    ...address,
    name: table?.certainName,
    sql: {
      dialect: 'postgres',
      database,
      from: table?.real ?? query!,
      withCatalog: async (signal, use) => (await import('./sql-catalog.ts')).withCatalog(given, signal, use),
      nameOf: (found) => table?.nameOf(found) ?? `${database}.${found.schema}.${found.name}`,
    },
  };
}

export function sinkDataset(
  given: Connection & MappedWrite & { readonly schema?: string; readonly table_name: string },
  secrets: NameMask,
): SinkDataset {
  const { database, ...address } = serverOf(given, secrets);
  const table = new NamedTable(database, given.schema, given.table_name, secrets);
  return {
    ...address,
    name: table.certainName,
    plan: certainPlan(given),
    async describe(signal) {
      const { relation, columns, tablesBehind } = await (await import('./sql-catalog.ts')).findTarget(
        given,
        table.real,
        signal,
      );
      return {
        name: table.nameOf(relation),
        table: relation,
        writesTo: tablesBehind?.map((each) => table.nameOf(each)),
        sideEffects: sideEffectsOf(relation, (each) => table.nameOf(each)),
        plan: storePlan(given, columns, { ignoresCase: false }),
      };
    },
  };
}
