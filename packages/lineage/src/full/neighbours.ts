import { PARENT_RECORD, quoted, type SinkDescription } from '@faucet/core';
import type { Dataset } from '../model/events.ts';
import type { LineageSettings } from '../settings/settings.ts';
import type { TracedColumn } from './edges.ts';
import type { Evidence } from './evidence.ts';
import { datasetOf, enlist, type Table, tableAt } from './tables.ts';
import { ownColumns } from './upstream.ts';

/** The dead-letter sink, if its name is known. It has no edges: a payload may be from any stage, or mere text. */
export function deadLetterDataset(
  { flow, aliases }: Evidence,
  described: SinkDescription | undefined,
  settings: LineageSettings,
): Dataset | undefined {
  const address = flow.deadLetterSink?.dataset;
  const name = address?.name ?? described?.name;
  if (address === undefined || name === undefined) return undefined;
  return datasetOf(tableAt(address, { name, columns: [] }, undefined, aliases), settings);
}

/** A child's parent as one more input, and the column of it that a token's dotted path is, or is a part of. */
export function parentColumns(
  { parent }: Evidence,
  tables: Table[],
): (path: string) => TracedColumn | undefined {
  if (parent === undefined) return () => undefined;
  const columns = ownColumns(enlist(tables, parent));
  return (path) => {
    const holder = columns.has(path) ? path : [...columns.keys()].find((name) => path.startsWith(`${name}.`));
    const column = columns.get(holder!);
    if (column === undefined || holder === path) return column;
    return {
      tags: column.tags,
      edges: column.edges.map((edge) => ({ ...edge, subtype: 'TRANSFORMATION', description: path })),
    };
  };
}

/** How a parent's values may reach the output with no edge to show it. */
export function parentGaps(
  { flow, fields }: Evidence,
  find: (path: string) => TracedColumn | undefined,
): string[] {
  const origins = fields.output.fields().flatMap((field) => field.origins);
  const stored = origins.filter(({ dataset }) => dataset?.path === PARENT_RECORD);
  if (stored.length === 0) return [];
  const { paths = [], varies } = flow.row.parent ?? {};
  const lost = stored.filter(({ column }) => find(column) === undefined).map(({ column }) => column);
  // With no edge from the parent at all, a reader already knows that any of its columns may be there.
  const sent = paths.filter(
    (path) => varies?.source && !stored.some((each) => each.column === path && !each.masked),
  );
  return [
    ...Array.from(new Set(lost), (path) => `the parent's output has no column for ${quoted(path)}`),
    ...sent.map((path) => `the source may give back the parent's ${quoted(path)}`),
  ];
}
