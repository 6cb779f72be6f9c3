import { resolve } from 'node:path';
import type { CatalogRelation, SqlCatalog, SqlDialect, SqlName } from '../basics/query-lineage.ts';
import { MASK, type Secrets } from '../basics/secrets.ts';
import type { Field } from '../data/field.ts';
import type { ComponentContext } from './definition.ts';
import type { StoredField } from './sink.ts';

/** Where a source or sink stands in the OpenLineage naming convention. It holds no secret. */
export interface DatasetAddress {
  readonly namespace: string;
  /** Only if it is certain with no connection. A query has none: it reads any number of datasets. */
  readonly name?: string;
  /** Of the server, project or folder. */
  readonly uri?: string;
  /** Set when learning more takes a connection: whether the config allows one beside the run's own. */
  readonly connects?: 'anytime' | 'afterRun';
  /** Live: it is filled in as the run reads or commits. */
  readonly storage?: Readonly<TableStorage>;
}

/** Of a table that a catalog keeps as files. */
export interface TableStorage {
  /** Its folder, as a dataset of that storage. */
  location?: { readonly namespace: string; readonly name: string };
  /** The snapshot that the run read or made. */
  version?: string;
}

export interface SqlQuery {
  readonly text: string;
  readonly dialect: SqlDialect;
  /** What a table's name means without one: the database, or BigQuery's project. */
  readonly database: string;
}

/** How a source reads from a system with a catalog. */
export interface SqlReading extends Omit<SqlQuery, 'text'> {
  /** A query, or a table that is read whole. */
  readonly from: string | SqlName;
  /** Lends the catalog, on a connection of its own. Aborting the signal closes that. */
  withCatalog<Result>(signal: AbortSignal, use: (catalog: SqlCatalog) => Promise<Result>): Promise<Result>;
  /** A relation's name in the namespace. */
  nameOf(relation: Required<SqlName>): string;
}

/** The files that a source has begun to read. */
export interface FilesRead {
  count: number;
  /** Unset unless the size of each is known. */
  bytes?: number;
  /** The first of them: an event has no room for all. */
  readonly first: { readonly name: string; readonly size?: number; readonly version?: string }[];
}

export interface SourceDataset extends DatasetAddress {
  /** Live: it grows as the run reads. */
  readonly filesRead?: Readonly<FilesRead>;
  /** More datasets of the namespace whose rows it reads along with those of `name`. */
  readonly otherNames?: readonly string[];
  readonly sql?: SqlReading;
}

/** What a sink would store of these fields. */
export type StorePlan = (fields: readonly Field[]) => readonly StoredField[];

export interface SinkDescription {
  readonly name: string;
  /** In a system with a catalog: the table, with no columns while it does not exist. */
  readonly table?: Pick<CatalogRelation, 'columns' | 'description'>;
  /** For a view: the names of the tables behind it, where its rows may end up. */
  readonly writesTo?: readonly string[];
  /** What the database may do with the rows that it is given. */
  readonly sideEffects?: SideEffects;
  readonly plan: StorePlan;
}

/** The ways in which a table's values may move with no job, in the names of datasets. */
export interface SideEffects {
  /** The other tables that its triggers and rules may read or write, with `*` for any. Absent if it has none. */
  readonly triggerTables?: readonly string[];
  readonly remoteNames: readonly string[];
}

export function sideEffectsOf(
  { database, triggers = [], remoteNames = [] }: Partial<CatalogRelation>,
  nameOf: (table: Required<SqlName>) => string,
): SideEffects {
  const any = { database: database ?? '*', schema: '*', name: '*' };
  return {
    triggerTables:
      triggers.length === 0 ? undefined : triggers.flatMap(({ tables = [any] }) => tables.map(nameOf)),
    remoteNames,
  };
}

export interface SinkDataset extends DatasetAddress {
  /** Only if it is certain without a look at the destination. */
  readonly plan?: StorePlan;
  /** Looks at the destination, apart from any run, and changes nothing. */
  describe?(signal: AbortSignal): Promise<SinkDescription>;
}

export type NameMask = Pick<Secrets, 'masked'>;

/** How an option reads in a table's name: without secrets, and with a `*` for a parent record's value. */
export function nameMask({ secrets, parentTemplates }: ComponentContext): NameMask {
  return { masked: (text) => parentTemplates?.get(text) ?? secrets.masked(text) };
}

/**
 * The name of a table whose namespace is its SQLite file, as events give it. Marquez refuses a namespace with a
 * space in it, and takes the colon of `sqlite:/a.db` for the end of one. Undefined for any other dataset.
 */
export function sqliteTableName(dataset: {
  readonly namespace: string;
  readonly name: string;
}): typeof dataset | undefined {
  const file = /^sqlite:(?!\/\/)(.+)/s.exec(dataset.namespace)?.[1];
  return file === undefined ? undefined : { namespace: 'sqlite://local', name: `${file}.${dataset.name}` };
}

/** A file is named by the template of its path, so that all the files of a glob or of a series are one dataset. */
export function fileAddress(
  path: string,
  context: Pick<ComponentContext, 'secrets' | 'templates'>,
): DatasetAddress & { name: string } {
  const template = context.templates?.get(path) ?? context.secrets.masked(path);
  // Whether a secret start was absolute is part of the secret.
  if (template.startsWith(MASK) && !path.startsWith(MASK)) return { namespace: 'file', name: template };
  const name = resolve(template);
  const fixed = name.replace(/[^/]*[*?[{].*/s, '').toWellFormed();
  return { namespace: 'file', name, uri: `file://${fixed.split('/').map(encodeURIComponent).join('/')}` };
}
