import {
  ANY,
  type Batch,
  type Cells,
  checkColumnCount,
  DecodedCells,
  didYouMean,
  dropRows,
  FaucetError,
  type Field,
  MemoryBudget,
  quoted,
  type ReadOptions,
  recordAt,
  rowError,
  sourceBatch,
  sourceField,
  stringifyJson,
  type Value,
} from '@faucet/core';
import type { FileMetaData, SchemaTree } from 'hyparquet';
import { parquetSchema } from 'hyparquet/src/metadata.js';
import { badFile, damaged } from '../../../bytes/file-errors.ts';
import { MOST_CELLS_IN_BATCH } from '../../../bytes/scan-batches.ts';
import { usesOldCalendar } from '../../spark-calendar.ts';
import { fieldTypeOf, PLACEHOLDER_KEY } from '../column-type.ts';
import { type ColumnReader, columnReader } from './column-reader.ts';
import { durationsOf } from './durations.ts';
import type { Reading } from './leaf-values.ts';
import { gatherCells, speltCells } from './raw-cells.ts';

const LEAVE_IT_OUT = 'List the other columns under `columns` to read the rest.';

const BYTES_IN_BATCH = 1024 * 1024;
const SPARK_KEY = 'org.apache.spark.sql.parquet.row.metadata';

/** By row. */
type Faults = Map<number, { column: string; problem: string }>;

interface FileColumn extends ColumnReader {
  readonly field: Field;
}

/** Turns the row group that its leaves have started on into batches. */
export class FileRows {
  readonly columns: readonly FileColumn[];
  readonly #reading: Reading;
  #rowsRead = 0;

  constructor(
    private readonly name: string,
    footer: FileMetaData,
    wanted: readonly string[] | undefined,
    private readonly reject: ReadOptions['reject'],
  ) {
    const metadata = new Map(footer.key_value_metadata?.map(({ key, value }) => [key, value]));
    this.#reading = {
      file: name,
      isFromSpark: metadata.has(SPARK_KEY),
      isOldCalendar: usesOldCalendar(metadata),
      isOldInt96:
        usesOldCalendar(metadata, 'legacyINT96') ||
        /^3\.0\./.test(metadata.get('org.apache.spark.version') ?? ''),
      durations: new Map(),
      problem: undefined,
      budget: new MemoryBudget(name),
    };
    try {
      const root = parquetSchema(footer);
      this.#reading.durations = durationsOf(root, metadata);
      const isPlaceholder = metadata.has(PLACEHOLDER_KEY);
      this.columns = chooseColumns(name, isPlaceholder ? { ...root, children: [] } : root, wanted).map(
        (node: SchemaTree) => {
          const reader = columnReader(root, node, this.#reading);
          // A column of nulls alone has no type, and another file may have values in it.
          const type = hasNoType(node) ? ANY : fieldTypeOf(reader.type);
          return { ...reader, field: sourceField(node.element.name, type) };
        },
      );
    } catch (thrown) {
      throw damaged(name, 'its footer', thrown);
    }
  }

  /** Call it at the start of a row group, with its number of rows and their bytes. */
  rowsInBatch(rowCount: number, storedBytes: number): number {
    let [valuesInRow, bytes] = [0, storedBytes / rowCount];
    for (const column of this.columns) {
      for (const leaf of column.leaves) valuesInRow += leaf.entriesInChunk / rowCount;
      this.#decoding(column, () => {
        for (const leaf of column.leaves) bytes += leaf.longestInDictionary();
      });
    }
    return Math.ceil(Math.min(MOST_CELLS_IN_BATCH / Math.max(1, valuesInRow), BYTES_IN_BATCH / bytes));
  }

  nextRows(count: number, endsGroup: boolean): Batch {
    const numbers = new Float64Array(count);
    for (let row = 0; row < count; row++) numbers[row] = ++this.#rowsRead;
    const faults: Faults = new Map();
    const rows = count === 1 ? `row ${numbers[0]}` : `rows ${numbers[0]} to ${this.#rowsRead}`;
    this.#reading.budget = new MemoryBudget(
      `${this.name} ${rows}: the nested values`,
      count === 1 ? 'Leave their column out with `columns`.' : 'Lower batch_size.',
    );
    const columns = this.columns.map((column) =>
      this.#decoding(column, () => {
        const cells = this.#nextCells(column, count, faults);
        if (endsGroup) for (const leaf of column.leaves) leaf.finish();
        return { field: column.field, cells };
      }),
    );
    const batch = sourceBatch(columns, { file: this.name, unit: 'row', numbers });
    if (faults.size === 0) return batch;

    for (const [row, fault] of [...faults].sort(([a], [b]) => a - b)) {
      const hint = 'Leave the column out with `columns`, or add a dlq to set such rows aside.';
      const error = rowError('BAD_INPUT', { places: batch.places, row, hint, ...fault });
      if (this.reject === undefined) throw error;
      this.reject(error, stringifyJson(recordAt(batch, row)));
    }
    return dropRows(batch, faults);
  }

  #nextCells({ field, type, leaves, next }: FileColumn, count: number, faults: Faults): Cells {
    const leaf = leaves[0]!;
    // The type of a list or a struct is not its leaf's.
    if (type === leaf.values.type && leaf.values.spelling !== undefined) return speltCells(leaf, count);
    let valueAt: (row: number) => Value = next;
    // An interval is text that is not stored as such.
    if (
      (type.kind === 'string' || type.kind === 'json') &&
      leaf.schemaPath[1]!.element.type === 'BYTE_ARRAY'
    ) {
      const { cells, isValid } = gatherCells(leaf, count, type.kind === 'json');
      if (isValid) return cells;
      const { chunk, bounds } = cells;
      valueAt = (row) =>
        bounds[2 * row] === 0
          ? null
          : leaf.values.convert(chunk.bytes as never, bounds[2 * row]!, bounds[2 * row + 1]!);
    }
    const values: Value[] = [];
    for (let row = 0; row < count; row++) {
      values.push(valueAt(row));
      if (this.#reading.problem === undefined) continue;
      faults.set(row, { column: field.name, problem: this.#reading.problem });
      this.#reading.problem = undefined;
    }
    return new DecodedCells(values);
  }

  #decoding<Result>({ field }: FileColumn, work: () => Result): Result {
    try {
      return work();
    } catch (thrown) {
      throw damaged(this.name, `column ${quoted(field.name)}`, thrown);
    }
  }
}

function hasNoType({ element, children }: SchemaTree): boolean {
  return element.logical_type?.type === 'NULL' || (children.length === 1 && hasNoType(children[0]!));
}

/** The columns that `wanted` names, or all. Those left out may be of any kind. */
function chooseColumns(file: string, root: SchemaTree, wanted?: readonly string[]): SchemaTree[] {
  const names = root.children.map(({ element }) => element.name);
  const missing = wanted?.find((name) => !names.includes(name));
  if (missing !== undefined) {
    throw new FaucetError('NOT_FOUND', `${file} has no column ${quoted(missing)}`, {
      hint: didYouMean(missing, names) ?? `Its columns are ${names.map(quoted).join(', ')}.`,
    });
  }
  const chosen = wanted?.flatMap((name) => root.children.filter(({ element }) => element.name === name));
  const columns = chosen ?? root.children;
  checkColumnCount(columns.length, file);
  checkReadable(file, columns);
  return columns;
}

function checkReadable(file: string, siblings: readonly SchemaTree[]): void {
  const seen = new Set<string>();
  for (const { element, children, path } of siblings) {
    const name = quoted(path.join('.'));
    if (seen.has(element.name)) throw badFile(file, `it has two columns named ${name}`, LEAVE_IT_OUT);
    seen.add(element.name);
    if (element.logical_type?.type === 'VARIANT') {
      const message = `cannot read ${file}: column ${name} is a VARIANT, which is not supported`;
      throw new FaucetError('NOT_SUPPORTED', message, { hint: LEAVE_IT_OUT });
    }
    checkReadable(file, children);
  }
}
