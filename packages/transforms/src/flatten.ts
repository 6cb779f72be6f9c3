import {
  ANY,
  type Batch,
  type Column,
  defineTransform,
  extractedFrom,
  type Field,
  type FieldOfPath,
  isMap,
  type JsonRecords,
  option,
  type PathListener,
  type ReadRecords,
  recordsOf,
  type Transform,
  withoutColumns,
} from '@faucet/core';
import { lazyResult } from './columns/lazy-result.ts';
import { type Candidate, type Namer, unchanged, withMergedColumns } from './columns/merge.ts';
import { Spreader } from './columns/spreader.ts';

const NAMER: Namer = {
  type: 'flatten',
  collisionHint: 'Choose another `separator`, or rename one of them in an earlier step.',
};

interface Leaf {
  readonly parent: Field;
  readonly from: readonly string[];
  readonly field: Field;
}

export const flatten = defineTransform({
  type: NAMER.type,
  summary: 'Turn nested objects into top-level fields. Arrays stay whole.',
  restructures: true,
  options: option.object('', {
    separator: option
      .string('Joins the keys of a path into one name, as in `address__city`.', { allowEmpty: true })
      .default('__'),
  }),
  create({ separator }): Transform {
    const spreader = new Spreader(NAMER.type, Number.POSITIVE_INFINITY);
    // By the spreader's paths. Sparse records have thousands, too many to name anew for each batch.
    const leaves = new WeakMap<readonly string[], Leaf>();

    function leafAt(parent: Field, path: readonly string[]): Leaf {
      if (leaves.get(path)?.parent !== parent) leaves.set(path, leafOf(parent, path, separator));
      return leaves.get(path)!;
    }

    const froms = new WeakMap<Field, readonly string[]>();
    const fieldOf: FieldOfPath = (parent, keys) => {
      const { field, from } = leafAt(parent, spreader.pathOf(parent.name, keys));
      froms.set(field, from);
      return field;
    };

    // Made inside `apply`, it would keep each batch until a full collection.
    const noteEmptyObject: PathListener = ({ name }, keys) => spreader.noteKeys(name, keys);

    function flattened(column: Column, { rowCount }: Batch): Candidate[] {
      const { field } = column;
      if (field.type.kind !== 'json' && field.type.kind !== 'any') return [unchanged(column)];
      // Only rows can tell which fields this one turns into.
      if (rowCount === 0) return [];
      const values = column.cells.values();
      if (!values.some(isMap)) return [unchanged(column)];
      return spreader.spread(field.name, values).map(({ path, cells }) => {
        const leaf = leafAt(field, path);
        return { from: leaf.from, column: { field: leaf.field, cells } };
      });
    }

    function byValues(batch: Batch): Batch {
      const candidates = batch.columns.flatMap((column) => flattened(column, batch));
      return withMergedColumns(batch, candidates, NAMER);
    }

    /** The columns of `byValues`, in the same order, with no cell decoded. */
    function byRawCells(batch: Batch, { stored }: JsonRecords, flat: ReadRecords): Batch {
      const byField = new Map(flat.makeColumns().map((column) => [column.field, column]));
      const candidates = stored.flatMap(({ field: parent }) =>
        spreader.pathsIn(parent.name).flatMap((path): Candidate[] => {
          const { from, field } = leafAt(parent, path);
          const column = byField.get(field);
          return column === undefined ? [] : [{ from, column }];
        }),
      );
      return withMergedColumns({ ...withoutColumns(batch), columns: [] }, candidates, NAMER);
    }

    return {
      expectedFields: [],
      apply(batch: Batch): Batch {
        const records = batch.namings === undefined ? recordsOf(batch) : undefined;
        const flat = records?.flatten?.(fieldOf, noteEmptyObject);
        if (flat === undefined) return byValues(batch);
        // A raw column has room for every row, which is too much for thousands of them.
        const makeWhole = (): Batch => (flat.isSparse ? byValues(batch) : byRawCells(batch, records!, flat));
        return lazyResult(withoutColumns(batch), flat, 1, makeWhole, (name) => {
          const field = flat.fieldNamed(name);
          return field && froms.get(field);
        });
      },
    };
  },
});

function leafOf(parent: Field, path: readonly string[], separator: string): Leaf {
  const from = [parent.name, ...path];
  const extracted = { name: from.join(separator), type: ANY, origins: extractedFrom(parent.origins, path) };
  return { parent, from, field: path.length === 0 ? parent : extracted };
}
