import {
  type Batch,
  ByteWriter,
  type Column,
  columnsToDeclare,
  type Logger,
  quoted,
  rowError,
  type StoredField,
} from '@faucet/core';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { columnsNamed, FirstKinds } from '../fixed-columns.ts';
import { type ColumnType, parseTypeName } from '../parquet/column-type.ts';
import { type Draft, draftOf, settledType, widened } from '../parquet/write/draft.ts';
import { fromText } from '../parquet/write/shredder.ts';
import type { RecordEncoder } from '../text-writer.ts';
import type { ContainerWriter } from './container.ts';
import { avroName, recordSchema, type ValueWriter, valueWriter } from './value-writer.ts';

const RECORD_NAME = 'Record';
const BLOCK_BYTES = 1024 * 1024;

interface FileColumn extends ValueWriter {
  readonly type: ColumnType;
}

/** Writes batches as blocks. The first one decides the schema, where the fields declare no types. */
export class AvroEncoder implements RecordEncoder {
  readonly ending = '';
  readonly #columns = new Map<string, FileColumn>();
  readonly #records = new ByteWriter();
  readonly #kinds: FirstKinds;

  constructor(
    private readonly container: ContainerWriter,
    private readonly chosenTypes: ReadonlyMap<string, string>,
    private readonly log: Logger,
  ) {
    this.#kinds = new FirstKinds(chosenTypes);
  }

  heading(first: Batch): Buffer {
    const types = new Map(columnsToDeclare(first).map((column) => [column.field.name, typeOf(column)]));
    for (const [name, chosen] of this.chosenTypes) types.set(name, parseTypeName(chosen)!);
    for (const [name, type] of types)
      this.#columns.set(name, { type, ...valueWriter(type, `${RECORD_NAME}_${this.#columns.size}`) });
    const renamed = [...types.keys()].filter((name) => name !== avroName(name));
    if (renamed.length > 0)
      this.log.warn(
        `Avro's names have only letters, digits and _, so other programs will see _ in ${renamed.map(quoted).join(', ')}`,
      );
    return this.container.header(JSON.stringify(recordSchema(RECORD_NAME, this.#columns)));
  }

  unknownFields(names: readonly string[]): readonly string[] {
    return this.#columns.size === 0 ? [] : names.filter((name) => !this.#columns.has(name));
  }

  encode(batch: Batch, out: ByteWriter): StoredField[] {
    const given = columnsNamed(batch, new Set(this.#columns.keys()), 'the Avro schema');
    this.#kinds.check(batch);
    const targets = [...this.#columns.values()];
    const records = this.#records;
    records.length = 0;
    for (let row = 0, first = 0; row < batch.rowCount; row++) {
      for (const [index, target] of targets.entries()) this.#writeCell(batch, given[index], row, target);
      if (records.length < BLOCK_BYTES && row + 1 < batch.rowCount) continue;
      this.container.block(out, { count: row + 1 - first, bytes: records.drain() });
      first = row + 1;
    }
    return given.flatMap((column) => (column === undefined ? [] : [{ field: column.field }]));
  }

  #writeCell({ places }: Batch, column: Column | undefined, row: number, { type, write }: FileColumn): void {
    const value = column?.cells.at(row) ?? null;
    try {
      const isText =
        typeof value === 'string' && column!.field.type.kind === 'text' && type.kind !== 'string';
      write(this.#records, isText ? (value === '' ? null : fromText(value, type)) : value);
    } catch (thrown) {
      if (!(thrown instanceof Unfit)) throw thrown;
      throw rowError('VALUE_REJECTED', {
        places,
        row,
        value,
        column: column!.field.name,
        problem: `${thrown.problem}, and the Avro field is ${type.kind}`,
        hint: 'Set its type in avro.column_types, where string and json hold any value.',
        kind: thrown.kind,
      });
    }
  }
}

function typeOf({ field, cells }: Column): ColumnType {
  const declared = draftOf(field.type);
  if (declared.is === 'settled') return declared.type;
  return settledType(cells.values().reduce((draft: Draft, cell) => widened(draft, cell ?? null), declared));
}
