import { type DatasetNotes, isMirror, type PlannedRow, type TableSettings } from '@faucet/core';

/** The row with one entry of `per_table` applied to its transforms, checks and notes. */
export function withTableSettings(row: PlannedRow, own: TableSettings | undefined): PlannedRow {
  if (own === undefined) return row;
  const { quality, notes } = row;
  return {
    ...row,
    transforms: [
      ...(own.inherit_transforms ? row.transforms : []),
      ...(own.transforms as PlannedRow['transforms']),
    ],
    quality:
      quality && own.quality
        ? {
            record: [...quality.record, ...own.quality.record],
            batch: [...quality.batch, ...own.quality.batch],
          }
        : (own.quality ?? quality),
    notes: { ...notes, source: notesOver(notes?.source, own.dataset) },
  };
}

/** Each form that the row takes for some table. A row that is no mirror has one. */
export function formsOf(row: PlannedRow): PlannedRow[] {
  const entries = isMirror(row) ? [...(row.perTable?.values() ?? [])] : [];
  return [row, ...entries.map((own) => withTableSettings(row, own))];
}

export function hasCursorTables({ perTable }: PlannedRow): boolean {
  return [...(perTable?.values() ?? [])].some(({ incremental }) => incremental !== undefined);
}

/** No tag of the pipeline's is lost, since tags decide what stays out of logs and letters. */
function notesOver(base: DatasetNotes | undefined, own: DatasetNotes | undefined): DatasetNotes | undefined {
  if (base === undefined || own === undefined) return own ?? base;
  const columns = new Map(base.columns);
  for (const [name, { description, tags }] of own.columns ?? []) {
    const known = columns.get(name);
    columns.set(name, { description: description ?? known?.description, tags: joined(known?.tags, tags) });
  }
  const given = Object.fromEntries(Object.entries(own).filter(([, value]) => value !== undefined));
  return { ...base, ...given, tags: joined(base.tags, own.tags), columns };
}

type Tags = DatasetNotes['tags'];

function joined(base: Tags, own: Tags): Tags {
  return base && own ? new Map([...base, ...own]) : (own ?? base);
}
