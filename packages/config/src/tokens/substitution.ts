import { dirname, parse, resolve } from 'node:path';
import { didYouMean, LIMITS, secretsInUrl } from '@faucet/core';
import { type FaultLog, listed, type Problem } from '../document/faults.ts';
import {
  type Broken,
  broken,
  childOf,
  isNull,
  type Node,
  PARTITION_ID,
  type Part,
  type Scalar,
  TABLE_ID,
} from '../document/nodes.ts';
import { Budget } from './budget.ts';
import type { NowFormatter } from './clock.ts';
import { isManaged, withLoginsEncoded } from './managed-secrets.ts';
import type { OutsideValues } from './outside-values.ts';
import type { Params } from './params.ts';
import { concatenated, type Expansion, joined, jsonParts } from './parts.ts';
import { findReferent, isReference, rowIdsOf, unknownToken } from './references.ts';
import { scan, type Token } from './scan.ts';

/** Stands for the row while a template is checked by itself. */
export const ANY_ROW = Symbol('any row');

/** What the place of a value offers to its tokens. */
export interface TokenScope {
  readonly row?: string | typeof ANY_ROW;
  /** The row whose records fill tokens here. */
  readonly parent?: string | typeof ANY_ROW;
  /** The names of the `${partition.*}` tokens that have a value here. */
  readonly partition?: readonly string[] | typeof ANY_ROW;
  /** It is the sink of a source with `tables`. */
  readonly hasTable?: boolean;
  readonly hasClock?: boolean;
  readonly secret?: boolean;
  /** Whether the option reads this token itself. */
  readonly reserves?: (body: string) => boolean;
}

const MISPLACED = {
  row: {
    message: '${row_id} has no value here',
    hint: 'Use it in a source, sink, transform, state, dlq or lineage option.',
  },
  clock: {
    message: '${now.*} has no value here',
    hint: "Use it in a row's source, transforms or sink, or in the partition or lineage block.",
  },
} satisfies Record<string, Problem>;

function partitionProblem(token: string, name: string, { partition }: TokenScope): Problem | undefined {
  if (partition === ANY_ROW || partition?.includes(name)) return undefined;
  if (partition === undefined) {
    const hint = 'It works in the source and sink options of a row that has a "partition" block.';
    return { message: `${token} has no value here`, hint };
  }
  const hint = didYouMean(name, partition) ?? `This kind of partition has ${listed(partition)}.`;
  return { message: `unknown token ${token}`, hint };
}

/** Why this part cannot stand in that place. */
function misplacement({ needs, parent, text }: Part, scope: TokenScope): Problem | undefined {
  if (needs === 'row' && scope.row === undefined) return MISPLACED.row;
  if (needs === 'clock' && !scope.hasClock) return MISPLACED.clock;
  if (parent?.rowId === TABLE_ID)
    return scope.hasTable
      ? undefined
      : {
          message: `${text} has no value here`,
          hint: 'It works in the sink of a source that has "tables". For the text itself, write $${.',
        };
  if (parent?.rowId === PARTITION_ID) return partitionProblem(text, parent.path, scope);
  if (parent === undefined || scope.parent === parent.rowId || scope.parent === ANY_ROW) return undefined;
  return {
    message: `${text} has no value here`,
    hint: `It works in the source, transforms and sink of a row that has "parent: ${parent.rowId}".`,
  };
}

/** Replaces tokens. Only text that was written in the config is ever scanned for them. */
export class Substitution {
  readonly budget = new Budget();
  readonly #referents = new Map<Node, Expansion>();
  readonly #open = new Set<Node>();
  readonly #rowIds: readonly string[];

  constructor(
    private readonly root: Node,
    private readonly outside: OutsideValues,
    private readonly params: Params,
    private readonly formatNow: NowFormatter | undefined,
    private readonly faults: FaultLog,
  ) {
    this.#rowIds = rowIdsOf(root);
  }

  apply(node: Scalar, scope: TokenScope): Scalar | Broken {
    if (node.parts !== undefined) return node;
    const expansion = this.#expand(node, scope);
    if (expansion === undefined) return broken(node.at);
    const problem = expansion.map((part) => misplacement(part, scope)).find(Boolean);
    if (problem !== undefined) {
      this.faults.add(node.at, problem);
      return broken(node.at);
    }
    const { row } = scope;
    const parts = withLoginsEncoded(expansion).map((part) =>
      part.needs === 'row' && typeof row === 'string' ? { text: row } : part,
    );
    if (typeof node.value !== 'string') return { ...node, parts };
    const text = joined(parts);
    const isLone = this.#loneToken(node) !== undefined;
    const typed = isLone && parts.length === 1 ? parts[0]!.value : undefined;
    return { ...node, parts, text, value: typed ?? text, pliable: node.pliable || isLone };
  }

  /** The list or map that a lone `${vars.x}` stands for. Call it only after `apply` has succeeded. */
  collectionBehind(node: Scalar): Node | undefined {
    const body = this.#loneToken(node)?.body ?? '';
    const referent = isReference(body) ? findReferent(this.root, body) : undefined;
    if (referent === undefined || 'message' in referent) return undefined;
    return referent.kind === 'scalar' ? this.collectionBehind(referent) : referent;
  }

  #loneToken(node: Scalar): Token | undefined {
    const [first, ...rest] = scan(node.written, this.#rowIds);
    return typeof first === 'object' && rest.length === 0 ? first : undefined;
  }

  #expand(node: Scalar, scope: TokenScope): Expansion {
    const pieces = scan(node.text, this.#rowIds);
    if (pieces.every((piece) => typeof piece === 'string')) return [{ text: pieces.join(''), origin: node }];
    let length = 0;
    const expansionOf = (piece: string | Token): Expansion => {
      if (typeof piece === 'string') return [{ text: piece }];
      if (scope.reserves?.(piece.body)) return [{ text: piece.written }];
      const result = this.#evaluate(piece, node, scope);
      if (result === undefined || !('message' in result)) return result;
      this.faults.add(node.at, result);
      return undefined;
    };
    const expansions = pieces.map((piece): Expansion => {
      if (length > LIMITS.configBytes) return undefined;
      const parts = expansionOf(piece);
      for (const { text } of parts ?? []) length += text.length;
      if (typeof piece !== 'string' && length <= LIMITS.configBytes) this.budget.spendOnText(node.at, parts);
      return parts;
    });
    if (length <= LIMITS.configBytes) return concatenated(expansions);
    this.faults.add(node.at, {
      message: `tokens expand this value past the limit of ${LIMITS.configBytes / 2 ** 20} MiB`,
    });
    return undefined;
  }

  #evaluate(token: Token, node: Scalar, scope: TokenScope): Expansion | Problem {
    const { written, body } = token;
    if (!/[}>]$/.test(written)) return { message: `the token ${written}... has no closing brace` };
    if (/\$[{<]/.test(body))
      return { message: 'a token cannot hold another token', hint: 'Is a closing brace missing?' };
    if (body === 'row_id') return [{ text: written, needs: 'row', placeholder: true }];
    if (body === 'table' || body === 'table_schema')
      return [{ text: `\${${body}}`, varies: true, parent: { rowId: TABLE_ID, path: body } }];
    if (body === 'config.dir') return [{ text: dirname(resolve(this.root.at.file)) }];
    if (body === 'name') {
      const name = childOf(this.root, 'name');
      return name === undefined || isNull(name)
        ? [{ text: defaultName(this.root) }]
        : this.#follow(name, token);
    }
    if (isReference(body)) {
      const referent = findReferent(this.root, body);
      return 'message' in referent ? referent : this.#follow(referent, token);
    }
    if (body.startsWith('param.')) return this.params.valueOf(body.slice('param.'.length));
    const part = this.#fromOutside(body);
    if (part !== undefined) return 'message' in part ? part : [part];
    const rowId = [PARTITION_ID, ...this.#rowIds].find(
      (id) => body.startsWith(`${id}.`) && body !== `${id}.`,
    );
    if (rowId !== undefined)
      return [{ text: `\${${body}}`, varies: true, parent: { rowId, path: body.slice(rowId.length + 1) } }];
    const inUrlSecret = secretsInUrl(node.text).some((secret) => secret.includes(written));
    return unknownToken(token, this.#rowIds, scope.secret || inUrlSecret);
  }

  #fromOutside(body: string): Part | Problem | undefined {
    if (isManaged(body)) return this.outside.managed(body);
    const [, prefix, argument = ''] = /^(env:|secret:|file:|now\.)(.*)$/s.exec(body) ?? [];
    if (prefix === undefined) return undefined;
    if (prefix === 'file:') return this.outside.file(argument);
    if (prefix !== 'now.') return this.outside.variable(argument, prefix === 'secret:');
    const text = this.formatNow!(argument);
    return typeof text === 'string' ? { text, needs: 'clock', varies: true } : text;
  }

  #follow(referent: Node, { written }: Token): Expansion | Problem {
    if (this.#open.has(referent)) return { message: `${written} is defined in terms of itself` };
    if (this.#open.size >= LIMITS.jsonDepth) {
      return { message: `tokens refer to each other past the limit of ${LIMITS.jsonDepth} levels` };
    }
    return this.expansionOf(referent);
  }

  /** The text that a token which points at this node gives. Its faults are reported once. */
  expansionOf(referent: Node): Expansion {
    if (!this.#referents.has(referent)) {
      this.#open.add(referent);
      this.#referents.set(
        referent,
        referent.kind === 'scalar'
          ? this.#expand(referent, {})
          : jsonParts(referent, (text) =>
              this.#open.has(text) ? this.#expand(text, {}) : this.expansionOf(text),
            ),
      );
      this.#open.delete(referent);
    }
    return this.#referents.get(referent);
  }
}

/** A pipeline with no `name` is called after its file. */
export function defaultName(root: Node): string {
  return parse(root.at.file).name;
}
