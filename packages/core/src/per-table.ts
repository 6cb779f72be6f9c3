import type { OptionFault } from './basics/errors.ts';
import { checkIncremental, cursorOptions } from './components/cursor-options.ts';
import { checkDatasetNotes, type DatasetNotes, datasetNotesOption } from './components/dataset-notes.ts';
import { Option, type OptionType, option } from './components/options.ts';
import type { Transform } from './components/transform.ts';
import { QUALITY, type Quality } from './quality/block.ts';
import { qualityFaults } from './quality/rules.ts';

const TABLE_SETTINGS = option.object('', {
  key: option
    .list("The source's columns that tell its rows apart, in place of its primary key.", option.string(), {
      nonEmpty: true,
    })
    .optional(),
  incremental: option
    .object('Read only the rows past the bookmark, and load them by key.', cursorOptions)
    .optional(),
  table_name: option.string("Its name in the sink. By default the source table's own.").optional(),
  transforms: option
    .list("Transforms for this table, after the pipeline's.", option.component<Transform>('', 'transform'))
    .default([]),
  inherit_transforms: option.boolean("False leaves out the pipeline's transforms.").default(true),
  quality: new Option<Quality>({
    ...QUALITY.shape,
    description: 'Checks in the form of `pipeline.quality`, which are added to those.',
  }).optional(),
  dataset: new Option<DatasetNotes>({
    ...datasetNotesOption.shape,
    description: "Notes on the source table, in the form of the source's `dataset`.",
  }).optional(),
});

export const PER_TABLE = option.map(
  'For a source with `tables`: what differs for a table, by its name.',
  TABLE_SETTINGS,
);

export type TableSettings = OptionType<typeof TABLE_SETTINGS>;

export async function perTableFaults(tables: ReadonlyMap<string, TableSettings>): Promise<OptionFault[]> {
  const faults: OptionFault[] = [];
  for (const [name, { incremental, quality, table_name, dataset }] of tables) {
    const ofQuality = quality === undefined ? [] : await qualityFaults(quality);
    faults.push(
      ...checkIncremental(incremental).map((fault) => ({ ...fault, path: [name, ...fault.path] })),
      ...(dataset ? checkDatasetNotes(dataset) : []).map((fault) => ({
        ...fault,
        path: [name, 'dataset', ...fault.path],
      })),
      ...ofQuality.map((fault) => ({ ...fault, path: [name, 'quality', ...fault.path] })),
    );
    if (table_name === '') faults.push({ path: [name, 'table_name'], message: 'must not be empty' });
  }
  return faults;
}
