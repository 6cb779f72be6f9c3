import {
  type Batch,
  type ComponentContext,
  counted,
  emptyBatch,
  FaucetError,
  type ProbeResult,
} from '@faucet/core';
import { probeInTurn } from '@faucet/tables/write/inspect.ts';
import type { Purpose } from '../catalog/catalog.ts';
import { noteLocation } from '../catalog/lineage.ts';
import { type LoadedTable, snapshotOf } from '../catalog/metadata.ts';
import { labelOf, type TableNames } from '../options/address.ts';
import type { SourceOptions } from '../options/source.ts';
import { Lakehouse } from '../storage/lakehouse.ts';
import { hasRows, type Selection, scanTable } from './scan.ts';

function reading(given: SourceOptions): Purpose {
  return { doing: `cannot read the table ${labelOf(given)}`, failure: 'READ_FAILED' };
}

async function find(lakehouse: Lakehouse, given: SourceOptions): Promise<[LoadedTable, Selection]> {
  const table = await lakehouse.load();
  if (table === undefined)
    throw new FaucetError('NOT_FOUND', `the table ${labelOf(given)} does not exist`, {
      hint: 'Check namespace and table. Their case counts.',
    });
  const id = given.snapshot_id;
  const snapshot = id === undefined ? undefined : snapshotOf(table.metadata, id);
  if (id !== undefined && snapshot === undefined)
    throw new FaucetError('NOT_FOUND', `the table ${labelOf(given)} has no snapshot ${id}`, {
      hint: 'It may have expired.',
    });
  return [table, { columns: given.columns, snapshot, batchSize: given.batch_size }];
}

export async function* readTable(
  given: SourceOptions,
  dataset: TableNames['dataset'],
  context: ComponentContext,
  signal: AbortSignal,
): AsyncGenerator<Batch> {
  const lakehouse = await Lakehouse.open(given, reading(given), context, signal);
  try {
    const [table, selection] = await find(lakehouse, given);
    noteLocation(table.metadata, given, dataset, context);
    const scan = scanTable(lakehouse, table, selection);
    yield emptyBatch(scan.fields);
    dataset.storage.version = (selection.snapshot ?? snapshotOf(table.metadata))?.['snapshot-id'].toString();
    yield* scan.batches();
  } finally {
    await lakehouse.close();
  }
}

export function probeTable(
  given: SourceOptions,
  context: ComponentContext,
  signal: AbortSignal,
): AsyncIterable<ProbeResult> {
  let table: LoadedTable;
  return probeInTurn(() => Lakehouse.open(given, { ...reading(given), isProbe: true }, context, signal), {
    async table(lakehouse) {
      let selection: Selection;
      [table, selection] = await find(lakehouse, given);
      return `${labelOf(given)} has ${counted(scanTable(lakehouse, table, selection).fields.length, 'column')} to read`;
    },
    async storage(lakehouse) {
      await (await lakehouse.engine(table)).loadIceberg();
      return (await hasRows(lakehouse, table)) ? 'its files can be read' : 'it has no rows';
    },
  });
}
