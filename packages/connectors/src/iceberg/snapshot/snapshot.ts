import { randomUUID } from 'node:crypto';
import { FaucetError, messageOf } from '@faucet/core';
import { under } from '../catalog/locations.ts';
import {
  jsonOf,
  type Schema,
  type Snapshot,
  snapshotOf,
  specOf,
  type TableMetadata,
} from '../catalog/metadata.ts';
import type { Engine } from '../storage/engine.ts';
import { type AvroFile, type AvroRecord, readAvro, writeAvro } from './avro.ts';
import type { NewFiles } from './data-files.ts';
import {
  ADDED,
  DATA,
  type DataFile,
  DELETED,
  EXISTING,
  entrySchema,
  MANIFEST_LIST,
  type Manifest,
  type ManifestEntry,
  partitionFieldsIn,
} from './manifest-schemas.ts';

export interface FileChanges {
  readonly added: NewFiles;
  /** The paths of data files, or every file. */
  readonly removed: ReadonlySet<string> | 'all';
}

function total<Item>(items: readonly Item[], countOf: (item: Item) => bigint | number): bigint {
  return items.reduce((sum, item) => sum + BigInt(countOf(item)), 0n);
}

const liveFiles = (manifest: Manifest): number => manifest.added_files_count + manifest.existing_files_count;

async function readFile<Entry>(engine: Engine, path: string, expected: AvroRecord): Promise<AvroFile<Entry>> {
  const bytes = await engine.read(path);
  return readAvro<Entry>('a manifest', bytes, expected).catch((thrown: unknown) => {
    throw new FaucetError('BAD_INPUT', `${engine.connection.doing}: one of its manifests cannot be read`, {
      detail: `${path}: ${messageOf(thrown)}`,
    });
  });
}

/** Those of the current snapshot that still have files. */
export async function currentManifests(engine: Engine, metadata: TableMetadata): Promise<Manifest[]> {
  const snapshot = snapshotOf(metadata);
  if (snapshot === undefined) return [];
  const { records } = await readFile<Manifest>(engine, snapshot['manifest-list'], MANIFEST_LIST);
  if (records.some(({ added_rows_count }) => added_rows_count == null))
    throw new FaucetError(
      'NOT_SUPPORTED',
      `${engine.connection.doing}: its manifests do not count their rows`,
      {
        hint: "Run Iceberg's rewrite_manifests on it.",
      },
    );
  // A table that was upgraded from format version 1 may have a list without these.
  const inherited = { content: DATA, sequence_number: 0n, min_sequence_number: 0n };
  return records.map((each) => ({ ...inherited, ...each })).filter((each) => liveFiles(each) > 0);
}

/** Writes the manifests of the snapshot that follows a table's current one. Nobody sees them before a commit names it. */
export class SnapshotWriter {
  readonly #sequence: bigint;
  readonly #removed: DataFile[] = [];

  constructor(
    private readonly engine: Engine,
    private readonly metadata: TableMetadata,
    private readonly schema: Schema,
    private readonly id: bigint,
  ) {
    this.#sequence = BigInt((metadata['last-sequence-number'] ?? 0) + 1);
  }

  async write({ added, removed }: FileChanges): Promise<Snapshot> {
    const manifests = added.files.length === 0 ? [] : [await this.#adding(added)];
    for (const manifest of await currentManifests(this.engine, this.metadata))
      manifests.push(await this.#removing(manifest, removed));
    if (removed !== 'all' && new Set(this.#removed.map(({ file_path }) => file_path)).size < removed.size)
      throw new Error('A data file that was read is in no manifest.');
    const parent = snapshotOf(this.metadata);
    const header = new Map([
      ['snapshot-id', String(this.id)],
      ['parent-snapshot-id', String(parent?.['snapshot-id'] ?? null)],
      ['sequence-number', String(this.#sequence)],
      ['format-version', '2'],
    ]);
    const path = this.#newPath(`snap-${this.id}-`);
    await this.engine.write(path, await writeAvro({ header, schema: MANIFEST_LIST, records: manifests }));
    return {
      'snapshot-id': this.id,
      'parent-snapshot-id': parent?.['snapshot-id'],
      'sequence-number': Number(this.#sequence),
      // A catalog refuses a snapshot that is much older than the last, as it would seem with a slow clock.
      'timestamp-ms': Math.max(
        Date.now(),
        parent?.['timestamp-ms'] ?? 0,
        this.metadata['last-updated-ms'] ?? 0,
      ),
      'manifest-list': path,
      'schema-id': this.schema['schema-id'],
      summary: this.#summary(added.files, manifests, parent),
    };
  }

  #newPath(prefix = ''): string {
    const { properties, location } = this.metadata;
    return under(
      properties?.['write.metadata.path'] ?? under(location, 'metadata'),
      `${prefix}${randomUUID()}.avro`,
    );
  }

  #adding({ files, partitionFields, summaries }: NewFiles): Promise<Manifest> {
    const spec = specOf(this.metadata);
    const header = new Map([
      ['schema', jsonOf(this.schema)],
      ['schema-id', String(this.schema['schema-id'])],
      ['partition-spec', jsonOf(spec.fields)],
    ]);
    const records = files.map((data_file) => ({ status: ADDED, snapshot_id: this.id, data_file }));
    return this.#writeManifest(
      { header, schema: entrySchema(partitionFields), records },
      { partition_spec_id: spec['spec-id'], content: DATA, partitions: summaries },
    );
  }

  /** A removed file stays listed as deleted, which is how the expiry of snapshots finds it. */
  async #removing(manifest: Manifest, removed: FileChanges['removed']): Promise<Manifest> {
    if (removed !== 'all' && (manifest.content !== DATA || removed.size === 0)) return manifest;
    const { header, schema, records } = await readFile<ManifestEntry>(
      this.engine,
      manifest.manifest_path,
      entrySchema([]),
    );
    const entries = records
      .filter(({ status }) => status !== DELETED)
      .map(({ data_file, snapshot_id, sequence_number, file_sequence_number }): ManifestEntry => {
        const isRemoved = removed === 'all' || removed.has(data_file.file_path);
        if (isRemoved) this.#removed.push(data_file);
        return {
          status: isRemoved ? DELETED : EXISTING,
          snapshot_id: isRemoved ? this.id : (snapshot_id ?? manifest.added_snapshot_id),
          sequence_number: sequence_number ?? manifest.sequence_number,
          file_sequence_number: file_sequence_number ?? manifest.sequence_number,
          data_file: { content: DATA, ...data_file },
        };
      });
    if (entries.every(({ status }) => status === EXISTING)) return manifest;
    return this.#writeManifest(
      { header, schema: entrySchema(partitionFieldsIn(schema)), records: entries },
      manifest,
    );
  }

  async #writeManifest(
    file: AvroFile<ManifestEntry>,
    {
      partition_spec_id,
      content,
      partitions,
    }: Pick<Manifest, 'partition_spec_id' | 'content' | 'partitions'>,
  ): Promise<Manifest> {
    const header = new Map(file.header)
      .set('partition-spec-id', String(partition_spec_id))
      .set('format-version', '2')
      .set('content', content === DATA ? 'data' : 'deletes');
    const [path, bytes] = [this.#newPath(), await writeAvro({ ...file, header })];
    await this.engine.write(path, bytes);
    const having = (status: number): ManifestEntry[] =>
      file.records.filter((entry) => entry.status === status);
    const rows = (status: number): bigint => total(having(status), ({ data_file }) => data_file.record_count);
    return {
      manifest_path: path,
      manifest_length: BigInt(bytes.length),
      partition_spec_id,
      content,
      sequence_number: this.#sequence,
      min_sequence_number: BigInt(
        having(EXISTING).reduce(
          (least, entry) => Math.min(least, Number(entry.sequence_number)),
          Number(this.#sequence),
        ),
      ),
      added_snapshot_id: this.id,
      added_files_count: having(ADDED).length,
      existing_files_count: having(EXISTING).length,
      deleted_files_count: having(DELETED).length,
      added_rows_count: rows(ADDED),
      existing_rows_count: rows(EXISTING),
      deleted_rows_count: rows(DELETED),
      partitions,
    };
  }

  #summary(
    added: readonly DataFile[],
    manifests: readonly Manifest[],
    parent: Snapshot | undefined,
  ): Snapshot['summary'] {
    const removed = this.#removed.filter(({ content = DATA }) => content === DATA);
    const [data, deletes] = [true, false].map((isData) =>
      manifests.filter(({ content }) => (content === DATA) === isData),
    ) as [Manifest[], Manifest[]];
    const size = (files: readonly DataFile[]): bigint => total(files, (file) => file.file_size_in_bytes);
    const rows = (files: readonly DataFile[]): bigint => total(files, (file) => file.record_count);
    const before = (name: string): string | undefined =>
      parent === undefined ? '0' : parent.summary?.[name];
    const [sizeBefore, deleteFiles] = [before('total-files-size'), total(deletes, liveFiles)];
    const figures = {
      operation: this.#removed.length === 0 ? 'append' : added.length === 0 ? 'delete' : 'overwrite',
      'engine-name': 'faucet',
      'added-data-files': added.length,
      'added-records': rows(added),
      'added-files-size': size(added),
      'deleted-data-files': removed.length,
      'deleted-records': rows(removed),
      'removed-files-size': size(this.#removed),
      'total-data-files': total(data, liveFiles),
      'total-records': total(data, (each) => each.added_rows_count + each.existing_rows_count),
      'total-files-size': sizeBefore && BigInt(sizeBefore) + size(added) - size(this.#removed),
      'total-delete-files': deleteFiles,
      'total-position-deletes': deleteFiles === 0n ? 0 : before('total-position-deletes'),
      'total-equality-deletes': deleteFiles === 0n ? 0 : before('total-equality-deletes'),
    };
    return Object.fromEntries(Object.entries(figures).map(([name, figure]) => [name, figure?.toString()]));
  }
}
