import { computedFrom, type DatasetNotes, type FieldType, type Origin, quoted } from '@faucet/core';
import { type Edge, edgesThrough, inheritedMeaning, type TracedColumn, useOf } from './edges.ts';
import type { Evidence } from './evidence.ts';
import { annotateColumns, type Column, type Table, tableAt, UNKNOWN_TYPE } from './tables.ts';

/** The column that an origin or an influence points at. */
export type ColumnFinder = (pointer: Pick<Origin, 'column' | 'dataset'>) => TracedColumn | undefined;

export interface Output {
  readonly table: Table;
  readonly edges: ReadonlyMap<string, readonly Edge[]>;
  readonly strayNotes: readonly string[];
}

interface Stored {
  readonly origins: Origin[];
  readonly type?: FieldType;
  readonly sampled?: string;
}

/** What the sink stored, if its name is known. */
export function outputOf(
  evidence: Evidence,
  notes: DatasetNotes | undefined,
  find: ColumnFinder,
): Output | undefined {
  const { dataset } = evidence.flow.sink;
  const described = evidence.target?.found;
  const name = notes?.name ?? dataset.name ?? described?.name;
  if (name === undefined) return undefined;
  const declared = new Map(described?.table?.columns.map((column) => [column.name, column]));
  const edges = new Map<string, Edge[]>();
  const columns = Array.from(storedColumns(evidence), ([name, { origins, type, sampled }]): Column => {
    edges.set(
      name,
      origins.flatMap((origin) => edgesThrough(origin, find(origin)?.edges ?? [])),
    );
    const inherited = inheritedMeaning(origins.map((origin) => [useOf(origin), find(origin)]));
    // A database chooses its own types. Before it has, only those that came from one like it are certain.
    const native =
      type?.native && dataset.namespace.startsWith(type.native.system) ? type.native.name : undefined;
    return {
      name,
      type: declared.get(name)?.type ?? (dataset.connects === undefined ? sampled : native) ?? UNKNOWN_TYPE,
      description: declared.get(name)?.description ?? inherited.description,
      tags: inherited.tags,
    };
  });
  const table = tableAt(
    dataset,
    { name, description: described?.table?.description, columns },
    notes,
    evidence.aliases,
  );
  const strayNotes = annotateColumns(table, notes).map((key) => `no column ${quoted(key)} is stored`);
  return { table, edges, strayNotes };
}

function storedColumns({ fields }: Evidence): Map<string, Stored> {
  const columns = new Map<string, Stored>();
  for (const { name, type, sampled, origins } of fields.output.fields()) {
    const holder = fields.packedInto.get(name);
    if (holder === undefined) {
      columns.set(name, { origins: [...origins], type, sampled });
      continue;
    }
    if (!columns.has(holder)) columns.set(holder, { origins: [] });
    columns.get(holder)!.origins.push(...computedFrom(origins));
  }
  return columns;
}
