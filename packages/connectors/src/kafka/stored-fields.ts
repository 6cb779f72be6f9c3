import { type Batch, parseJsonPath, presentColumns, type StoredField } from '@faucet/core';
import type { SinkOptions } from './sink.ts';

/**
 * Each field that goes into a message, under the column that the source would read it from. A path that
 * may reach into any field, such as `$..id`, names none.
 */
export function storedFields(options: SinkOptions, batch: Batch): StoredField[] {
  const paths = { value: options.value_path ?? '$', key: options.key_path, headers: options.headers_path };
  const parts = Object.entries(paths).flatMap(([part, path]) =>
    path === undefined ? [] : [{ part, first: parseJsonPath(path)![0] }],
  );
  return presentColumns(batch).flatMap(({ field }) => {
    const holder = parts.find(
      ({ first }) => first === undefined || (first.kind === 'key' && first.key === field.name),
    );
    return holder === undefined ? [] : [{ field, packedInto: holder.part }];
  });
}
