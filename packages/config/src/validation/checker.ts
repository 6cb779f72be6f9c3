import {
  type Definition,
  FaucetError,
  filteredLogger,
  type OptionFault,
  readOption,
  relationRefusal,
  type Secrets,
  type Shape,
  type Source,
} from '@faucet/core';
import {
  below,
  childOf,
  isLoneParentToken,
  isSound,
  type MapNode,
  mapNode,
  type Node,
  namesTable,
  toValue,
} from '../document/nodes.ts';
import type { Ruled } from '../schema/catalog.ts';
import { type ReportRules, report } from './report.ts';
import { Resolver, type ResolveScope, type Services } from './resolver.ts';
import { schemaErrors } from './validators.ts';

export type CheckScope = ResolveScope & ReportRules;

/** Resolves and validates blocks of a config, then applies the rules of those that were sound. */
export class Checker {
  readonly #queued: { node: Node; ruled: Ruled<unknown>; blamedRow: string | undefined }[] = [];

  constructor(
    private readonly services: Services,
    private readonly secrets: Secrets,
  ) {}

  /** Gives the block resolved, with a broken node wherever a fault was reported. */
  async check(node: Node, shape: Shape, scope: CheckScope): Promise<Node> {
    this.services.substitution.budget.spendOn(node);
    const resolver = new Resolver(this.services);
    const holder = mapNode(node.at, { block: resolver.resolve(node, shape, scope) });
    await this.#validate(holder, 'block', shape, scope);
    for (const { definition, wrapper, isRelation } of resolver.components) {
      await this.#validate(wrapper, 'config', definition.options.shape, scope);
      const ruled = isRelation ? this.#asRelation(definition) : definition;
      if (!scope.partial) this.queueRules(childOf(wrapper, 'config')!, ruled, scope.blamedRow);
    }
    return childOf(holder, 'block')!;
  }

  /** A source's own rules, and those for one that a transform reads. */
  #asRelation(definition: Definition): Ruled<unknown> {
    const context = { secrets: this.secrets, log: filteredLogger(() => {}, String, []) };
    return {
      options: definition.options,
      async check(options): Promise<readonly OptionFault[]> {
        const faults = (await definition.check?.(options)) ?? [];
        if (faults.length > 0) return faults;
        const refusal = relationRefusal((await definition.create(options, context)) as Source);
        return refusal === undefined ? [] : [{ ...refusal, path: [] }];
      },
    };
  }

  /** As `check`, for a block that has rules too. */
  async checkRuled(node: Node, ruled: Ruled<unknown>, scope: CheckScope): Promise<Node> {
    const checked = await this.check(node, ruled.options.shape, scope);
    this.queueRules(checked, ruled);
    return checked;
  }

  queueRules(node: Node, ruled: Ruled<unknown>, blamedRow?: string): void {
    this.#queued.push({ node, ruled, blamedRow });
  }

  /** Comes last, when every secret is known: a rule's message may quote an option. */
  async applyRules(): Promise<void> {
    const scrub = (text: string): string => this.secrets.scrub(text);
    for (const { node, ruled, blamedRow } of this.#queued) {
      if (!isSound(node)) continue;
      for (const { path, message, hint } of await this.#faultsOf(node, ruled)) {
        const depth = path.findLastIndex((_, index) => childOf(node, ...path.slice(0, index + 1))) + 1;
        const nearest = childOf(node, ...path.slice(0, depth))!;
        // The rule is applied again once a parent record or a table has given the value.
        if (nearest.kind === 'scalar' && (isLoneParentToken(nearest) || namesTable(nearest))) continue;
        const problem = { message: scrub(message), hint: hint && scrub(hint) };
        this.services.faults.add(
          below(nearest.at, ...path.slice(depth)),
          problem,
          depth === 0 ? blamedRow : undefined,
        );
      }
    }
  }

  async #faultsOf(node: Node, ruled: Ruled<unknown>): Promise<readonly OptionFault[]> {
    try {
      return (
        (await ruled.check?.(readOption(ruled.options, toValue(node), this.services.catalog.components))) ??
        []
      );
    } catch (thrown) {
      if (!(thrown instanceof FaucetError)) throw thrown;
      return [{ path: [], message: thrown.message, hint: thrown.hint }];
    }
  }

  async #validate(holder: MapNode, key: string, shape: Shape, rules: ReportRules): Promise<void> {
    const { catalog, faults } = this.services;
    report(await schemaErrors(childOf(holder, key)!, shape, catalog.components), holder, key, faults, rules);
  }
}
