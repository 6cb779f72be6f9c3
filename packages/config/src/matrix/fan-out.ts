import { type BoundEnds, type FanOut, FaucetError, type PlannedRow, Secrets, textOf } from '@faucet/core';
import { FaultLog } from '../document/faults.ts';
import {
  childOf,
  childrenOf,
  type Node,
  namesTable,
  type Scalar,
  scalarsIn,
  stringOf,
  usesParent,
} from '../document/nodes.ts';
import { COMPONENT_SHAPES } from '../schema/config-shape.ts';
import { Checker } from '../validation/checker.ts';
import type { Services } from '../validation/resolver.ts';
import type { ResolvedRow } from './expand.ts';
import { fill, type ParentValues } from './fill.ts';
import { readStep, withParentOrigins } from './parent-transforms.ts';
import { type EndpointKind, wrapperOf } from './templates.ts';

/** Makes a row's ends from their resolved `{type, config}`. */
export type EndsOf = (source: Node, sink: Node) => Pick<BoundEnds, 'source' | 'sink'>;

/** Makes a row's ends with these values for the tokens of its parent or its partition. `source` replaces the row's own. */
export type Binder = (
  values: ParentValues,
  source?: Node,
  only?: 'sink',
) => Promise<Omit<BoundEnds, 'conceal'>>;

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

function hasTokens(node: Node): boolean {
  return scalarsIn(node).some(usesParent);
}

export function binderOf(row: ResolvedRow, services: Services, secrets: Secrets, endsOf: EndsOf): Binder {
  /** A component with these values for its tokens, checked as if it had been written so. */
  async function filled(
    wrapper: Node,
    kind: keyof typeof COMPONENT_SHAPES,
    values: ParentValues,
  ): Promise<Node> {
    const faults = new FaultLog();
    const checker = new Checker({ ...services, faults }, secrets);
    const component = await checker.check(fill(wrapper, values), COMPONENT_SHAPES[kind], {
      row: row.id,
      hasClock: true,
    });
    services.secrecy.registerMaskedForms();
    await checker.applyRules();
    const [fault] = faults.inOrder();
    if (fault === undefined) return component;
    // A rule's words may quote the value.
    const detail = fault.hint === undefined ? fault.message : `${fault.message}. ${fault.hint}`;
    const filler = namesTable(wrapper)
      ? "table's name"
      : row.parent === undefined
        ? 'partition'
        : 'parent record';
    throw new FaucetError('BAD_INPUT', `the ${filler} does not suit ${fault.path}`, { detail });
  }

  return async (values, source = row.source, only) => {
    const end = async (kind: EndpointKind, node: Node): Promise<Node> =>
      hasTokens(row[kind]) && (only ?? kind) === kind ? filled(wrapperOf(node), kind, values) : node;
    const ends = endsOf(await end('source', source), await end('sink', row.sink));
    if (only || !row.transforms.some(hasTokens)) return ends;
    const transforms = [];
    for (const step of row.transforms)
      transforms.push(
        hasTokens(step)
          ? withParentOrigins(readStep(await filled(step, 'transform', values), services), step)
          : readStep(step, services),
      );
    return { ...ends, transforms };
  };
}

export function tableBinderOf(row: ResolvedRow, bindEnds: Binder): PlannedRow['sinkOfTable'] {
  if (!namesTable(row.sink)) return undefined;
  return async (name, schema = 'main') =>
    (await bindEnds((token) => (token === 'table' ? name : schema))).sink;
}

export function fanOutOf(row: ResolvedRow, bindEnds: Binder): FanOut | undefined {
  if (row.parent === undefined) return undefined;
  const components = [row.source, ...row.transforms, row.sink];
  const tokened = components.flatMap(scalarsIn).filter(usesParent);
  return {
    rowId: row.parent,
    keyPath: stringOf(childOf(row.node, 'parent_key')),
    paths: [...new Set(components.flatMap((component) => tokenPathsIn(component)!))],
    varies: { source: hasTokens(row.source), sink: hasTokens(row.sink) },
    async bind(values: ParentValues, only?: 'sink'): Promise<BoundEnds> {
      return {
        conceal: (message) => conceal(message, tokened, values),
        ...(await bindEnds(values, undefined, only)),
      };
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
