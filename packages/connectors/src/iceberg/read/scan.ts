import { didYouMean, FaucetError, quoted, sourceField } from '@faucet/core';
import { quoteName, quoteText } from '@faucet/duckdb/quoting.ts';
import { Query } from '@faucet/duckdb/read/query.ts';
import type { TableScan } from '@faucet/tables/write/dialect.ts';
import {
  type IcebergField,
  type LoadedTable,
  type Snapshot,
  schemaOf,
  snapshotOf,
} from '../catalog/metadata.ts';
import { fieldTypeOfColumn } from '../catalog/types.ts';
import type { Lakehouse } from '../storage/lakehouse.ts';

/** The path of the data file that has a row. */
export const FILE_COLUMN = '_faucet_data_file';

export interface Selection {
  readonly columns?: readonly string[];
  /** If unset, the current one, with the current columns. */
  readonly snapshot?: Snapshot;
  readonly batchSize?: number;
}

/** A table's rows, for FROM. It names one metadata file, so later commits do not show. */
export async function rowsSql(
  lakehouse: Lakehouse,
  table: LoadedTable,
  snapshot?: Snapshot,
): Promise<string> {
  const engine = await lakehouse.engine(table);
  await engine.loadIceberg();
  // A file that is skipped in error would hide a key from an upsert, so no join picks the files to read.
  await engine.connection.run("set disabled_optimizers = 'join_filter_pushdown'");
  // DuckDB does not count the text of the rows that it reads ahead, so by default that may be many megabytes.
  await engine.connection.run("set streaming_buffer_size = '64KB'");
  const at = snapshot === undefined ? '' : `, snapshot_from_id = ${snapshot['snapshot-id']}`;
  const { fields } = schemaOf(table.metadata, snapshot?.['schema-id']);
  // The columns go by their places, so that one named filename does not hide DuckDB's own.
  return `(select ${fields.map(({ name }, place) => `c${place} as ${quoteName(name)}`).join(', ')}, filename as ${FILE_COLUMN}
    from iceberg_scan(${quoteText(table['metadata-location']!)}${at}) as scan(${fields.map((_, place) => `c${place}`).join(', ')}))`;
}

/** Why DuckDB, to which case does not count, would mix up these columns. */
export function nameClash(fields: readonly IcebergField[]): string | undefined {
  const names = [FILE_COLUMN, ...fields.map(({ name }) => name)];
  const folded = names.map((name) => name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase()));
  const twice = folded.findIndex((name, index) => folded.indexOf(name) !== index);
  return twice < 0 ? undefined : `the name of its column ${quoted(names[twice]!)} is taken, in some case`;
}

export function scanTable(lakehouse: Lakehouse, table: LoadedTable, selection: Selection): TableScan {
  const { columns, snapshot, batchSize } = selection;
  const { doing } = lakehouse.purpose;
  const all = schemaOf(table.metadata, snapshot?.['schema-id']).fields;
  const clash = nameClash(all);
  if (clash !== undefined)
    throw new FaucetError('NOT_SUPPORTED', `${doing}: ${clash}`, { hint: 'Rename it.' });
  const fields = [...new Set(columns ?? all.map(({ name }) => name))].map((name) => {
    const column = all.find((each) => each.name === name);
    if (column !== undefined) return sourceField(name, fieldTypeOfColumn(column.type));
    const hint = didYouMean(
      name,
      all.map((each) => each.name),
    );
    throw new FaucetError('UNKNOWN_FIELD', `${doing}: it has no column ${quoted(name)}`, { hint });
  });
  return {
    fields,
    async *batches() {
      if ((snapshot ?? snapshotOf(table.metadata)) === undefined) return;
      try {
        const from = await rowsSql(lakehouse, table, snapshot);
        const list = fields.map(({ name }) => quoteName(name)).join(', ');
        const query = await Query.prepare(
          (await lakehouse.engine()).connection,
          `select ${list} from ${from}`,
        );
        for await (const batch of query.batches({ batchSize }))
          yield { ...batch, columns: batch.columns.map(({ cells }, at) => ({ field: fields[at]!, cells })) };
      } catch (thrown) {
        lakehouse.explain(thrown);
      }
    },
  };
}

export async function hasRows(lakehouse: Lakehouse, table: LoadedTable | undefined): Promise<boolean> {
  if (table === undefined || snapshotOf(table.metadata) === undefined) return false;
  const from = await rowsSql(lakehouse, table);
  const { connection } = await lakehouse.engine();
  return (await connection.all(`select 1 from ${from} limit 1`).catch(lakehouse.explain)).length > 0;
}
