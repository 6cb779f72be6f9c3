import type { Configured } from '@faucet/core';
import { childrenOf, type Node, type Part } from '../document/nodes.ts';
import type { Secrecy } from './secrecy.ts';

function templatesIn(node: Node, secrecy: Secrecy, isWanted: (part: Part) => boolean): [string, string][] {
  if (node.kind !== 'scalar')
    return childrenOf(node).flatMap((child) => templatesIn(child, secrecy, isWanted));
  const { parts = [], text } = node;
  if (!parts.some((part) => part.varies && isWanted(part))) return [];
  const marked = secrecy.masked(parts.map((part) => (part.varies ? { text: '\0' } : part)));
  // Two stars in a row would read as any depth of folders.
  return [[text, marked.replace(/\0+\*?/g, '*')]];
}

/** The component, told how its options read with a `*` for what differs from run to run. */
export function withNameTemplates<Instance>(
  configured: Configured<Instance>,
  node: Node,
  secrecy: Secrecy,
): Configured<Instance> {
  const templates = new Map(templatesIn(node, secrecy, () => true));
  const parentTemplates = new Map(templatesIn(node, secrecy, ({ needs }) => needs !== 'clock'));
  return {
    ...configured,
    create: (context, changes) =>
      configured.create(Object.assign({}, context, { templates, parentTemplates }), changes),
  };
}
