import {
  ANY,
  Ascii,
  type ByteWriter,
  type Column,
  type CopyTarget,
  DecodedCells,
  type FieldType,
  type RowPlaces,
  type Value,
} from '@faucet/core';
import { ColumnWriter, type ValueWriter } from '@faucet/files/bytes/column-writer.ts';
import { COPY_NULL, escapeCopyText } from '@faucet/files/bytes/copy-text.ts';
import { missingKey } from '@faucet/tables/write/column-mapping.ts';
import type { InvalidValues } from '@faucet/tables/write/fit-values.ts';
import { asCopyText } from '../binary/cells.ts';
import { alteringType } from '../types/altering-types.ts';
import { plainSpellingOf } from '../types/plain-spellings.ts';
import { textForColumn } from '../types/to-text.ts';
import { MONEY_OID, POSTGRES, type PostgresType } from '../types/types.ts';

export interface Placement {
  /** Undefined when this batch lacks the field. */
  readonly column: Column | undefined;
  readonly type: PostgresType;
}

/** Writes rows as COPY text, by the types of the columns that they go to. */
export class RowEncoder {
  constructor(private readonly invalid: InvalidValues) {}

  writeRows(
    out: ByteWriter,
    placements: readonly Placement[],
    places: RowPlaces,
    writeExtras?: (out: ByteWriter, row: number) => void,
  ): void {
    const writers = placements.map(
      ({ column, type }, index) => column && this.#writerFor(column, type, places, index),
    );
    for (let row = 0; row < places.numbers.length; row++) {
      for (let index = 0; index < writers.length; index++) {
        if (!writers[index]?.write(out, row)) out.text(separatorBefore(index) + COPY_NULL);
      }
      writeExtras?.(out, row);
      out.byte(Ascii.LineFeed);
    }
  }

  /** Whole records, with `on_invalid_value` applied to the field at fault and not to all of its record. */
  fitRecords({ field, cells }: Column, type: PostgresType, places: RowPlaces): Column {
    if (type.kind !== 'json') return { field, cells };
    const records = cells.values().map((given, row) => {
      const record = new Map(given as ReadonlyMap<string, Value>);
      for (const [column, value] of record) {
        try {
          textForColumn(value, ANY, type);
        } catch (thrown) {
          record.set(column, this.invalid.substitute(thrown, value, { places, row, column }));
        }
      }
      return record;
    });
    return { field, cells: new DecodedCells(records) };
  }

  #writerFor({ field, cells }: Column, type: PostgresType, places: RowPlaces, index: number): ColumnWriter {
    const isKey = this.invalid.key.includes(field.name);
    const writeValue: ValueWriter = (out, value, row) => {
      let text: string | null;
      try {
        text = textForColumn(value, field.type, type);
      } catch (thrown) {
        text = textForColumn(
          this.invalid.substitute(thrown, value, { places, row, column: field.name }),
          field.type,
          type,
        );
      }
      if (text === null && isKey) throw missingKey(places, row, field.name);
      out.text(text === null ? COPY_NULL : escapeCopyText(text));
    };
    const check =
      isSpeltAsInFile(field.type, type) && !isSameType(field.type, type) ? plainSpellingOf(type) : undefined;
    return new ColumnWriter(
      asCopyText(cells),
      check ? 'copyText' : shortcutBetween(field.type, type),
      writeValue,
      separatorBefore(index),
      check,
    );
  }
}

function separatorBefore(index: number): string {
  return index === 0 ? '' : '\t';
}

function isSameType({ native, scale }: FieldType, to: PostgresType): boolean {
  return native?.system === POSTGRES && native.name === to.native?.name && scale === to.scale;
}

/** How raw cells can go into a column with no look at their values, if they can. */
function shortcutBetween(from: FieldType, to: PostgresType): CopyTarget | undefined {
  if (isSameType(from, to)) return 'copyText';
  if (from.native?.system === POSTGRES) {
    if (from.kind === 'json' && to.kind === 'json') return 'copyJson';
    const isSpeltAsItsValue =
      from.kind === 'integer' ||
      (from.kind === 'decimal' && from.native.name !== 'money') ||
      (from.kind === 'text' && to.isString);
    return isSpeltAsItsValue && cannotBeAltered(to) ? 'copyText' : undefined;
  }
  if (to.kind === 'json') return from.kind === 'text' ? 'copyText' : 'copyJson';
  return isSpeltAsInFile(from, to) && cannotBeAltered(to) ? 'copyText' : undefined;
}

/** Whether raw cells are bare text, for the column to read. */
function isSpeltAsInFile({ kind, isInferred = false }: FieldType, to: PostgresType): boolean {
  return kind === 'text' || kind === 'any' || (isInferred && (kind === to.kind || to.kind === 'text'));
}

/** Postgres stores text in these as it reads, or refuses it. Other types it may round or guess at. */
function cannotBeAltered(type: PostgresType): boolean {
  const { kind, modifier } = type;
  return (
    (kind === 'text' && alteringType(type) === undefined) ||
    kind === 'integer' ||
    kind === 'boolean' ||
    kind === 'float' ||
    (kind === 'decimal' && modifier < 0 && type.oid !== MONEY_OID)
  );
}
