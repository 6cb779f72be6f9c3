// Sparse records after a step that names some of their fields. Only those became columns, and the rest are still as they were read.

import {
  Ascii,
  type ByteWriter,
  type Column,
  type Field,
  type JsonRecords,
  type SplitRecords,
} from '@faucet/core';
import { closeRecord, memberWriter } from './encoder.ts';
import type { ScannedRecords } from './scanned-records.ts';

/** What one step makes of a growing list of fields. */
interface Choice {
  /** How many it has judged. */
  count: number;
  /** By id, 1 for a key that it names. */
  readonly isNamed: number[];
  readonly others: Field[];
}

type NameTest = (name: string) => boolean;

const CHOICES = new WeakMap<readonly Field[], Map<NameTest, Choice>>();

export class EditedRecords implements JsonRecords {
  #stored: JsonRecords['stored'] | undefined;

  /** A cell that went to a column left a slot in its record, so that it keeps its place. `slots` has each one's present name. */
  constructor(
    private readonly rest: ScannedRecords,
    readonly fieldsSoFar: readonly Field[],
    private readonly slots: readonly string[],
    readonly madeColumns: readonly Column[],
  ) {}

  get stored(): JsonRecords['stored'] {
    if (this.#stored !== undefined) return this.#stored;
    const made = this.madeColumns.filter(({ cells }) => cells.nextPresent(0) >= 0);
    const rest: JsonRecords['stored'] = this.rest.stored;
    this.#stored = made.length === 0 ? rest : rest.concat(made.map(({ field }) => ({ field })));
    return this.#stored;
  }

  columnsAmong(fields: ReadonlySet<Field>): Column[] | undefined {
    return this.rest.columnsAmong(fields)?.concat(this.madeColumns.filter(({ field }) => fields.has(field)));
  }

  split(isNamed: NameTest): SplitRecords {
    const { rest, slots, madeColumns } = this;
    const choice = this.#choiceOf(isNamed);
    const keys = rest.keysAmong(choice.isNamed);
    return {
      columns: keys.length === 0 ? madeColumns : [...rest.columnsOf(keys), ...madeColumns],
      join(columns, rows, renames): JsonRecords {
        const taken = rest.take(rows, keys, slots.length);
        const names = [...slots, ...keys.map(({ field }) => field.name)];
        const renamed = names.map((name) => renames?.get(name) ?? name);
        return new EditedRecords(taken, choice.others, renamed, columns);
      },
    };
  }

  writeLines(out: ByteWriter): void {
    if (this.slots.length + this.madeColumns.length === 0) {
      this.rest.writeLines(out);
      return;
    }
    const write = this.writerTo(out);
    for (let row = 0, { rowCount } = this.rest; row < rowCount; row++) {
      write(row);
      out.byte(Ascii.LineFeed);
    }
  }

  /** A column's cell goes in the first slot that has its name, or else last. */
  writerTo(out: ByteWriter): (row: number) => void {
    const writers = this.madeColumns.map(memberWriter);
    const byName = new Map(this.madeColumns.map(({ field }, column) => [field.name, column]));
    const columnOfSlot = this.slots.map((name) => byName.get(name) ?? -1);
    const lastRows = writers.map(() => -1);
    const writeOnce = (column: number, row: number): void => {
      if (column < 0 || lastRows[column] === row) return;
      lastRows[column] = row;
      writers[column]!.write(out, row);
    };
    const writeSlot = (slot: number, row: number): void => writeOnce(columnOfSlot[slot]!, row);
    return (row) => {
      const rowStart = out.length;
      this.rest.writeMembers(out, row, writeSlot);
      for (let column = 0; column < writers.length; column++) writeOnce(column, row);
      closeRecord(out, rowStart);
    };
  }

  #choiceOf(isNamed: NameTest): Choice {
    const { fieldsSoFar: fields, rest } = this;
    const byStep = CHOICES.get(fields) ?? new Map<NameTest, Choice>();
    const choice = byStep.get(isNamed) ?? { count: 0, isNamed: [], others: [] };
    CHOICES.set(fields, byStep.set(isNamed, choice));
    while (choice.isNamed.length < rest.keys.byId.length) choice.isNamed.push(0);
    for (; choice.count < fields.length; choice.count++) {
      const field = fields[choice.count]!;
      if (isNamed(field.name)) choice.isNamed[rest.keys.byName.get(field.name)!.id] = 1;
      else choice.others.push(field);
    }
    return choice;
  }
}
