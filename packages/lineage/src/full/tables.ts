import { realpathSync } from 'node:fs';
import {
  type CatalogColumn,
  type DatasetAddress,
  type DatasetNotes,
  durationSeconds,
  foldedName,
  keysOfPattern,
  sqliteTableName,
} from '@faucet/core';
import { curatedFacets, type Tag, tagsOf } from '../events/curated.ts';
import { ownFacet, schemaFacet, standardFacet } from '../events/facets.ts';
import type { Dataset, Identity } from '../model/events.ts';
import { type FacetSettings, includesSchemas } from '../settings/settings.ts';

/** A catalog matches fields by name and type, so each has a type. */
export const UNKNOWN_TYPE = 'unknown';

/** What is said of a column's values, and so can follow them. */
export interface Meaning {
  description?: string;
  tags?: readonly Tag[];
}

export interface Column extends Meaning {
  readonly name: string;
  readonly type: string;
  readonly generatedFrom?: readonly string[];
}

/** A dataset of any kind, while its facets are worked out. */
export interface Table extends Identity {
  readonly uri: string | undefined;
  readonly storage?: DatasetAddress['storage'];
  readonly description: string | undefined;
  readonly notes: Partial<DatasetNotes> | undefined;
  readonly columns: Map<string, Column>;
}

export interface TableFacts {
  readonly name: string;
  readonly description?: string;
  readonly columns: readonly (CatalogColumn | Column)[];
}

export function tableAt(
  address: DatasetAddress,
  facts: TableFacts,
  notes: Partial<DatasetNotes> | undefined,
  aliases: ReadonlyMap<string, string> | undefined,
): Table {
  const own = { namespace: address.namespace, name: notes?.name ?? facts.name };
  const usual = sqliteTableName(own) ?? own;
  const namespace = notes?.namespace ?? aliases?.get(own.namespace);
  return {
    namespace: namespace ?? aliases?.get(usual.namespace) ?? usual.namespace,
    name: namespace === undefined ? usual.name : own.name,
    uri: address.uri,
    storage: address.storage,
    description: notes?.description ?? facts.description,
    notes,
    columns: new Map(facts.columns.map((column) => [column.name, { ...column }])),
  };
}

/** Adds a table to a list. One that is there by that name, as a lookup in the source's own file is, gains its columns. */
export function enlist(tables: Table[], table: Table): Table {
  const known = tables.find(({ namespace, name }) => namespace === table.namespace && name === table.name);
  if (known === undefined) tables.push(table);
  for (const [name, column] of known ? table.columns : []) {
    const own = known!.columns.get(name);
    if (own === undefined) known!.columns.set(name, column);
    else if (column.tags?.length) own.tags = distinctTags([...(own.tags ?? []), ...column.tags]);
  }
  return known ?? table;
}

export function distinctTags(tags: readonly Tag[]): Tag[] {
  return [...new Map(tags.map((tag) => [JSON.stringify([tag.key, tag.value]), tag])).values()];
}

export type ColumnNotes =
  NonNullable<DatasetNotes['columns']> extends ReadonlyMap<string, infer Notes> ? Notes : never;

export function annotate(meaning: Meaning, notes: ColumnNotes): void {
  meaning.description = notes.description ?? meaning.description;
  meaning.tags = distinctTags([...(meaning.tags ?? []), ...tagsOf(notes.tags)]);
}

/** Gives the names in the notes that the table has no column for. With no column known, none is. */
export function annotateColumns({ columns }: Table, notes: DatasetNotes | undefined): string[] {
  const strays: string[] = [];
  for (const [name, columnNotes] of notes?.columns ?? []) {
    const column = columns.get(name);
    if (column !== undefined) annotate(column, columnNotes);
    const holders = columnNotes.tags === undefined ? [] : holdersOf(name, columns.keys());
    for (const holder of holders) annotate(columns.get(holder)!, { ...columnNotes, description: undefined });
    if (column === undefined && holders.length === 0 && columns.size > 0) strays.push(name);
  }
  return strays;
}

/** The columns that a tag on this name holds for: its other spellings, and for a path the column around it. */
export function holdersOf(name: string, columns: Iterable<string>): string[] {
  const keys = keysOfPattern(name).map(foldedName);
  const starts = new Set(keys.map((_, depth) => keys.slice(0, depth + 1).join('')));
  return [...columns].filter((column) => starts.has(foldedName(column)));
}

/** A local file's name past its symbolic links, so that two routes to it are one dataset. */
function realNames({ namespace, name }: Identity): (Identity & { type: string })[] {
  if (namespace !== 'file' || !name.startsWith('/')) return [];
  const fixed = name.replace(/\/[^/]*[*?[{].*/s, '');
  try {
    const real = realpathSync(fixed) + name.slice(fixed.length);
    return real === name ? [] : [{ namespace, name: real, type: 'PATH' }];
  } catch {
    // The file is not there yet, as at the start of its first run.
    return [];
  }
}

export function datasetOf(table: Table, settings: FacetSettings): Dataset {
  const { namespace, name, uri, notes, storage: { location, version } = {} } = table;
  const columns = [...table.columns.values()];
  const fields = columns.map(({ name, type, description }) => ({ name, type, description }));
  const columnTags = columns.flatMap(({ name: field, tags = [] }) => tags.map((tag) => ({ ...tag, field })));
  const stored = location === undefined ? [] : [{ ...location, type: 'LOCATION' }];
  const identifiers = [...(notes?.symlinks ?? []), ...realNames(table), ...stored];
  return {
    namespace,
    name,
    facets: {
      dataSource: standardFacet('DatasourceDatasetFacet', '1-0-1', { name: namespace, uri }),
      schema: includesSchemas(settings) && fields.length > 0 ? schemaFacet(fields) : undefined,
      ...curatedFacets('Dataset', table.description, notes?.owners, [...tagsOf(notes?.tags), ...columnTags]),
      faucet_freshness:
        notes?.freshness === undefined
          ? undefined
          : ownFacet('faucet_freshness', { maxAgeSecs: durationSeconds(notes.freshness) }),
      symlinks:
        identifiers.length > 0 ? standardFacet('SymlinksDatasetFacet', '1-0-1', { identifiers }) : undefined,
      version:
        version === undefined
          ? undefined
          : standardFacet('DatasetVersionDatasetFacet', '1-0-1', { datasetVersion: version }),
    },
  };
}
