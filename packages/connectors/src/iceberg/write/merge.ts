// From the staged rows to the rows of the new files. An upsert writes again each data file that has one of its keys.
import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { type LoadedTable, type Schema, schemaOf, snapshotOf } from '../catalog/metadata.ts';
import { duckTypeOf } from '../catalog/types.ts';
import { FILE_COLUMN, rowsSql } from '../read/scan.ts';
import type { Lakehouse } from '../storage/lakehouse.ts';
import type { Stage } from './stage.ts';

export interface Merged {
  /** A relation with the schema's columns. */
  readonly rows: string;
  /** The data files whose rows it replaces. */
  readonly replaced: ReadonlySet<string>;
}

/** A column of the schema. `place` is its place in the stage, or -1 if another writer has added it since. */
interface MergedColumn {
  readonly name: string;
  readonly type: string;
  readonly place: number;
}

function listOf(columns: readonly MergedColumn[], sqlOf: (column: MergedColumn) => string): string {
  return columns
    .map((column) => `cast(${sqlOf(column)} as ${column.type}) as ${quoteName(column.name)}`)
    .join(', ');
}

/** Fills the table `old` with every row of each data file that has one of the keys, and gives those files' paths. */
async function gatherOldRows(
  lakehouse: Lakehouse,
  base: LoadedTable | undefined,
  columns: readonly MergedColumn[],
  isOfKey: string,
): Promise<string[]> {
  const { connection } = await lakehouse.engine();
  await connection.run(`create or replace table old as select ${listOf(columns, () => 'null')} limit 0`);
  if (base === undefined || snapshotOf(base.metadata) === undefined) return [];
  const from = await rowsSql(lakehouse, base);
  const files = await connection.all<{ path: string; count: string }>(
    `select old.${FILE_COLUMN} as path, count(*) as count from ${from} as old left join keys on ${isOfKey}
    group by 1 having count(keys.last_row) > 0`,
  );
  const paths = files.map(({ path }) => path);
  if (paths.length === 0) return paths;
  const names = new Set(schemaOf(base.metadata).fields.map(({ name }) => name));
  const gathered = await connection.run(`insert into old
    select ${listOf(columns, ({ name }) => (names.has(name) ? `kept.${quoteName(name)}` : 'null'))}
    from ${from} as kept where ${FILE_COLUMN} in (${paths.map(quoteText).join(', ')})`);
  // The commit removes these files, so a row that is missed here would be lost.
  if (gathered !== files.reduce((sum, { count }) => sum + Number(count), 0))
    throw new Error('Two readings of the same data files gave different numbers of rows.');
  return paths;
}

export async function merge(
  lakehouse: Lakehouse,
  stage: Stage,
  base: LoadedTable,
  schema: Schema,
): Promise<Merged> {
  const { connection } = await lakehouse.engine();
  const { key, replaces } = stage.target;
  const staged = [...stage.columns!.keys()];
  const columns = schema.fields.map(({ name, type }) => ({
    name,
    type: duckTypeOf(type).sql,
    place: staged.indexOf(name),
  }));
  if (key.length === 0 || stage.rowCount === 0) {
    const rows = `(select ${listOf(columns, ({ place }) => (place < 0 ? 'null' : `c${place}`))} from staged)`;
    return { rows, replaced: new Set() };
  }

  const keyPlaces = key.map((name) => staged.indexOf(name));
  const keyList = keyPlaces.map((place) => `c${place}`).join(', ');
  const isOfKey = key.map((name, at) => `old.${quoteName(name)} = keys.c${keyPlaces[at]}`).join(' and ');
  await connection.run(`create or replace table keys as
    select ${keyList}, max(rowid) as last_row, max(rowid) filter (fields is null) as deleting_row from staged group by all`);
  const [counted] = await connection.all<{ count: string }>('select count(*) as count from keys');
  stage.rowsCollapsed = stage.rowCount - Number(counted!.count);

  const paths = await gatherOldRows(lakehouse, replaces ? undefined : base, columns, isOfKey);

  // Of a field that only some rows have, a key takes the last value since it was deleted.
  const sparse = columns.filter(({ place }) => stage.presenceOf(place) === 'sometimes');
  const latest = sparse.map(({ place }) => {
    const isGiven = `fields[${place + 1}] = '1'`;
    return `bool_or(${isGiven}) as has${place}, arg_max_null(staged.c${place}, staged.rowid) filter (${isGiven}) as c${place}`;
  });
  const sparseJoin = `join (select last_row, ${latest.join(', ')} from staged join keys using (${keyList})
    where staged.rowid > coalesce(deleting_row, -1) group by last_row) as sparse on sparse.last_row = keys.last_row`;
  const newValue = ({ name, place }: MergedColumn): string =>
    ({
      always: `latest.c${place}`,
      never: `old.${quoteName(name)}`,
      sometimes: `if(sparse.has${place}, sparse.c${place}, old.${quoteName(name)})`,
    })[stage.presenceOf(place)];
  // Any condition but equalities would have DuckDB compare each key with each old row.
  const keepsOldValues = key.map(
    (name, at) => `old.${quoteName(name)} = if(keys.deleting_row is null, keys.c${keyPlaces[at]}, null)`,
  );
  await connection.run(`create or replace table merged as
    select old.* from old anti join keys on ${isOfKey}
    union all
    select ${listOf(columns, newValue)} from keys
    join staged as latest on latest.rowid = keys.last_row and latest.fields is not null
    ${sparse.length === 0 ? '' : sparseJoin}
    left join old on ${keepsOldValues.join(' and ')}`);
  return { rows: 'merged', replaced: new Set(paths) };
}
