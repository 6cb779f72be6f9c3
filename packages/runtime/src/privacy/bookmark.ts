import { type Bookmark, MASK, type PlannedRow, type Run } from '@faucet/core';
import { SensitiveFields } from './sensitive-fields.ts';

/** The bookmark for people and summaries: masked, if it is the value of a masked or tagged field. */
export function publicBookmark(bookmark: Bookmark, { row, source }: Pick<Run, 'row' | 'source'>): Bookmark {
  // A mirror's bookmark may hold the cursor of each table.
  const hasCursors = [...(row.perTable?.values() ?? [])].some(({ incremental }) => incremental);
  const hasMasks = [...(row.perTable?.values() ?? [])].some(
    ({ transforms, dataset }) => transforms.length > 0 || dataset,
  );
  const sensitive = SensitiveFields.of(row);
  const cursor = cursorFieldOf(row);
  // Another program's bookmark may be made of any field.
  const isSensitive =
    source.increments?.isForeign || hasCursors
      ? !sensitive.isEmpty || hasMasks
      : cursor !== undefined && sensitive.mayHave(cursor);
  return isSensitive && bookmark.value !== null ? { value: MASK } : bookmark;
}

export function cursorFieldOf({ source }: PlannedRow): string | undefined {
  const options = (source.options ?? {}) as {
    incremental?: { cursor_field?: string };
    replication_key?: string;
  };
  return options.incremental?.cursor_field ?? options.replication_key;
}
