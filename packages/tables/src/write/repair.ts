import { type Batch, DecodedCells, type FieldType, type SqlName, sourceField, TEXT } from '@faucet/core';
import type { Repair } from '@faucet/core/components/stored-table.ts';
import { columnsToStore } from './column-mapping.ts';
import { DELETED_AT, DELETED_AT_TYPE } from './deleted-at.ts';
import { type TableDialect, type TableSettings, writingTo } from './dialect.ts';
import { TableWriter } from './table-writer.ts';

const MARKER = { field: '_faucet_repair', values: ['delete'] };

/** One transaction of upserts and deletes by key, whatever the sink's write mode. It changes no column. */
export async function openRepair(
  dialect: TableDialect,
  settings: TableSettings,
  { name, key, isSoft }: { name: SqlName; key: readonly string[]; isSoft: boolean },
  signal: AbortSignal,
): Promise<Repair> {
  const keyed = { ...settings, write_mode: 'upsert' as const, key: [...key], delete_marker: MARKER };
  const session = await dialect.connect('write', writingTo(settings), signal);
  try {
    const commitsState = session.lockOutWriters === undefined;
    const writer = await TableWriter.open(dialect, session, keyed, { commitsState });
    await session.lockOutWriters?.(name);
    const write = async (
      batch: Batch,
      field: string,
      type: FieldType,
      value: string | null,
    ): Promise<void> => {
      const cells = new DecodedCells(new Array(batch.rowCount).fill(value));
      await writer.write({
        ...batch,
        columns: [...batch.columns, { field: sourceField(field, type), cells }],
      });
    };
    return {
      upsert(given) {
        const stored = columnsToStore(given, settings);
        const unknown = writer.unknownFields(stored.map(({ field }) => field.name));
        const batch = { ...given, columns: stored.filter(({ field }) => !unknown.includes(field.name)) };
        return isSoft
          ? write(batch, DELETED_AT, DELETED_AT_TYPE, null)
          : write(batch, MARKER.field, TEXT, null);
      },
      delete: (keys) =>
        isSoft
          ? write(keys, DELETED_AT, DELETED_AT_TYPE, new Date().toISOString())
          : write(keys, MARKER.field, TEXT, MARKER.values[0]!),
      async commit(state) {
        await writer.finish();
        await session.commit(state);
      },
      close: () => session.close(),
    };
  } catch (thrown) {
    await session.close();
    throw thrown;
  }
}
