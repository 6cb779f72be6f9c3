import { didYouMean } from '@faucet/core';
import { listed, notSupported, type Problem } from '../document/faults.ts';
import { childOf, entriesOf, isNull, itemsOf, type Node } from '../document/nodes.ts';
import type { Token } from './scan.ts';

const TOKEN_NAMES = ['name', 'row_id', 'config.dir'];
const TOKEN_PREFIXES = [
  'env:',
  'secret:',
  'file:',
  'vault:',
  'aws-sm:',
  'gcp-sm:',
  'param.',
  'vars.',
  'sources.',
  'sinks.',
  'now.',
  'partition.',
];
const UNSUPPORTED = /^backfill\.|^(?:bookmark|job_id|window)(?:\.|$)/;

export function isReference(body: string): boolean {
  return /^(?:vars|sources|sinks)\./.test(body);
}

function membersOf(node: Node | undefined): Map<string, Node> {
  if (node?.kind === 'list') return new Map(node.items.map((item, index) => [String(index), item]));
  return new Map(Array.from(entriesOf(node), ([name, { value }]) => [name, value]));
}

function namespaceOf(root: Node, name: string): Map<string, Node> {
  if (name === 'vars') return membersOf(childOf(root, 'vars'));
  const templates = membersOf(childOf(root, 'pipeline', name));
  const unnamed = childOf(root, 'pipeline', name === 'sources' ? 'source' : 'sink');
  return unnamed === undefined ? templates : templates.set('default', unnamed);
}

/** The node that `${vars.a.b}`, `${sources.NAME...}` or `${sinks.NAME...}` points at. */
export function findReferent(root: Node, body: string): Node | Problem {
  const [namespace = '', ...steps] = body.split('.');
  let members = namespaceOf(root, namespace);
  for (const [index, step] of steps.entries()) {
    // A name may itself hold dots.
    const found = members.get(steps.slice(index).join('.'));
    if (found?.kind === 'scalar' && isNull(found) && found.text === '')
      return { message: `\${${body}} has no value` };
    if (found !== undefined) return found;
    const next = members.get(step);
    if (next?.kind === 'broken') return next;
    if (next === undefined) break;
    members = membersOf(next);
  }
  const known = members.size === 0 ? undefined : `There is ${listed(members.keys())}.`;
  const suggestion = steps
    .map((step) => (members.has(step) ? undefined : didYouMean(step, members.keys())))
    .find(Boolean);
  return { message: `\${${body}} is not defined`, hint: suggestion ?? known };
}

/** The rows' ids as they were written. The longest comes first, as an id may hold dots. */
export function rowIdsOf(root: Node): string[] {
  const ids = itemsOf(childOf(root, 'matrix')).map((row, index) => {
    const id = childOf(row, 'id');
    return id?.kind === 'scalar' && !isNull(id) ? id.text : `row-${index}`;
  });
  return ids.sort((a, b) => b.length - a.length);
}

/** Why a token means nothing. One that may be a stretch of a password is not quoted. */
export function unknownToken(
  { written, body }: Token,
  rowIds: readonly string[],
  mayBeSecret: boolean,
): Problem {
  if (UNSUPPORTED.test(body)) return notSupported(`the token ${written}`);
  const [prefix = ''] = /^[^.:]*[.:]?/.exec(body)!;
  if (prefix === 'azure-kv:')
    return notSupported(
      `the token \${${prefix}...}`,
      'Pass the secret in as ${secret:NAME} or ${file:PATH}.',
    );
  const asText = 'For the text itself, write $${.';
  if (mayBeSecret) return { message: 'unknown token', hint: `A variable is written \${env:NAME}. ${asText}` };
  const candidates = [
    ...TOKEN_NAMES,
    ...[...TOKEN_PREFIXES, ...rowIds.map((id) => `${id}.`)].map(
      (each) => each + body.slice(prefix.length).trim(),
    ),
  ];
  const suggestion = /[.:]/.test(body) ? didYouMean(body, candidates) : didYouMean(body, TOKEN_NAMES);
  const asVariable = /^\w+$/.test(body) ? `A variable is written \${env:${body}} or \${vars.${body}}. ` : '';
  return { message: `unknown token ${written}`, hint: `${suggestion ?? ''} ${asVariable}${asText}`.trim() };
}
