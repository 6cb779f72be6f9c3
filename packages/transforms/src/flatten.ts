import {
  ANY,
  type Batch,
  type Column,
  defineTransform,
  extractedFrom,
  type Field,
  isMap,
  option,
  type Transform,
} from '@faucet/core';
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

    function flattened(column: Column, { rowCount }: Batch): Candidate[] {
      const { field } = column;
      if (field.type.kind !== 'json' && field.type.kind !== 'any') return [unchanged(column)];
      // Only rows can tell which fields this one turns into.
      if (rowCount === 0) return [];
      const values = column.cells.values();
      if (!values.some(isMap)) return [unchanged(column)];
      return spreader.spread(field.name, values).map(({ path, cells }) => {
        let leaf = leaves.get(path);
        if (leaf?.parent !== field) {
          leaf = leafOf(field, path, separator);
          leaves.set(path, leaf);
        }
        return { from: leaf.from, column: { field: leaf.field, cells } };
      });
    }

    return {
      expectedFields: [],
      apply(batch: Batch): Batch {
        const candidates = batch.columns.flatMap((column) => flattened(column, batch));
        return withMergedColumns(batch, candidates, NAMER);
      },
    };
  },
});

function leafOf(parent: Field, path: readonly string[], separator: string): Leaf {
  const from = [parent.name, ...path];
  const extracted = { name: from.join(separator), type: ANY, origins: extractedFrom(parent.origins, path) };
  return { parent, from, field: path.length === 0 ? parent : extracted };
}
