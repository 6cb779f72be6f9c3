import { hasTypeOf, Numeral, type Shape, valueOfPlain } from '@faucet/core';
import { isPlaceholder, type Node, type Scalar, toValue, usesParent } from './nodes.ts';

const NUMBER = /^(?:[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?|0x[\da-f]+|0o[0-7]+)$/i;
export const BOOLEANS = new Map([
  ...['true', 'yes', '1'].map((word) => [word, true] as const),
  ...['false', 'no', '0'].map((word) => [word, false] as const),
]);

/** A value that passes validation where a placeholder's real value is not known. */
function standIn(shape: Shape): Scalar['value'] | undefined {
  const preset = shape.default === undefined ? undefined : (valueOfPlain(shape.default) as Scalar['value']);
  if (shape.kind === 'choice') return preset ?? shape.choices[0];
  if (shape.kind === 'boolean') return preset ?? false;
  if (shape.kind !== 'integer' && shape.kind !== 'number') return undefined;
  return preset ?? new Numeral(String(shape.minimum ?? shape.maximum ?? 1));
}

/** What the scalar is as this shape, where that differs from what it was written as. */
export function converted(node: Scalar, shape: Shape): Scalar['value'] | undefined {
  if (isPlaceholder(node)) return standIn(shape);
  // The component's rules are applied to these, so text takes its default where it has one.
  if (usesParent(node))
    return standIn(shape) ?? (shape.kind === 'string' ? (shape.default as string | undefined) : undefined);
  const word = node.text.trim();
  switch (shape.kind) {
    case 'string':
    case 'choice':
      return node.value === null ? undefined : node.text;
    case 'integer':
    case 'number':
      if (!node.pliable || !NUMBER.test(word)) return undefined;
      return Numeral.parse(String(/^[+-]?\d+$/.test(word) ? BigInt(word) : Number(word)));
    case 'boolean':
      return node.pliable ? BOOLEANS.get(word.toLowerCase()) : undefined;
    default:
      return undefined;
  }
}

/** The alternative that the node is meant as, if any. Text is the last resort, as any scalar can be text. */
export function alternativeFor(node: Node, alternatives: readonly Shape[]): Shape | undefined {
  const exact = alternatives.find((each) => hasTypeOf(each, toValue(node)));
  if (node.kind !== 'scalar') return exact;
  const possible = alternatives.filter((each) => converted(node, each) !== undefined);
  return possible.find((each) => each.kind !== 'string' && each.kind !== 'choice') ?? exact ?? possible[0];
}
