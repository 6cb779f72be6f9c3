import { type ComponentKind, type Definition, didYouMean, findUnsupported, quoted } from '@faucet/core';
import { catalog } from './catalog.ts';
import { UsageError } from './exit-codes.ts';

export const COMPONENT_KINDS: readonly ComponentKind[] = [
  'source',
  'sink',
  'transform',
  'transport',
  'state',
];

/** What people call a component of this kind. */
export function nounOf(kind: ComponentKind): string {
  return kind === 'state' ? 'state store' : kind;
}

export function componentsOf(kind: ComponentKind): Definition[] {
  return catalog.components.filter((each) => each.kind === kind);
}

/** The component that a command line names. */
export function namedComponent(kind: ComponentKind, type: string | undefined): Definition {
  const found = componentsOf(kind).find((each) => each.type === type);
  if (found !== undefined) return found;
  const types = componentsOf(kind).map((each) => each.type);
  const noun = nounOf(kind);
  const choices = `The ${noun}s are ${types.join(', ')}.`;
  if (type === undefined) throw new UsageError(`name a ${noun}`, choices);
  const lacking = findUnsupported(catalog.unsupportedTypes[kind], type);
  if (lacking) throw new UsageError(`the ${type} ${noun} is not supported`, lacking.instead ?? choices);
  throw new UsageError(`there is no ${noun} called ${quoted(type)}`, didYouMean(type, types) ?? choices);
}
