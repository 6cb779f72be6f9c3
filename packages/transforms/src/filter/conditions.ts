import { type Cell, ORDERINGS, type TypeKind, type Value } from '@faucet/core';
import { type Scale, scaleFor } from './scales.ts';

/** Whether a cell matches. Undefined, which is no match, when it cannot be compared with any operand. */
export type Condition = (cell: Cell) => boolean | undefined;

export function orderedAgainst(operand: Value, op: keyof typeof ORDERINGS, kind: TypeKind): Condition {
  const scale = scaleFor(kind, operand, true);
  const bound = scale?.read(operand);
  const accepts = ORDERINGS[op];
  return (cell) => {
    if (cell === undefined || cell === null) return false;
    const point = scale?.read(cell);
    if (point === undefined) return incomparable(cell);
    return accepts(scale!.compare(point, bound));
  };
}

export function oneOf(operands: readonly Value[], kind: TypeKind): Condition {
  const takesNull = operands.includes(null);
  const needsComparing = operands.some((operand) => operand !== null);
  const groups = [...bucketsByScale(operands, kind)];
  return (cell) => {
    if (cell === undefined || cell === null) return cell === null && takesNull;
    let compared = !needsComparing;
    for (const [scale, buckets] of groups) {
      const point = scale.read(cell);
      if (point === undefined) continue;
      compared = true;
      if (buckets.get(scale.bucket(point))?.some((other) => scale.compare(point, other) === 0)) return true;
    }
    return compared ? false : incomparable(cell);
  };
}

/** Empty text is how a file leaves a value out, so it is no sign of a wrong type. */
function incomparable(cell: Value): false | undefined {
  return cell === '' ? false : undefined;
}

function bucketsByScale(operands: readonly Value[], kind: TypeKind): Map<Scale, Map<unknown, unknown[]>> {
  const groups = new Map<Scale, Map<unknown, unknown[]>>();
  for (const operand of operands) {
    const scale = scaleFor(kind, operand, false);
    if (scale === undefined) continue;
    const buckets = groups.get(scale) ?? new Map<unknown, unknown[]>();
    const point = scale.read(operand);
    const bucket = scale.bucket(point);
    groups.set(scale, buckets.set(bucket, [...(buckets.get(bucket) ?? []), point]));
  }
  return groups;
}
