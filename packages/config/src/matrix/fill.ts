import { type Cell, FaucetError, isList, isMap, quoted, textOf, type Value } from '@faucet/core';
import {
  isLoneParentToken,
  type Node,
  type Part,
  type Scalar,
  TABLE_ID,
  usesParent,
} from '../document/nodes.ts';
import { syntaxOf } from '../params/in-paths.ts';
import { joined } from '../tokens/parts.ts';

/** A parent record's values, by their dotted paths. */
export type ParentValues = (path: string) => Cell;

const MAKES_GLOB = /[*?[{]/;
const GLOB_SYNTAX = /[*?[\]{}()!+@|,]/g;

/** A copy of the tree with the record's values in place of its parent tokens. */
export function fill(node: Node, values: ParentValues): Node {
  if (node.kind === 'list') return { ...node, items: node.items.map((item) => fill(item, values)) };
  if (node.kind === 'map') {
    const entries = Array.from(
      node.entries,
      ([name, { key, value }]) => [name, { key, value: fill(value, values) }] as const,
    );
    return { ...node, entries: new Map(entries) };
  }
  if (node.kind === 'broken' || !usesParent(node)) return node;
  const written = node.parts!;
  if (isLoneParentToken(node)) return nodeOf(valueFor(written[0]!, values), node);
  const pasted = written.map((part) =>
    part.parent
      ? { ...pastedPart(part, valueFor(part, values), node), varies: part.parent.rowId !== TABLE_ID }
      : part,
  );
  const parts =
    syntaxOf(node.shape, joined(written)) === 'glob' ? withoutNewWildcards(pasted, written) : pasted;
  const text = joined(parts);
  return { ...node, parts, text, value: text };
}

function valueFor({ parent, text, spell }: Part, values: ParentValues): Value {
  const value = values(parent!.path);
  if (value !== undefined) return spell ? spell(textOf(value)) : value;
  throw new FaucetError('UNKNOWN_FIELD', `the parent record has no ${quoted(parent!.path)} for ${text}`, {
    hint: `A token sees the fields of row ${quoted(parent!.rowId)} as its transforms leave them.`,
  });
}

/** Each scalar has its parts already, so nothing in a value is read as a token. */
function nodeOf(value: Value, token: Scalar): Node {
  const { at } = token;
  if (isList(value)) return { kind: 'list', at, items: value.map((item) => nodeOf(item, token)) };
  if (isMap(value)) {
    const entries = Array.from(
      value,
      ([name, member]) =>
        [name, { key: nodeOf(name, token) as Scalar, value: nodeOf(member, token) }] as const,
    );
    return { kind: 'map', at, entries: new Map(entries) };
  }
  const text = value === null ? '' : textOf(value);
  return { ...token, value, text, parts: [{ text }] };
}

function pastedPart(token: Part, value: Value, place: Scalar): Part {
  const text = isList(value) ? value.map(textOf).join(',') : textOf(value);
  const refuse = (problem: string): never => {
    throw new FaucetError('BAD_INPUT', `the value of ${token.text} ${problem}`, {
      detail: value === null || place.secret ? undefined : `The value is ${quoted(text.slice(0, 200))}.`,
      hint:
        token.parent!.rowId === TABLE_ID
          ? 'Give it a table_name under per_table, or exclude it.'
          : `Filter such records out of row ${quoted(token.parent!.rowId)}, or use another field.`,
    });
  };
  if (value === null) refuse('is null');
  // After a minus, a negative number would start a comment.
  if (token.isSqlLiteral)
    return { text: typeof value === 'string' ? `'${text}'` : text.replace(/^-.*/, '($&)') };
  const syntax = syntaxOf(place.shape, joined(place.parts!));
  if (syntax === 'table' && text.includes('.')) refuse('has a dot, which would name another schema');
  if (syntax === undefined || syntax === 'table') return { text };
  // No encoding keeps these from naming another folder.
  if (text === '.' || text === '..') refuse('would name another folder');
  if (syntax === 'url') {
    // `/users/` would name all users, and not one.
    const before = joined(place.parts!.slice(0, place.parts!.indexOf(token)));
    if (text === '' && /^([^?]*\/)?$/.test(before)) refuse('is empty, and cannot be part of a path');
    return { text: encodeURIComponent(text.toWellFormed()) };
  }
  if (/[/\\\0]/.test(text)) refuse('has a separator, and cannot be part of a path');
  if (text === '') refuse('is empty, and cannot be part of a path');
  if (text === '-' && place.parts!.length === 1) refuse('would name stdin or stdout');
  return { text };
}

/** Only what the config wrote may act as a wildcard. A path with no wildcard is not read as a glob at all. */
function withoutNewWildcards(parts: readonly Part[], written: readonly Part[]): readonly Part[] {
  if (!MAKES_GLOB.test(joined(parts))) return parts;
  const isMeantAsGlob = written.some((part) => !part.parent && MAKES_GLOB.test(part.text));
  return parts.map((part, index) =>
    isMeantAsGlob && !written[index]!.parent
      ? part
      : { ...part, text: part.text.replace(GLOB_SYNTAX, '\\$&') },
  );
}
