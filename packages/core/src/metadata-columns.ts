import { type OptionType, option } from './components/options.ts';

const KINDS = ['run_id', 'loaded_at', 'file', 'line', 'extracted_at', 'source', 'sequence'] as const;

export type MetadataKind = (typeof KINDS)[number];

export const METADATA_COLUMNS = option.object('Columns that say where each row came from, and when.', {
  enabled: option.boolean('False adds none.').default(true),
  prefix: option.string('Each column is named by this, an underscore and its kind.').default('_faucet'),
  columns: option
    .list('The kinds of column to add.', option.choice('', KINDS), { nonEmpty: true })
    .default(['extracted_at', 'loaded_at', 'run_id', 'source'])
    .example(['run_id', 'loaded_at', 'file', 'line']),
});

export type MetadataColumns = OptionType<typeof METADATA_COLUMNS>;

/** The name of each column that is added, by its kind. */
export function metadataNames(block: MetadataColumns | undefined): ReadonlyMap<MetadataKind, string> {
  return new Map(block?.enabled ? block.columns.map((kind) => [kind, `${block.prefix}_${kind}`]) : []);
}
