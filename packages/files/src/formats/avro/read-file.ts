import {
  ANY,
  type Batch,
  checkColumnCount,
  DecodedCells,
  emptyBatch,
  MemoryBudget,
  type ReadOptions,
  rowError,
  sourceBatch,
  sourceField,
  stringifyJson,
  type Value,
} from '@faucet/core';
import { damaged } from '../../bytes/file-errors.ts';
import { MOST_CELLS_IN_BATCH } from '../../bytes/scan-batches.ts';
import { fieldTypeOf } from '../parquet/column-type.ts';
import { isBeforeGregorian, OLD_CALENDAR, usesOldCalendar } from '../spark-calendar.ts';
import { AvroInput } from './binary.ts';
import { ContainerReader } from './container.ts';
import { valueReader } from './value-reader.ts';

const BYTES_IN_BATCH = 1024 * 1024;

/** The batches of one file, the first of which has no rows. A file of anything but records has one column, `value`. */
export async function* readAvro(
  name: string,
  bytes: AsyncGenerator<Buffer>,
  batchSize: number,
  signal: AbortSignal,
  reject: ReadOptions['reject'],
): AsyncGenerator<Batch> {
  try {
    const container = new ContainerReader(name, bytes);
    const metadata = await container.header();
    const root = valueReader(JSON.parse(metadata.get('avro.schema') ?? ''));
    const members = [...(root.members ?? [['value', root] as const])];
    checkColumnCount(members.length, name);
    const fields = members.map(([key, { type }]) =>
      sourceField(key, type === undefined ? ANY : fieldTypeOf(type)),
    );
    const isOld = usesOldCalendar(metadata);
    const most = Math.min(batchSize || Infinity, MOST_CELLS_IN_BATCH / Math.max(1, fields.length));
    yield emptyBatch(fields);

    // Writers make blocks of a few rows too, so a batch may take several.
    let rows: Value[][] = [];
    let numbers: number[] = [];
    let [number, bytesRead] = [0, 0];
    const newBudget = (): MemoryBudget =>
      new MemoryBudget(`${name} from row ${number + 1}: the nested values`, 'Lower batch_size.');
    let budget = newBudget();
    function takeBatch(): Batch {
      const columns = fields.map((field, at) => ({
        field,
        cells: new DecodedCells(rows.map((row) => row[at])),
      }));
      const batch = sourceBatch(columns, { file: name, unit: 'row', numbers });
      [rows, numbers, bytesRead, budget] = [[], [], 0, newBudget()];
      return batch;
    }
    function readRow(input: AvroInput): void {
      let fault: { column: string; problem: string } | undefined;
      const row = members.map(([column, member], at) => {
        const value = member.read(input, budget);
        const problem = isOld && isBeforeGregorian(value, fields[at]!.type) ? OLD_CALENDAR : input.problem;
        if (problem !== undefined) fault ??= { column, problem };
        input.problem = undefined;
        return value;
      });
      number++;
      if (fault === undefined) {
        rows.push(row);
        numbers.push(number);
        return;
      }
      const places = { file: name, unit: 'row', numbers: [number] } as const;
      const error = rowError('BAD_INPUT', {
        places,
        row: 0,
        hint: 'Add a dlq to set such rows aside.',
        ...fault,
      });
      if (reject === undefined) throw error;
      reject(error, stringifyJson(new Map(fields.map((field, at) => [field.name, row[at]!]))));
    }

    for (let block = await container.nextBlock(); block !== undefined; block = await container.nextBlock()) {
      const input = new AvroInput(block.bytes);
      for (let left = block.count; left > 0; left--) {
        const start = input.offset;
        readRow(input);
        bytesRead += input.offset - start;
        if (rows.length > 0 && (rows.length >= most || bytesRead >= BYTES_IN_BATCH)) yield takeBatch();
      }
      if (input.offset < block.bytes.length) throw new Error('A block has more bytes than its records.');
      signal.throwIfAborted();
    }
    if (rows.length > 0) yield takeBatch();
  } catch (thrown) {
    signal.throwIfAborted();
    throw damaged(name, 'the Avro file', thrown);
  } finally {
    await bytes.return(undefined);
  }
}
