import { FaucetError, quoted } from '@faucet/core';
import type { ColumnMetaData, RowGroup } from 'hyparquet';
import { damaged } from '../../../bytes/file-errors.ts';
import type { RangeInput } from '../../../location.ts';
import { decompressorOf } from '../codecs.ts';
import type { LeafCursor } from './leaf-cursor.ts';

/** Neighbouring chunks are fetched together up to this size, since a request to a store costs more than its bytes. */
const MOST_JOINED_BYTES = 8 * 1024 * 1024;
/** A Buffer cannot be much longer than twice this. */
const MOST_SHARED_BYTES = 1024 * 1024 * 1024;

interface Range {
  readonly start: number;
  end: number;
}

interface Chunk extends Range {
  readonly leaf: LeafCursor;
  readonly meta: ColumnMetaData;
}

/** The memory that each row group is read into in turn. New buffers would pile up until a full collection. */
export class GroupRoom {
  #bytes = Buffer.alloc(0);

  divide(sizes: readonly number[]): Buffer[] {
    const total = sizes.reduce((sum, size) => sum + size, 0);
    if (total > MOST_SHARED_BYTES) return [];
    // The next groups will be of about this size, and pages that are never touched cost nothing.
    if (total > this.#bytes.length) this.#bytes = Buffer.allocUnsafeSlow(2 * total);
    let end = 0;
    return sizes.map((size) => {
      end += size;
      return this.#bytes.subarray(end - size, end);
    });
  }
}

/** Fetches these leaves' chunks, still compressed, and starts each leaf on its own. Gives their size when expanded. */
export async function startRowGroup(
  input: RangeInput,
  group: RowGroup,
  leaves: readonly LeafCursor[],
  concurrency: number,
  room: GroupRoom,
): Promise<number> {
  const chunks = chunksOf(input, group, leaves);
  const ranges = joined(chunks);
  const places = room.divide(ranges.map(({ start, end }) => end - start));
  const queue = ranges.entries();
  const fetchRest = async (): Promise<void> => {
    for (const [index, { start, end, parts }] of queue) {
      const bytes = await input.read(start, end, places[index]);
      for (const part of parts) {
        const decompress = await decompressorOf(part.meta.codec);
        if (decompress === undefined)
          throw unsupported(input, part.leaf, `is compressed with ${part.meta.codec}`);
        part.leaf.start(bytes.subarray(part.start - start, part.end - start), part.meta, decompress);
      }
    }
  };
  await Promise.all(Array.from({ length: Math.min(concurrency, chunks.length) }, fetchRest));
  return chunks.reduce((sum, { meta }) => sum + Number(meta.total_uncompressed_size), 0);
}

function pathOf(leaf: LeafCursor): string[] {
  return leaf.schemaPath.at(-1)!.path;
}

function unsupported({ name }: RangeInput, leaf: LeafCursor, what: string): FaucetError {
  const column = quoted(pathOf(leaf)[0]!);
  return new FaucetError(
    'NOT_SUPPORTED',
    `cannot read ${name}: column ${column} ${what}, which is not supported`,
  );
}

function chunksOf(input: RangeInput, group: RowGroup, leaves: readonly LeafCursor[]): Chunk[] {
  const byPath = new Map(group.columns.map((each) => [JSON.stringify(each.meta_data?.path_in_schema), each]));
  return leaves.map((leaf) => {
    const { meta_data: meta, crypto_metadata, file_path } = byPath.get(JSON.stringify(pathOf(leaf))) ?? {};
    if (crypto_metadata) throw unsupported(input, leaf, 'is encrypted');
    if (file_path) throw unsupported(input, leaf, 'is kept in another file');
    // Some writers give 0 for a page that is not there.
    const start = Number(meta?.dictionary_page_offset || meta?.data_page_offset);
    const end = start + Number(meta?.total_compressed_size);
    if (meta !== undefined && start >= 0 && start <= end && end <= input.size)
      return { leaf, meta, start, end };
    throw damaged(input.name, 'its footer', 'A column is missing, or lies outside the file.');
  });
}

function joined(chunks: readonly Chunk[]): (Range & { readonly parts: Chunk[] })[] {
  const ranges: ReturnType<typeof joined> = [];
  for (const chunk of chunks.toSorted((a, b) => a.start - b.start)) {
    const last = ranges.at(-1);
    if (last?.end === chunk.start && chunk.end - last.start <= MOST_JOINED_BYTES) {
      last.end = chunk.end;
      last.parts.push(chunk);
    } else {
      ranges.push({ start: chunk.start, end: chunk.end, parts: [chunk] });
    }
  }
  return ranges;
}
