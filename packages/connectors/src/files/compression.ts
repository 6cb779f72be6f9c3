import type { Duplex } from 'node:stream';
import { builtIn, type OptionType, option } from '@faucet/core';
import { createZstdCompress, createZstdDecompress } from '../codecs/zstd-streams.ts';

export const compressionOption = option
  .choice('With auto, a path that ends in .gz is gzip, and one in .zst is zstd.', [
    'auto',
    'none',
    'gzip',
    'zstd',
  ])
  .default('auto');

export type Compression = OptionType<typeof compressionOption>;

/** A compressed format. Files of it may be joined end to end, which is how they are appended to. */
export interface Packing {
  readonly name: 'gzip' | 'zstd';
  readonly extension: string;
  packer(): Duplex;
  unpacker(chunkSize: number): Duplex;
}

const PACKINGS: readonly Packing[] = [
  {
    name: 'gzip',
    extension: '.gz',
    packer: () => builtIn('zlib').createGzip(),
    unpacker: (chunkSize) => builtIn('zlib').createGunzip({ chunkSize }),
  },
  { name: 'zstd', extension: '.zst', packer: createZstdCompress, unpacker: createZstdDecompress },
];

/** Undefined for a plain file. */
export function packingOf(path: string, compression: Compression): Packing | undefined {
  return PACKINGS.find(({ name, extension }) =>
    compression === 'auto' ? path.toLowerCase().endsWith(extension) : compression === name,
  );
}
