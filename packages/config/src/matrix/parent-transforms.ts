import {
  type Batch,
  mergeOrigins,
  type Origin,
  option,
  PARENT_RECORD,
  type PlannedRow,
  quoted,
  readOption,
  relationsOf,
  rowError,
  type Transform,
  type Value,
} from '@faucet/core';
import type { FaultLog } from '../document/faults.ts';
import {
  childOf,
  childrenOf,
  isLoneParentToken,
  type Node,
  type Scalar,
  scalarsIn,
  toValue,
  usesParent,
} from '../document/nodes.ts';
import { withNameTemplates } from '../tokens/name-templates.ts';
import type { Services } from '../validation/resolver.ts';

type Step = PlannedRow['transforms'][number];

export const TRANSFORM = option.component<Transform>('', 'transform');

/** A parent's value may be data in a transform, but no field's name: names go into lineage events. */
export function checkParentTokens(step: Node, faults: FaultLog): void {
  for (const { at, shape, written } of scalarsIn(step).filter(usesParent)) {
    if (shape?.kind === 'value') continue;
    faults.add(at, {
      message: `${written} takes a parent's field, which cannot be a name or a setting of a transform`,
      hint: 'Use it as a value, as in "values" of set, "value" of filter or "default" of coalesce.',
    });
  }
}

export function readStep(
  step: Node,
  { catalog, secrecy }: Services,
  ofScalar?: (scalar: Scalar) => Value,
): Step {
  const read = readOption(TRANSFORM, toValue(step, ofScalar), catalog.components);
  return (relationsOf(read).length > 0 ? withNameTemplates(read, step, secrecy) : read) as Step;
}

interface ParentOrigin {
  /** The key that its token stands under, which in `set` is a field's name. Else it is for each field that changes. */
  readonly field: string | undefined;
  readonly origin: Origin;
}

function parentOriginsIn(step: Node): ParentOrigin[] {
  const originsIn = (node: Node): Origin[] =>
    scalarsIn(node).flatMap((scalar) =>
      (scalar.parts ?? []).flatMap(({ parent }): Origin[] => {
        const kind = isLoneParentToken(scalar) ? 'identity' : 'transformation';
        const dataset = { path: PARENT_RECORD };
        return parent ? [{ column: parent.path, dataset, path: [], kind, masked: false }] : [];
      }),
    );
  return childrenOf(childOf(step, 'config') ?? step).flatMap((setting): ParentOrigin[] =>
    setting.kind === 'map'
      ? [...setting.entries].flatMap(([field, { value }]) =>
          originsIn(value).map((origin) => ({ field, origin })),
        )
      : originsIn(setting).map((origin) => ({ field: undefined, origin })),
  );
}

/** `made`, giving each field that it changes the origins of the tokens in `step` too. */
export function withParentOrigins(made: Step, step: Node): Step {
  const tokens = parentOriginsIn(step);
  const traced = (before: Batch, after: Batch): Batch => {
    const kept = new Set(before.columns.map(({ field }) => field.origins));
    const changed = new Set(
      after.columns.flatMap(({ field }) => (kept.has(field.origins) ? [] : field.name)),
    );
    const columns = after.columns.map((column) => {
      const { field } = column;
      if (!changed.has(field.name)) return column;
      const own = tokens.filter((each) => each.field === field.name || !changed.has(each.field!));
      return {
        ...column,
        field: {
          ...field,
          origins: mergeOrigins(
            field.origins,
            own.map(({ origin }) => origin),
          ),
        },
      };
    });
    return { ...after, columns };
  };
  return {
    ...made,
    async create(context, changes): Promise<Transform> {
      const transform = await made.create(context, changes);
      const apply = transform.apply.bind(transform);
      return Object.assign(transform, { apply: async (batch: Batch) => traced(batch, await apply(batch)) });
    },
  };
}

/**
 * The step as a command sees it that has no parent record. It declares its fields, with no type for a value that
 * only a record has, and refuses rows.
 */
export function plannedStep(step: Node, services: Services): Step {
  const token = scalarsIn(step)
    .flatMap(({ parts = [] }) => parts)
    .find(({ parent }) => parent !== undefined);
  if (token === undefined) return readStep(step, services);
  const untyped = readStep(step, services, (scalar) => (isLoneParentToken(scalar) ? null : scalar.value));
  const problem = `${untyped.definition.type} takes ${token.text} from a parent record, which is not kept`;
  const hint = `Mend the cause, and have row ${quoted(token.parent!.rowId)} store that record again.`;
  return {
    ...readStep(step, services),
    async create(context, changes): Promise<Transform> {
      const transform = await withParentOrigins(untyped, step).create(context, changes);
      const declare = transform.apply.bind(transform);
      return Object.assign(transform, {
        apply(batch: Batch): Batch | Promise<Batch> {
          if (batch.rowCount === 0) return declare(batch);
          throw rowError('TRANSFORM_FAILED', { places: batch.places, row: 0, problem, hint });
        },
      });
    },
  };
}
