// faucet sends the commit itself. DuckDB's extension repeats a commit whose answer is lost, takes the refusal of the
// second for a failure, and deletes the files that the first has made part of the table.
import { randomBytes } from 'node:crypto';
import { asFaucetError, FaucetError, type StateChange, wait } from '@faucet/core';
import { commitInDoubt } from '@faucet/tables/write/table-checks.ts';
import type { TableCommit } from '../catalog/catalog.ts';
import {
  jsonOf,
  type LoadedTable,
  type Schema,
  schemaOf,
  snapshotOf,
  specOf,
  type TableMetadata,
} from '../catalog/metadata.ts';
import type { SinkOptions } from '../options/sink.ts';
import { nameClash } from '../read/scan.ts';
import { writeDataFiles } from '../snapshot/data-files.ts';
import { type FileChanges, SnapshotWriter } from '../snapshot/snapshot.ts';
import { checkDiskIsShared } from '../storage/engine.ts';
import type { Lakehouse } from '../storage/lakehouse.ts';
import { checkStateStands, withState } from './bookmarks.ts';
import { merge } from './merge.ts';
import { checkRows } from './row-checks.ts';
import type { Stage } from './stage.ts';
import { type NextSchema, newTable, nextSchema, unloadable } from './table-shape.ts';

const MOST_ATTEMPTS = 20;
const MOST_UNANSWERED = 3;
const FIRST_WAIT_MS = 50;
const LONGEST_WAIT_MS = 5000;
const NEVER = new AbortController().signal;

/**
 * One load's commit. Each attempt builds on the table as it is, and requires that it still is so. All attempts have one
 * snapshot id, so at most one lands, and the table shows whether one did. No file is ever deleted.
 */
export class Commit {
  readonly snapshotId = (randomBytes(8).readBigUInt64LE() >> 1n) | 1n;
  /** The files of the last attempt, and all that they depend on. */
  #written: { readonly basis: string; readonly changes: FileChanges } | undefined;
  /** The faults of attempts that may have landed, or may yet. */
  readonly #unanswered: FaucetError[] = [];

  constructor(
    private readonly lakehouse: Lakehouse,
    private readonly given: SinkOptions,
    private readonly stage: Stage,
    private readonly state: StateChange | undefined,
  ) {}

  /** Gives the table with the snapshot in it. */
  async run(): Promise<LoadedTable> {
    const { doing } = this.lakehouse.purpose;
    let table: LoadedTable;
    try {
      table = await this.#untilLanded().catch(this.lakehouse.explain);
    } catch (thrown) {
      // An attempt may land between the look at the table and the fault.
      const last = this.#unanswered.at(-1);
      if (last === undefined) throw thrown;
      throw commitInDoubt(last);
    }
    await checkDiskIsShared(table, `${doing}, though the catalog took the commit`);
    return table;
  }

  async #untilLanded(): Promise<LoadedTable> {
    const { catalog, purpose, signal } = this.lakehouse;
    for (let attempt = 0; ; attempt++) {
      const table = await catalog.load(this.given.table, this.#unanswered.length > 0 ? NEVER : signal);
      if (table !== undefined && snapshotOf(table.metadata, this.snapshotId) !== undefined) return table;
      if (attempt === MOST_ATTEMPTS || this.#unanswered.length === MOST_UNANSWERED)
        throw new FaucetError(
          'DESTINATION_CONFLICT',
          `${purpose.doing}: the catalog refused ${attempt} commits in a row`,
          {
            hint: 'Other writers kept changing the table. Nothing was stored, so run again.',
            retryable: true,
          },
        );
      const request = await this.#prepare(table);
      const landed = request && (await this.#send(request));
      if (landed !== undefined) return landed;
      await wait(Math.random() * Math.min(LONGEST_WAIT_MS, FIRST_WAIT_MS * 2 ** attempt), NEVER);
    }
  }

  async #send(request: TableCommit): Promise<LoadedTable | undefined> {
    this.lakehouse.signal.throwIfAborted();
    try {
      return await this.lakehouse.catalog.commit(this.given.table, request);
    } catch (thrown) {
      const error = asFaucetError(thrown);
      if (error.kind === 'rate_limited') return undefined;
      // A success whose body cannot be read is BAD_INPUT.
      if (!error.retryable && error.code !== 'BAD_INPUT' && error.code !== 'LIMIT_EXCEEDED') throw error;
      this.#unanswered.push(error);
      return undefined;
    }
  }

  /** Undefined if another writer is creating the table. */
  async #prepare(existing: LoadedTable | undefined): Promise<TableCommit | undefined> {
    const { lakehouse, given, stage, state } = this;
    const { doing } = lakehouse.purpose;
    if (existing === undefined && stage.target.existing !== undefined)
      throw new FaucetError('NOT_FOUND', `${doing}: it was dropped during the load`);
    if (state !== undefined) checkStateStands(existing?.metadata, state, stage.target.replaces);
    const table =
      existing ?? (await lakehouse.catalog.stage(newTable(stage.columns!, given, doing), lakehouse.signal));
    if (table === undefined) return undefined;
    const { metadata } = table;
    const { problem, hint } = unloadable(metadata, given.partition_spec) ?? {};
    if (problem !== undefined) throw new FaucetError('NOT_SUPPORTED', `${doing}: ${problem}`, { hint });
    const next = nextSchema(metadata, stage.target.existing?.columns, stage.columns!, doing);
    const clash = nameClash(next.schema.fields);
    if (clash !== undefined)
      throw new FaucetError('DESTINATION_CONFLICT', `${doing}: ${clash}`, { retryable: true });

    const engine = await lakehouse.engine(table);
    const changes = await this.#writeFiles(table, next.schema);
    const plain = await new SnapshotWriter(engine, metadata, next.schema, this.snapshotId).write(changes);
    const [snapshot, properties] = state === undefined ? [plain] : withState(plain, state);
    const { requirements, updates } = existing === undefined ? creation(metadata) : evolution(metadata, next);
    const main = { ...metadata.refs?.main, type: 'branch', 'snapshot-id': this.snapshotId };
    return {
      requirements,
      updates: [
        ...updates,
        { action: 'add-snapshot', snapshot },
        { action: 'set-snapshot-ref', 'ref-name': 'main', ...main },
        ...(properties === undefined ? [] : [{ action: 'set-properties', updates: properties }]),
      ],
    };
  }

  /** New rows serve on any snapshot. Rows that were merged with the old ones serve only on the same. */
  async #writeFiles(table: LoadedTable, schema: Schema): Promise<FileChanges> {
    const { metadata } = table;
    const { key, replaces } = this.stage.target;
    const mergedWith = key.length > 0 && !replaces ? metadata['current-snapshot-id'] : undefined;
    const basis = jsonOf({
      at: metadata.location,
      fields: schema.fields,
      spec: specOf(metadata),
      mergedWith,
    });
    if (this.#written?.basis === basis) return this.#written.changes;
    const engine = await this.lakehouse.engine();
    const { rows, replaced } = await merge(this.lakehouse, this.stage, table, schema);
    await checkRows(engine.connection, rows, schema);
    const added = await writeDataFiles(engine, rows, metadata, schema);
    this.#written = { basis, changes: { added, removed: replaces ? 'all' : replaced } };
    return this.#written.changes;
  }
}

function creation(staged: TableMetadata): TableCommit {
  return {
    requirements: [{ type: 'assert-create' }],
    updates: [
      { action: 'assign-uuid', uuid: staged['table-uuid'] },
      { action: 'upgrade-format-version', 'format-version': staged['format-version'] },
      { action: 'add-schema', schema: schemaOf(staged), 'last-column-id': staged['last-column-id'] },
      { action: 'set-current-schema', 'schema-id': -1 },
      { action: 'add-spec', spec: specOf(staged) },
      { action: 'set-default-spec', 'spec-id': -1 },
      { action: 'add-sort-order', 'sort-order': { 'order-id': 0, fields: [] } },
      { action: 'set-default-sort-order', 'sort-order-id': -1 },
      { action: 'set-location', location: staged.location },
      { action: 'set-properties', updates: staged.properties ?? {} },
    ],
  };
}

function evolution(metadata: TableMetadata, { schema, lastColumnId }: NextSchema): TableCommit {
  const requirements = [
    { type: 'assert-table-uuid', uuid: metadata['table-uuid'] },
    {
      type: 'assert-ref-snapshot-id',
      ref: 'main',
      'snapshot-id': snapshotOf(metadata)?.['snapshot-id'] ?? null,
    },
    { type: 'assert-current-schema-id', 'current-schema-id': metadata['current-schema-id'] },
  ];
  if (lastColumnId === undefined) return { requirements, updates: [] };
  return {
    requirements: [
      ...requirements,
      { type: 'assert-last-assigned-field-id', 'last-assigned-field-id': metadata['last-column-id'] },
    ],
    updates: [
      { action: 'add-schema', schema, 'last-column-id': lastColumnId },
      { action: 'set-current-schema', 'schema-id': -1 },
    ],
  };
}
