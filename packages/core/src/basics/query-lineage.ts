export type SqlDialect = 'postgres' | 'bigquery' | 'mysql' | 'sqlite' | 'duckdb';

/** The name of a relation, function or type as a query wrote it, unquoted. */
export interface SqlName {
  readonly database?: string;
  readonly schema?: string;
  readonly name: string;
}

export interface CatalogType {
  /** As the system spells it. */
  readonly type: string;
  /** The field names of a composite type, or of an array's composite element. */
  readonly fields?: readonly string[];
  /** A cast of the user's own may be applied to such a value, or may have made it. */
  readonly hasOwnCast?: boolean;
}

export interface CatalogColumn extends CatalogType {
  readonly name: string;
  readonly description?: string;
  /** Of a generated column: the columns of its row that it is computed from. */
  readonly generatedFrom?: readonly string[];
}

/** In BigQuery, `database` is the project and `schema` the dataset. */
export interface CatalogRelation extends Required<SqlName> {
  readonly kind: 'table' | 'view';
  /** In the order that `*` gives them. */
  readonly columns: readonly CatalogColumn[];
  readonly description?: string;
  /** A view's SQL. */
  readonly definition?: string;
  /** A view that keeps a copy of its rows. */
  readonly isMaterialized?: boolean;
  /** The tables that have some of its rows too: its partitions or children, and those that it is one of. */
  readonly relatives?: readonly Relative[];
  /** In SQLite, the column that `rowid` is another name for. */
  readonly rowId?: string;
  /** The triggers and rules that may move values when it, or one of its partitions, is written. */
  readonly triggers?: readonly CatalogTrigger[];
  /** Of a foreign table, or one with foreign partitions: what the remote tables are called. */
  readonly remoteNames?: readonly string[];
}

export interface CatalogTrigger {
  /** The other tables that it may read or write. Absent if that may be any. */
  readonly tables?: readonly Required<SqlName>[];
}

export interface Relative extends Required<SqlName> {
  /** The relation's columns that this table does not have. */
  readonly lacks?: readonly string[];
}

/** One overload. Its type is what it returns, and `fields` names its columns if it returns several. */
export interface CatalogFunction extends CatalogType {
  readonly aggregate: boolean;
  readonly returnsRows: boolean;
  /** Part of the system or of an extension, so that its name says what it does. */
  readonly builtIn: boolean;
  readonly mayReadTables: boolean;
  readonly minArguments: number;
  /** Absent when there is no most. */
  readonly maxArguments?: number;
  /** The name of its only output column, if it declares one. */
  readonly outputName?: string;
  /** Of a function in SQL whose names mean what they do on the catalog's connection: its statements. */
  readonly body?: string;
  /** The names of that body's parameters, in order. One with no name is empty. */
  readonly parameters?: readonly string[];
}

/** What names mean on a live connection. Each answer is in the order of the names asked for. */
export interface SqlCatalog {
  /** Undefined for a name that is not there. */
  relations(names: readonly SqlName[]): Promise<(CatalogRelation | undefined)[]>;
  /** Every overload that the name can mean. For an operator, those that the user defined. */
  functions(names: readonly SqlName[]): Promise<CatalogFunction[][]>;
  types(names: readonly SqlName[]): Promise<(CatalogType | undefined)[]>;
  /** In DuckDB, which parses its own SQL: runs a SELECT, and gives its one cell of text. */
  ask?(sql: string): Promise<string>;
  /** Where a whole database can be scanned. */
  readonly contents?: DatabaseContents;
}

export interface DatabaseContents {
  /** The user's tables and views, by schema and name. Partitions are left out. */
  list(): Promise<Required<SqlName>[]>;
  /** These columns of a few rows, as text that may be cut short. Throws a FaucetError for a table that cannot be read. */
  sample(table: SqlName, columns: readonly string[], rowCount: number): Promise<unknown[][]>;
}

/** How much of each value a sample has. */
export const SAMPLED_CHARACTERS = 500;

export type DirectSubtype = 'IDENTITY' | 'TRANSFORMATION' | 'AGGREGATION';
export type IndirectSubtype = 'CONDITIONAL' | 'WINDOW' | 'FILTER' | 'JOIN' | 'GROUP_BY' | 'SORT';

export interface QueryEdge {
  /** One of the objects in `QueryLineage.relations`. */
  readonly relation: CatalogRelation;
  /** The name of one of its columns. */
  readonly column: string;
  readonly type: 'DIRECT' | 'INDIRECT';
  readonly subtype: DirectSubtype | IndirectSubtype;
  /** Whether every route from the column passed a digest or a count. */
  readonly masking: boolean;
  /** The expressions that the value passed through, innermost first, with no literal. */
  readonly description?: string;
}

export interface QueryLineage {
  /** Each table and view that the query reads, once, whether or not it gives a column. */
  readonly relations: readonly CatalogRelation[];
  /**
   * The edges of each result column, by position: per input column at most one DIRECT, one CONDITIONAL
   * and one WINDOW. Undefined when only the relations are known.
   */
  readonly columns: readonly (readonly QueryEdge[])[] | undefined;
  /** The FILTER, JOIN, GROUP_BY and SORT edges, which bear on the result as a whole. */
  readonly dataset: readonly QueryEdge[];
  /** What was left out and why, as sentences that hold no SQL literal. */
  readonly gaps: readonly string[];
}
