import { type Logger, type OptionValues, option } from '@faucet/core';
import { hasRow } from '../../connector/source.ts';
import { isJobFile } from '../../data-files.ts';
import type { ReadFormat, WriteFormat } from '../../format.ts';
import { writeOptions } from '../parquet/options.ts';
import { decompressed, type TextReadSettings } from '../text-reader.ts';
import { TextWriter } from '../text-writer.ts';

export const avroWriteOptions = {
  codec: option
    .choice('How blocks are compressed.', ['deflate', 'snappy', 'zstd', 'null'])
    .default('deflate'),
  column_types: writeOptions.column_types,
};

export function avroReader({
  compression,
  batch_size,
}: Pick<TextReadSettings, 'compression' | 'batch_size'>): ReadFormat {
  return {
    skips: ({ path }, prefix) => isJobFile(path, prefix),
    async *read(file, signal, reject) {
      const { readAvro } = await import('./read-file.ts');
      yield* readAvro(file.name, decompressed(file, compression, signal), batch_size, signal, reject);
    },
  };
}

export function avroWriter(
  settings: OptionValues<typeof avroWriteOptions> & { readonly max_records_per_file?: number },
  log: Logger,
): WriteFormat {
  return {
    extension: '.avro',
    contentType: 'application/avro',
    // Each commit would make a small file, with its schema found afresh.
    commitsOnce: true,
    dataset: (address) => ({ ...address, plan: (fields) => fields.map((field) => ({ field })) }),
    hasRecord: (file, signal) =>
      hasRow(avroReader({ compression: 'none', batch_size: 1 }).read(file, signal)),
    async writer(files, signal) {
      const { blockCodec, ContainerWriter } = await import('./container.ts');
      const { AvroEncoder } = await import('./encoder.ts');
      const codec = settings.codec === 'zstd' ? 'zstandard' : settings.codec;
      const container = new ContainerWriter(codec, (await blockCodec(codec))!);
      const encoder = new AvroEncoder(container, settings.column_types ?? new Map(), log);
      return new TextWriter(files, encoder, signal, settings.max_records_per_file);
    },
  };
}
