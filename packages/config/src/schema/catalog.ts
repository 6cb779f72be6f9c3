import type { ComponentKind, Definition, Option, OptionFault, Unsupported } from '@faucet/core';

/** Options with rules that a shape cannot state. */
export interface Ruled<Options> {
  readonly options: Option<Options>;
  check?(options: Options): readonly OptionFault[] | Promise<readonly OptionFault[]>;
}

/** All that a config can name. */
export interface Catalog<Lineage = unknown> {
  readonly components: readonly Definition[];
  /** Types of the pipeline language that faucet lacks. */
  readonly unsupportedTypes: Partial<Record<ComponentKind, readonly Unsupported[]>>;
  /** What a named provider in the top-level `auth` block is. */
  readonly auth: Ruled<unknown>;
  readonly lineage: Ruled<Lineage>;
}

export function typesOf(components: readonly Definition[], kind: ComponentKind): string[] {
  return components.filter((each) => each.kind === kind).map((each) => each.type);
}

export function findDefinition(
  catalog: Catalog,
  kind: ComponentKind,
  type: string | undefined,
): Definition | undefined {
  return catalog.components.find((each) => each.kind === kind && each.type === type);
}
