import {
  FaucetError,
  type OptionFault,
  type OptionValues,
  option,
  type TargetTable,
  type WriteMode,
} from '@faucet/core';
import { DELETED_AT } from '../deleted-at.ts';
import { type MappedWrite, type TableOptions, writeOptions } from '../write-options.ts';

/** For a sink that can do without a table's name. They go after the kit's other options, and replace `write_mode`. */
export const mirrorOptions = {
  write_mode: option
    .choice(
      'Add the rows; add or update them by key; delete the rows with their keys; or replace all rows. If unset: append to one table, and keep many equal to their source.',
      ['append', 'upsert', 'delete', 'overwrite'],
    )
    .optional()
    .example(writeOptions.write_mode.shape.default!),
  deletes: option
    .choice(`In a mirror, soft keeps a row that the source has lost, with the time in ${DELETED_AT}.`, [
      'hard',
      'soft',
    ])
    .optional()
    .example('soft'),
};

type Mirroring<Options> = Omit<Options, 'write_mode'> & OptionValues<typeof mirrorOptions>;

export type MirrorOptions = Mirroring<TableOptions>;

/** The options as a sink of one table reads them. */
export function forOneTable<Given extends { readonly write_mode: WriteMode | undefined }>(
  given: Given,
): Given & { readonly write_mode: WriteMode } {
  return { ...given, write_mode: given.write_mode ?? 'append' };
}

/** `nameKey` is the option that names the table, and `checkOne` has the rules for when it is set. */
export function checkSinkOptions<NameKey extends string>(
  given: Mirroring<Omit<MappedWrite, 'column_mapping'>> &
    Partial<Pick<MappedWrite, 'column_mapping'>> &
    Readonly<Record<NameKey, string | undefined>>,
  nameKey: NameKey,
  checkOne: (given: MappedWrite) => OptionFault[],
): OptionFault[] {
  const { write_mode, key, delete_marker, column_mapping: mapping, deletes } = given;
  if (given[nameKey] !== undefined) {
    if (deletes === undefined) return checkOne({ ...forOneTable(given), column_mapping: mapping });
    const hint = `Give the source tables, and take ${nameKey} away.`;
    return [{ path: ['deletes'], message: `is for a mirror, which has no ${nameKey}`, hint }];
  }
  const needsName = (path: string, hint?: string): OptionFault => ({
    path: [path],
    message: `needs ${nameKey}`,
    hint,
  });
  const isPacked = typeof mapping === 'object' && mapping.type !== 'auto_map';
  const isMerging = write_mode === 'append' || write_mode === 'upsert';
  return [
    key.length > 0 &&
      needsName('key', "In a mirror each table has its source's key, or that under per_table."),
    delete_marker !== undefined && needsName('delete_marker'),
    isPacked && needsName('column_mapping', 'A mirror gives each field a column.'),
    write_mode === 'delete' && { path: ['write_mode'], message: `delete needs ${nameKey}` },
    deletes !== undefined &&
      isMerging && { path: ['deletes'], message: `has no use with ${write_mode}, which deletes nothing` },
  ].filter((fault) => fault !== false);
}

export interface MirrorSettings extends MirrorOptions {
  /** What messages call the schema, such as "the schema app". */
  readonly place: string;
  /** What they call one of its tables. */
  labelOf(table: string): string;
}

/** Unset where each table is kept equal to its source. */
export function mergingMode({ write_mode }: MirrorOptions): 'append' | 'upsert' | undefined {
  return write_mode === 'append' || write_mode === 'upsert' ? write_mode : undefined;
}

export const KEY_HINT = 'Give it a key under per_table, or leave it out with exclude.';

export function checkHasKeyIfNeeded(settings: MirrorSettings, { name, key }: TargetTable): void {
  const needer = settings.deletes === 'soft' ? 'deletes: soft' : settings.write_mode === 'upsert' && 'upsert';
  if (key.length > 0 || !needer) return;
  const message = `the source of ${settings.labelOf(name)} has no key, which ${needer} needs`;
  throw new FaucetError('NOT_SUPPORTED', message, { hint: KEY_HINT });
}
