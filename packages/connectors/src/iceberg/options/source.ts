import { type OptionType, option } from '@faucet/core';
import { readLimitOptions } from '@faucet/core/components/connector-options.ts';
import { tableAddressOptions } from './address.ts';

export const sourceOptions = option.object('', {
  ...tableAddressOptions,
  columns: option.list('The columns to read. If unset, all.', option.string(), { nonEmpty: true }).optional(),
  snapshot_id: option
    .bigInteger('Read the table as it was in this snapshot. If unset, as it is when the run starts.')
    .optional(),
  batch_size: readLimitOptions.batch_size,
});

export type SourceOptions = OptionType<typeof sourceOptions>;
