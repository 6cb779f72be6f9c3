// Sparse JSON records have thousands of columns in each batch, of a cell or two. A step gets only those that it names, and
// the rest of each record as one more column, which it passes on like any that is not its business.

import {
  ANY,
  type Batch,
  type Cells,
  DecodedCells,
  type Field,
  gather,
  type Naming,
  RecordBatch,
  recordsOf,
  withoutColumns,
} from '@faucet/core';

type Apply = (batch: Batch) => Batch;

const REST: Field = { name: '\0the rest of the record', type: ANY, origins: [] };

/** It has no values, and only notes which rows a step keeps: all, if `rows` is undefined. */
class RestCells extends DecodedCells {
  constructor(readonly rows?: ArrayLike<number>) {
    super([]);
  }

  override take(rows: ArrayLike<number>): Cells {
    return new RestCells(this.rows === undefined ? rows : gather(this.rows, rows));
  }
}

/**
 * For an `apply` that reads, changes and makes only fields with these names, and repeats no row. It must be safe to call twice
 * on the same rows, since that is how the whole columns are made for whoever needs them.
 */
export function onNamedFields(names: Iterable<string> | ((name: string) => boolean), apply: Apply): Apply {
  const isNamed = typeof names === 'function' ? names : Set.prototype.has.bind(new Set(names));
  return (batch) => {
    const split = recordsOf(batch)?.split(isNamed);
    if (split === undefined || isNamed(REST.name)) return apply(batch);
    const given = [...split.columns, { field: REST, cells: new RestCells() }];
    const { columns, ...about } = apply({ ...withoutColumns(batch), columns: given });
    let whole: Batch | undefined;
    const wholeResult = (): Batch => (whole ??= apply(batch));
    const naming = about.namings === batch.namings ? undefined : about.namings!.at(-1)!;
    if (naming !== undefined)
      about.namings = about.namings!.with(-1, new LazyNaming(wholeResult, naming.places, naming.renames));
    const rest = columns.find(({ cells }) => cells instanceof RestCells);
    if (rest === undefined) return { ...about, columns };
    const made = columns.filter((column) => column !== rest);
    const records = split.join(made, (rest.cells as RestCells).rows, naming?.renames);
    return RecordBatch.of(about, records, () => wholeResult().columns);
  };
}

/** Its fields are those of the step's result with whole columns, which is made only if a masking step asks. */
export class LazyNaming implements Naming {
  /** Each naming's own, so that a copy by `...` has the fields. */
  static readonly #lazyFields: PropertyDescriptor = {
    enumerable: true,
    get(this: LazyNaming): Naming['fields'] {
      return this.#wholeResult().namings!.at(-1)!.fields;
    },
  };

  readonly #wholeResult: () => Batch;

  constructor(
    wholeResult: () => Batch,
    readonly places: Naming['places'],
    readonly renames?: Naming['renames'],
  ) {
    this.#wholeResult = wholeResult;
    Object.defineProperty(this, 'fields', LazyNaming.#lazyFields);
  }
}
