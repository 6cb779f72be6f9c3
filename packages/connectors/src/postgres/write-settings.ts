import type { ColumnMapping } from '../shared/column-mapping.ts';
import type { InvalidValuePolicy } from '../shared/unfit.ts';
import type { WriteOptions } from '../shared/write-options.ts';
import { showTable, type TableName } from './options.ts';

export interface WriteSettings extends WriteOptions {
  readonly connection_url: string;
  readonly table: TableName;
  readonly create_table: boolean;
  readonly column_mapping: ColumnMapping;
  readonly write_method: 'copy' | 'insert';
  readonly on_invalid_value: InvalidValuePolicy;
}

export function writingTo({ table }: WriteSettings): string {
  return `cannot write to the table ${showTable(table)}`;
}
