import { DURATION_HINT, durationSeconds } from '../basics/duration.ts';
import type { OptionFault } from '../basics/errors.ts';
import { type Option, type OptionType, option } from './options.ts';

interface Owner {
  readonly name: string;
  readonly role: string | undefined;
}

export function ownersOption(description: string): Option<readonly Owner[] | undefined> {
  const owner = option.object('', {
    name: option.string('Who it is.').example('team:finance'),
    role: option.string('What they answer for.').optional().example('pipeline'),
  });
  return option
    .list(description, owner)
    .optional()
    .example([{ name: 'team:finance', role: 'pipeline' }]);
}

export function tagsOption(description: string): Option<ReadonlyMap<string, string> | undefined> {
  return option.map(description, option.string()).optional().example({ tier: 'gold' });
}

const column = option.object('', {
  description: option.string("Replaces the column's comment, and follows it where it is copied.").optional(),
  tags: tagsOption('They follow its values wherever those go unmasked.'),
});

const symlink = option.object('', {
  namespace: option.string().example('hive://metastore:9083'),
  name: option.string().example('shop.orders'),
  type: option.string('The kind of name.').default('TABLE'),
});

/** The `dataset:` block beside the config of a source or sink. */
export const datasetNotesOption = option.object('What full lineage says of this dataset.', {
  namespace: option.string('Replaces the namespace that faucet would give it.').optional(),
  name: option.string('Replaces the name that faucet would give it.').optional(),
  description: option.string("What it holds. Replaces a table's comment.").optional(),
  owners: ownersOption('Who owns it.'),
  tags: tagsOption('Tags of the dataset as a whole.'),
  freshness: option
    .string('How long it may go without a successful write before `faucet status` calls it overdue.')
    .optional()
    .example('6h'),
  symlinks: option.list('Other names that it goes by.', symlink).optional(),
  columns: option.map('Notes by column name.', column).optional(),
});

export type DatasetNotes = OptionType<typeof datasetNotesOption>;

export function checkDatasetNotes({ freshness }: DatasetNotes): OptionFault[] {
  if (freshness === undefined || durationSeconds(freshness) !== undefined) return [];
  return [{ path: ['freshness'], message: 'is not a duration', hint: DURATION_HINT }];
}
