import { type BoundEnds, type FanOut, FaucetError, option, Secrets, textOf } from '@faucet/core';
import {
  childOf,
  childrenOf,
  type Node,
  type Scalar,
  scalarsIn,
  stringOf,
  usesParent,
} from '../document/nodes.ts';
import { FaultLog } from '../faults.ts';
import type { ResolvedRow } from '../matrix/expand.ts';
import { type EndpointKind, wrapperOf } from '../matrix/templates.ts';
import { Checker } from '../validation/checker.ts';
import type { Services } from '../validation/resolver.ts';
import { fill, type ParentValues } from './fill.ts';

/** Makes a row's ends from their resolved `{type, config}`. */
export type EndsOf = (source: Node, sink: Node) => Pick<BoundEnds, 'source' | 'sink'>;

/** Makes a row's ends with these values for the tokens of its parent or its partition. */
export type Binder = (values: ParentValues) => Promise<Pick<BoundEnds, 'source' | 'sink'>>;

/** What an end's tokens take from a parent record or a partition. Undefined for an end with a fault. */
export function tokenPathsIn(end: Node): string[] | undefined {
  if (isBroken(end)) return undefined;
  return [
    ...new Set(scalarsIn(end).flatMap(({ parts = [] }) => parts.flatMap(({ parent }) => parent?.path ?? []))),
  ];
}

function isBroken(node: Node): boolean {
  return node.kind === 'broken' || childrenOf(node).some(isBroken);
}

export function binderOf(row: ResolvedRow, services: Services, secrets: Secrets, endsOf: EndsOf): Binder {
  async function bound(kind: EndpointKind, values: ParentValues): Promise<Node> {
    if (!scalarsIn(row[kind]).some(usesParent)) return row[kind];
    const faults = new FaultLog();
    const checker = new Checker({ ...services, faults }, secrets);
    const end = await checker.check(fill(wrapperOf(row[kind]), values), option.component('', kind).shape, {
      row: row.id,
      hasClock: true,
    });
    services.secrecy.registerMaskedForms();
    await checker.applyRules();
    const [fault] = faults.inOrder();
    if (fault === undefined) return end;
    // A rule's words may quote the value.
    const detail = fault.hint === undefined ? fault.message : `${fault.message}. ${fault.hint}`;
    const filler = row.parent === undefined ? 'partition' : 'parent record';
    throw new FaucetError('BAD_INPUT', `the ${filler} does not suit ${fault.path}`, { detail });
  }
  return async (values) => endsOf(await bound('source', values), await bound('sink', values));
}

export function fanOutOf(row: ResolvedRow, bindEnds: Binder): FanOut | undefined {
  if (row.parent === undefined) return undefined;
  const [inSource, inSink] = [tokenPathsIn(row.source)!, tokenPathsIn(row.sink)!];
  const tokened = [row.source, row.sink].flatMap(scalarsIn).filter(usesParent);
  return {
    rowId: row.parent,
    keyPath: stringOf(childOf(row.node, 'parent_key')),
    paths: [...new Set([...inSource, ...inSink])],
    varies: { source: inSource.length > 0, sink: inSink.length > 0 },
    async bind(values: ParentValues): Promise<BoundEnds> {
      return { ...(await bindEnds(values)), conceal: (message) => conceal(message, tokened, values) };
    },
  };
}

/** An option that is quoted whole reads as it was written. Any other word that a value is part of is masked. */
function conceal(message: string, tokened: readonly Scalar[], values: ParentValues): string {
  const words = new Secrets();
  let rest = message;
  for (const template of tokened) {
    const parts = template.parts!;
    if (parts.length > 1)
      rest = rest.replaceAll((fill(template, values) as Scalar).text, () => template.written);
    for (const [index, { parent }] of parts.entries()) {
      if (parent === undefined) continue;
      const textAt = (at: number): string => {
        const part = parts[at];
        return part?.parent ? textOf(values(part.parent.path)!) : (part?.text ?? '');
      };
      const [before, after] = [
        /[A-Za-z0-9]*$/.exec(textAt(index - 1))!,
        /^[A-Za-z0-9]*/.exec(textAt(index + 1))!,
      ];
      words.add(textAt(index));
      words.add(`${before[0]}${textAt(index)}${after[0]}`);
    }
  }
  return words.scrub(rest);
}
