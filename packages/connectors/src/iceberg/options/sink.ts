import { type OptionFault, type OptionType, option } from '@faucet/core';
import { checkWriteOptions, tableOptions, writeOptions } from '@faucet/tables/write/write-options.ts';
import { checkTableAddress, tableAddressOptions } from './address.ts';

const TRANSFORM = /^(identity|year|month|day|hour|(bucket|truncate)\[[1-9]\d{0,8}\])$/;
const TRANSFORMS = 'identity, year, month, day, hour, bucket[N] or truncate[N]';

export const sinkOptions = option
  .object('', {
    ...tableAddressOptions,
    create_table: tableOptions.create_table,
    partition_spec: option
      .list(
        "A new table's partitions. If it is set, a table that exists must have the same.",
        option.object('', {
          source: option.string('The column.').example('created_at'),
          transform: option.string(`One of ${TRANSFORMS}.`).default('identity'),
        }),
      )
      .optional(),
    ...writeOptions,
    on_invalid_value: tableOptions.on_invalid_value,
    batch_size: tableOptions.batch_size,
  })
  .keyAliases({ create_if_missing: 'create_table' });

export type SinkOptions = OptionType<typeof sinkOptions>;

function checkPartitions({ partition_spec = [] }: SinkOptions): OptionFault[] {
  return partition_spec.flatMap(({ transform }, index) =>
    TRANSFORM.test(transform)
      ? []
      : { path: ['partition_spec', index, 'transform'], message: `must be ${TRANSFORMS}` },
  );
}

export function checkSinkOptions(given: SinkOptions): OptionFault[] {
  return [...checkTableAddress(given), ...checkPartitions(given), ...checkWriteOptions(given)];
}
