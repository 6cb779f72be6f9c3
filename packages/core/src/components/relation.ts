import type { OptionFault } from '../basics/errors.ts';
import type { Value } from '../data/value.ts';
import { type DatasetNotes, datasetNotesOption } from './dataset-notes.ts';
import type { Configured } from './definition.ts';
import { Option, option } from './options.ts';
import type { Source, SourceDefinition } from './source.ts';

export interface InlineRows {
  readonly type: 'values';
  readonly config: { readonly columns: readonly string[]; readonly rows: readonly (readonly Value[])[] };
}

export type ConfiguredRelation = Configured<Source, SourceDefinition> & { readonly dataset?: DatasetNotes };

/** A second source, which a transform reads whole. */
export type RelationSource = ConfiguredRelation | InlineRows;

const inlineRows = option.object('Rows that are written in the config.', {
  columns: option.list('Their names.', option.string(), { nonEmpty: true }),
  rows: option.list('Each has a value for each column.', option.list('', option.value())),
});

export function relationSourceOption(description: string): Option<RelationSource> {
  return new Option({
    kind: 'component',
    of: 'source',
    description,
    relation: { values: inlineRows.shape, dataset: datasetNotesOption.optional().shape },
  });
}

/** The sources that a transform reads: its `source`, or that of each of its `relations`, with what messages call them. */
export function relationsOf({ definition, options }: Configured<unknown>): [string, ConfiguredRelation][] {
  const { source, relations = [{ name: 'source', source }] } = (options ?? {}) as {
    source?: RelationSource;
    relations?: readonly { name: string; source?: RelationSource }[];
  };
  return relations.flatMap(({ name, source: each }): [string, ConfiguredRelation][] =>
    each === undefined || 'type' in each ? [] : [[`${definition.type} ${name}`, each]],
  );
}

/** Why a transform cannot read this source whole, again on each run, and leave it as it was. */
export function relationRefusal(source: Source): Omit<OptionFault, 'path'> | undefined {
  if (source.hasTables)
    return {
      message: 'a transform reads one table, and this source has `tables`',
      hint: 'Name one table, or give a query.',
    };
  if (source.readsOnce)
    return { message: 'a transform cannot read stdin', hint: 'Save it to a file, and read that.' };
  if (source.increments === undefined && source.changeLog === undefined) return undefined;
  return {
    message: 'a transform needs all the rows on each run, and this source goes on from where it stopped',
    hint: 'Take its incremental options off. Load a change log, a topic or a tap into a table first, and read that.',
  };
}
