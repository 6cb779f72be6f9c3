import { setImmediate as nextTurn } from 'node:timers/promises';
import {
  type Batch,
  DecodedCells,
  emptyBatch,
  type Field,
  quoted,
  type ReadOptions,
  recordAt,
  rowError,
  sourceBatch,
  sourceField,
  stringifyJson,
  takeRows,
  type Value,
} from '@faucet/core';
import type { FileMetaData, SchemaTree } from 'hyparquet';
import { parquetSchema } from 'hyparquet/src/metadata.js';
import { MOST_CELLS_IN_BATCH } from '../../shared/scan-batches.ts';
import { fieldTypeOf } from '../column-type.ts';
import type { ReadSettings } from '../options.ts';
import { chooseColumns } from './choose-columns.ts';
import { type ColumnReader, columnReader } from './column-reader.ts';
import { readFooter } from './footer.ts';
import { damaged, type RangeInput } from './input.ts';
import type { Reading } from './leaf-values.ts';
import { startRowGroup } from './row-group.ts';

const BYTES_IN_BATCH = 1024 * 1024;
const SPARK_KEY = 'org.apache.spark.sql.parquet.row.metadata';

interface FileColumn extends ColumnReader {
  readonly field: Field;
}

/** The batches of one file, the first of which has no rows. It holds one row group, compressed. */
export async function* readParquet(
  input: RangeInput,
  settings: ReadSettings,
  signal: AbortSignal,
  reject?: ReadOptions['reject'],
): AsyncGenerator<Batch> {
  signal.throwIfAborted();
  const footer = await readFooter(input);
  const file = new FileRows(input.name, footer, settings.columns, reject);
  yield emptyBatch(file.columns.map(({ field }) => field));
  const leaves = file.columns.flatMap((column) => column.leaves);
  for (const group of footer.row_groups.filter(({ num_rows }) => num_rows > 0n)) {
    signal.throwIfAborted();
    const rows = Number(group.num_rows);
    const bytes = await startRowGroup(input, group, leaves, settings.concurrency);
    const fitting = Math.min(
      MOST_CELLS_IN_BATCH / (leaves.length || 1),
      (BYTES_IN_BATCH * rows) / (bytes || 1),
    );
    const step = Math.min(settings.batch_size || rows, Math.max(1, Math.floor(fitting)));
    for (let left = rows; left > 0; left -= step) {
      // Decoding waits for nothing, so signals and the sink's writes would get no turn.
      await nextTurn();
      signal.throwIfAborted();
      const batch = file.nextRows(Math.min(step, left), left <= step);
      if (batch.rowCount > 0) yield batch;
    }
  }
}

class FileRows {
  readonly columns: readonly FileColumn[];
  readonly #reading: Reading;
  #rowsRead = 0;

  constructor(
    private readonly name: string,
    footer: FileMetaData,
    wanted: readonly string[] | undefined,
    private readonly reject: ReadOptions['reject'],
  ) {
    const isFromSpark = footer.key_value_metadata?.some(({ key }) => key === SPARK_KEY) ?? false;
    this.#reading = { isFromSpark, problem: undefined };
    try {
      const root = parquetSchema(footer);
      this.columns = chooseColumns(name, root, wanted).map((node: SchemaTree) => {
        const reader = columnReader(root, node, this.#reading);
        return { ...reader, field: sourceField(node.element.name, fieldTypeOf(reader.type)) };
      });
    } catch (thrown) {
      throw damaged(name, 'its footer', thrown);
    }
  }

  nextRows(count: number, endsGroup: boolean): Batch {
    const numbers = new Float64Array(count);
    for (let row = 0; row < count; row++) numbers[row] = ++this.#rowsRead;
    const faults = new Map<number, { column: string; problem: string }>();
    const reading = this.#reading;
    const columns = this.columns.map(({ field, leaves, next }) => {
      const values: Value[] = [];
      try {
        for (let row = 0; row < count; row++) {
          values.push(next());
          if (reading.problem === undefined) continue;
          faults.set(row, { column: field.name, problem: reading.problem });
          reading.problem = undefined;
        }
        if (endsGroup) for (const leaf of leaves) leaf.finish();
      } catch (thrown) {
        throw damaged(this.name, `column ${quoted(field.name)}`, thrown);
      }
      return { field, cells: new DecodedCells(values) };
    });
    const batch = sourceBatch(columns, { file: this.name, unit: 'row', numbers });
    if (faults.size === 0) return batch;

    for (const [row, fault] of [...faults].sort(([a], [b]) => a - b)) {
      const hint = 'Leave the column out with `columns`, or add a dlq to set such rows aside.';
      const error = rowError('BAD_INPUT', { places: batch.places, row, hint, ...fault });
      if (this.reject === undefined) throw error;
      this.reject(error, stringifyJson(recordAt(batch, row)));
    }
    return takeRows(
      batch,
      [...numbers.keys()].filter((row) => !faults.has(row)),
    );
  }
}
