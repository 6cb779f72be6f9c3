import { duckdbProgram } from './duckdb.ts';
import { type OrderColumn, typesIn } from './orders.ts';
import type { Workbench } from './workbench.ts';

export function digestOfBytes(bench: Workbench, file: string): string {
  return bench.run(['md5sum', file]);
}

/** A digest of a relation's rows that does not depend on their order. */
export function digestOfRows(bench: Workbench, relation: string): string {
  return bench.sql(`select count(*), sum(hashtextextended(r::text, 0)) from ${relation} r`);
}

export function digestOfCopyFile(bench: Workbench, file: string): string {
  bench.sql(
    `drop table if exists checked; create unlogged table checked (like orders);\n\\copy checked from '${file}'`,
  );
  return digestOfRows(bench, 'checked');
}

/** What a digest overlooks. It is given a column's value in SQL, and gives the value that counts. */
export type Leeway = (value: string, column: OrderColumn) => string;

/** Some tools keep JSON in a string, and some write empty text for null. */
const FOR_PEERS: Leeway = (value, { type }) =>
  type === 'text' ? `nullif(${value}, '')` : type === 'jsonb' ? `(${value} #>> '{}')::jsonb` : value;
const FOR_EMPTY_TEXT: Leeway = (value, { type }) => (type === 'text' ? `nullif(${value}, '')` : value);

export function digestInPostgres(bench: Workbench, table: string): string {
  const values = bench.columns.map((column) => FOR_PEERS(`${column.name}::${column.type}`, column));
  return digestOfRows(bench, `(select ${values} from ${table})`);
}

export function digestInDuckdb(bench: Workbench, rows: string, leeway: Leeway = FOR_EMPTY_TEXT): string {
  const values = typesIn('duckdb', bench).map(([name, type], index) =>
    leeway(type === 'json' ? `json(${name})` : `${name}::${type}`, bench.columns[index]!),
  );
  const query = `set timezone = 'UTC'; select count(*), sum(hash(${values})) from ${rows}`;
  return bench.run([duckdbProgram(), '-csv', '-c', query]);
}

/** `emailKey` is what the files call customer_email. */
export function jsonRows({ columns }: Workbench, files: string, emailKey = 'customer_email'): string {
  const keys = columns.map(({ name }) => `${name === 'customer_email' ? emailKey : name}: 'varchar'`);
  return `read_ndjson('${files}', columns = {${keys}}) as lines (${columns.map(({ name }) => name)})`;
}

/** DuckDB, not faucet, reads the JSON back. */
export function digestOfJsonLines(bench: Workbench, file: string, emailKey?: string): string {
  return digestInDuckdb(bench, jsonRows(bench, file, emailKey), (value) => value);
}
