import { type Cells, type FieldType, kindOf, RawCells, type TypeKind, type ValueKind } from '@faucet/core';

const DECLARED_KINDS: Readonly<Record<TypeKind, ValueKind | undefined>> = {
  text: 'string',
  date: 'string',
  time: 'string',
  timestamp: 'string',
  timestamptz: 'string',
  bytes: 'string',
  boolean: 'boolean',
  integer: 'integer',
  decimal: 'number',
  float: 'number',
  array: 'array',
  json: undefined,
  any: undefined,
};

/** Infers one field's type from some of its values. */
export class TypeSample {
  readonly #kinds = new Set<ValueKind>();
  #declared: ValueKind | undefined;

  /** The type of the values seen, or failing that the declared one, if that says. */
  get type(): ValueKind | undefined {
    const kinds = [...this.#kinds].filter((kind) => kind !== 'null');
    if (kinds.length === 0) return this.#kinds.has('null') ? 'null' : this.#declared;
    if (kinds.length === 1) return kinds[0];
    return kinds.every((kind) => kind === 'integer' || kind === 'number') ? 'number' : 'string';
  }

  get isKnown(): boolean {
    return this.#kinds.size > 0 || this.#declared !== undefined;
  }

  declare(type: FieldType): void {
    this.#declared = DECLARED_KINDS[type.kind];
  }

  addFirst(cells: Cells, rowCount: number): void {
    if (rowCount === 0) return;
    for (let row = cells.nextPresent(0); row >= 0 && row < rowCount; row = cells.nextPresent(row + 1))
      this.#add(cells, row);
  }

  /** For a field that the sample missed: its first value that is not null stands in. */
  addLate(cells: Cells, rowCount: number): void {
    if (this.isKnown) return;
    for (let row = cells.nextPresent(0); row >= 0 && row < rowCount; row = cells.nextPresent(row + 1))
      if ((this.#add(cells, row) ?? 'null') !== 'null') return;
  }

  #add(cells: Cells, row: number): ValueKind | undefined {
    const kind = kindAt(cells, row);
    // NaN and the infinities travel as strings.
    if (kind !== undefined)
      this.#kinds.add(kind === 'string' && this.#declared === 'number' ? 'number' : kind);
    return kind;
  }
}

function kindAt(cells: Cells, row: number): ValueKind | undefined {
  const nested = cells instanceof RawCells ? cells.nestedKindAt(row) : undefined;
  if (nested !== undefined) return nested;
  try {
    const cell = cells.at(row);
    return cell === undefined ? undefined : kindOf(cell);
  } catch {
    // A cell that cannot be decoded is for the run to report, if it needs that cell at all.
    return undefined;
  }
}
