import {
  type Batch,
  type Column,
  DecodedCells,
  FaucetError,
  type FieldType,
  type MetadataKind,
  metadataNames,
  Numeral,
  type PlannedRow,
  quoted,
  type RowHistory,
  type Source,
  TEXT,
  type Value,
} from '@faucet/core';

const MOMENT: FieldType = { kind: 'timestamptz' };
const INTEGER: FieldType = { kind: 'integer' };

const TYPES: Readonly<Record<MetadataKind, FieldType>> = {
  run_id: TEXT,
  loaded_at: MOMENT,
  file: TEXT,
  line: INTEGER,
  extracted_at: MOMENT,
  source: TEXT,
  sequence: INTEGER,
};

function momentOf(unixMs: number): string {
  return new Date(unixMs).toISOString().replace(/\.?0*Z$/, 'Z');
}

/** Adds a row's `metadata_columns`. They come after the transforms and checks, which never see them. */
export class MetadataStamp {
  readonly #names: ReadonlyMap<MetadataKind, string>;
  #sequence = 0;

  /** Outside a run, as in a repair, there is no id to give. */
  constructor(
    private readonly row: PlannedRow,
    private readonly source: Source,
    private readonly runId: string | null = null,
  ) {
    this.#names = metadataNames(row.metadataColumns);
  }

  apply(batch: Batch, readAtMs = Date.now()): Batch {
    // A blank batch declares nothing, and these columns would look like the whole schema.
    if (this.#names.size === 0 || (batch.rowCount === 0 && batch.columns.length === 0)) return batch;
    const added = Array.from(this.#names, ([kind, name]): Column => {
      const cells = new DecodedCells(this.#values(kind, batch, readAtMs));
      return { field: { name, type: TYPES[kind], origins: [] }, cells };
    });
    return { ...batch, columns: [...this.#ownColumns(batch), ...added] };
  }

  #ownColumns({ columns, replay }: Batch): readonly Column[] {
    // Many systems take names that differ in case for one.
    const taken = new Set(Array.from(this.#names.values(), (name) => name.toLowerCase()));
    const clashes = ({ field }: Column): boolean => taken.has(field.name.toLowerCase());
    const clash = columns.find(clashes);
    if (clash === undefined) return columns;
    // A row that the sink refused has the columns of the run that failed.
    if (replay?.isTransformed) return columns.filter((column) => !clashes(column));
    throw new FaucetError(
      'CONFIG_INVALID',
      `metadata_columns would replace the field ${quoted(clash.field.name)}`,
      { hint: 'Give metadata_columns another prefix, or rename or drop the field with a transform.' },
    );
  }

  #values(kind: MetadataKind, batch: Batch, readAtMs: number): Value[] {
    const { rowCount, places } = batch;
    const { replays, source } = this.row;
    const all = (value: Value): Value[] => new Array<Value>(rowCount).fill(value);
    const each = (value: (row: number) => Value): Value[] => all(null).map((_, row) => value(row));
    const first = (row: number): RowHistory => replays!.historyOf(batch, row);
    const integer = (number: number | undefined): Value =>
      number === undefined ? null : new Numeral(String(number));
    // Other sources number their rows too, for messages.
    const readsFiles = this.source.dataset.filesRead !== undefined;
    switch (kind) {
      case 'run_id':
        return all(this.runId);
      case 'loaded_at':
        return all(momentOf(Date.now()));
      case 'extracted_at':
        return replays ? each((row) => momentOf(first(row).readAtMs)) : all(momentOf(readAtMs));
      case 'source':
        return all(replays?.sourceType ?? source.definition.type);
      case 'sequence':
        return each(() => integer(++this.#sequence));
      case 'file':
        return replays ? each((row) => first(row).file ?? null) : all((readsFiles && places.file) || null);
      case 'line':
        if (replays) return each((row) => integer(first(row).line));
        return readsFiles ? each((row) => integer(places.numbers[row])) : all(null);
    }
  }
}
