import { type Batch, FaucetError, findColumn, Operation, takeRows, valueKey } from '@faucet/core';

/** A batch of changes as three that have the same effect, applied in this order. None has operations. */
export interface SplitChanges {
  /** Rows whose earlier versions the target may have. Those go, also if the new version is filtered out or rejected. */
  readonly replaced: Batch;
  /** The last version of each row. */
  readonly rows: Batch;
  readonly deleted: Batch;
}

/** Lets transforms and checks see only whole rows, as they do in a copy. */
export function splitChanges(changes: Batch, key: readonly string[]): SplitChanges {
  if (key.length === 0) throw unfit('changes came for a table with no key', 'Give it a primary key.');
  const { operations, ...batch } = changes;
  const cells = key.map((name) => findColumn(batch, name)!.cells);
  const byKey = new Map<string, { version?: number; deletion?: number; isNew: boolean }>();
  for (let row = 0; row < batch.rowCount; row++) {
    const isInsert = operations![row] === Operation.insert;
    const id = valueKey(cells.map((each) => each.at(row) ?? null));
    const known = byKey.get(id);
    const isNew = known?.isNew ?? isInsert;
    byKey.set(
      id,
      operations![row] === Operation.delete
        ? { version: known?.version, deletion: row, isNew }
        : { version: row, isNew },
    );
  }
  const all = [...byKey.values()];
  const taken = (rows: readonly (number | undefined)[]): Batch =>
    takeRows(
      batch,
      rows.filter((row) => row !== undefined).sort((a, b) => a - b),
    );
  const rows = taken(all.map(({ version }) => version));
  if (rows.columns.some((column) => column.cells.hasAbsent()))
    throw unfit(
      'the log has only part of an updated row, and transforms and checks need all of it',
      'Have the server log whole rows.',
    );
  return {
    replaced: taken(all.map(({ version, isNew }) => (isNew ? undefined : version))),
    rows,
    deleted: taken(all.map(({ deletion }) => deletion)),
  };
}

export function withOperation(batch: Batch, operation: number): Batch {
  return { ...batch, operations: new Uint8Array(batch.rowCount).fill(operation) };
}

function unfit(message: string, hint: string): FaucetError {
  return new FaucetError('NOT_SUPPORTED', message, { hint });
}
