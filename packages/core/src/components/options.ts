import type { Plain } from '../data/plain.ts';
import type { Value } from '../data/value.ts';
import type { ComponentKind, Configured } from './definition.ts';

/** A name in the pipeline language that faucet lacks, with what to write in its place if anything does. */
export type Unsupported = string | { readonly name: string; readonly instead: string };

export function findUnsupported(
  all: readonly Unsupported[] | undefined,
  name: string,
): { readonly instead?: string } | undefined {
  const found = all?.find((each) => (typeof each === 'string' ? each : each.name) === name);
  return typeof found === 'string' ? {} : found;
}

interface ShapeNotes {
  readonly description?: string;
  /** As a user would write it. An option with neither this nor `optional` is required. */
  readonly default?: Plain;
  readonly optional?: boolean;
  /** The whole value is a secret. The credentials in a URL are one without this. */
  readonly secret?: boolean;
  /** A secret item of a map that, under a key which suggests no credential, is only masked in the config. */
  readonly secretByName?: boolean;
  /** What `init` and the reference show. */
  readonly example?: Plain;
  /** `init` writes it out although it is not required, as for the usual one of two alternatives. */
  readonly essential?: boolean;
  /** An accepted second spelling, which the docs and `init` do not show. */
  readonly loose?: boolean;
  /** The type (of a tagged option) or the key (of an object) that each loose one is another spelling of. */
  readonly aliases?: Readonly<Record<string, string>>;
  /** Of a wrapped option: `{ref: NAME}` may stand for one in the top-level `auth` block. */
  readonly takesRef?: boolean;
  /** How its text is read, and so how a parent record's value is kept from being more than data in it. */
  readonly syntax?: 'path' | 'glob' | 'url' | 'table';
  /** Keys (of an object) or values (of a choice) in the pipeline language that faucet lacks. */
  readonly unsupported?: readonly Unsupported[];
}

export interface Bounds {
  readonly minimum?: number;
  readonly maximum?: number;
}

export type ShapeBody =
  | { readonly kind: 'string'; readonly allowEmpty?: boolean }
  | { readonly kind: 'choice'; readonly choices: readonly string[] }
  /** An exact integer is read as a bigint. */
  | ({ readonly kind: 'integer' | 'number'; readonly exact?: boolean } & Bounds)
  | { readonly kind: 'boolean' }
  /** Any JSON, kept exact. */
  | { readonly kind: 'value' }
  | { readonly kind: 'list'; readonly item: Shape; readonly nonEmpty?: boolean }
  /** Keys that the user chooses, kept in order. */
  | { readonly kind: 'map'; readonly item: Shape; readonly nonEmpty?: boolean }
  | { readonly kind: 'object'; readonly properties: Readonly<Record<string, Shape>> }
  /** `{type, config}`, where the type picks the config's shape. */
  | { readonly kind: 'wrapped'; readonly variants: Readonly<Record<string, Shape>> }
  /** `{type, ...fields}`, where the type picks the fields. Each variant is an object, its tag included. */
  | { readonly kind: 'tagged'; readonly tag: string; readonly variants: Readonly<Record<string, Shape>> }
  /** Alternatives of different JSON types. */
  | { readonly kind: 'either'; readonly alternatives: readonly Shape[] }
  /** `{type, config}`, where the type names a registered component. */
  | {
      readonly kind: 'component';
      readonly of: ComponentKind;
      /** For a source inside a transform: the config of its one further type, and its `dataset` block. */
      readonly relation?: { readonly values: Shape; readonly dataset: Shape };
    };

/** An option as plain data. Validation, JSON Schema, `init` and the reference all derive from it. */
export type Shape = ShapeBody & ShapeNotes;

/** A shape together with the TypeScript type of its value. */
export class Option<Type> {
  declare readonly valueType: Type;

  constructor(readonly shape: Shape) {}

  default(value: Plain): Option<Type> {
    return this.#with({ default: value });
  }

  optional(): Option<Type | undefined> {
    return this.#with({ optional: true });
  }

  secret(): Option<Type> {
    return this.#with({ secret: true });
  }

  /** For header values: scrubbing a harmless one, such as `prod` or `1`, would garble messages and names. */
  secretByName(): Option<Type> {
    return this.#with({ secret: true, secretByName: true });
  }

  example(value: Plain): Option<Type> {
    return this.#with({ example: value });
  }

  essential(): Option<Type> {
    return this.#with({ essential: true });
  }

  loose(): Option<Type> {
    return this.#with({ loose: true });
  }

  /** Second spellings of a tagged option's types. Its value has the type that they stand for. */
  aliases(aliases: Readonly<Record<string, string>>): Option<Type> {
    const shape = this.shape as Extract<Shape, { kind: 'tagged' }>;
    const loose = Object.entries(aliases).map(([alias, type]) => {
      const { properties } = shape.variants[type] as Extract<Shape, { kind: 'object' }>;
      const tag = option.choice('', [alias]).shape;
      return [alias, { kind: 'object', properties: { ...properties, [shape.tag]: tag }, loose: true }];
    });
    return new Option({ ...shape, aliases, variants: { ...shape.variants, ...Object.fromEntries(loose) } });
  }

  /** Second spellings of an object's keys. The config loader respells them. */
  keyAliases(aliases: Readonly<Record<string, string>>): Option<Type> {
    const shape = this.shape as Extract<Shape, { kind: 'object' }>;
    const loose = Object.entries(aliases).map(([alias, key]) => [
      alias,
      { ...shape.properties[key], default: undefined, optional: true, loose: true },
    ]);
    return new Option({
      ...shape,
      aliases,
      properties: { ...shape.properties, ...Object.fromEntries(loose) },
    });
  }

  takesRef(): Option<Type> {
    return this.#with({ takesRef: true });
  }

  syntax(syntax: ShapeNotes['syntax']): Option<Type> {
    return this.#with({ syntax });
  }

  unsupported(...names: Unsupported[]): Option<Type> {
    return this.#with({ unsupported: names });
  }

  #with(notes: ShapeNotes): Option<Type> {
    return new Option({ ...this.shape, ...notes });
  }
}

export type OptionType<Declared> = Declared extends Option<infer Type> ? Type : never;

type Options = Readonly<Record<string, Option<unknown>>>;
export type OptionValues<Properties extends Options> = {
  readonly [Key in keyof Properties]: OptionType<Properties[Key]>;
};
type WrappedType<Variants extends Options> = {
  [Type in keyof Variants]: { readonly type: Type; readonly config: OptionType<Variants[Type]> };
}[keyof Variants];
type TaggedType<Variants extends Readonly<Record<string, Options>>, Tag extends string> = {
  [Type in keyof Variants]: Readonly<Record<Tag, Type>> & OptionValues<Variants[Type]>;
}[keyof Variants];

function shapesOf(options: Options): Record<string, Shape> {
  return Object.fromEntries(Object.entries(options).map(([key, each]) => [key, each.shape]));
}

/** Declares options. The description comes first; leave it empty for the items of a list or map. */
export const option = {
  string: (description = '', rules: { allowEmpty?: boolean } = {}): Option<string> =>
    new Option({ kind: 'string', description, ...rules }),

  choice: <const Choice extends string>(description: string, choices: readonly Choice[]): Option<Choice> =>
    new Option({ kind: 'choice', description, choices }),

  integer: (description = '', bounds: Bounds = {}): Option<number> =>
    new Option({ kind: 'integer', description, ...bounds }),

  bigInteger: (description = '', bounds: Bounds = {}): Option<bigint> =>
    new Option({ kind: 'integer', description, exact: true, ...bounds }),

  number: (description = '', bounds: Bounds = {}): Option<number> =>
    new Option({ kind: 'number', description, ...bounds }),

  boolean: (description = ''): Option<boolean> => new Option({ kind: 'boolean', description }),

  value: (description = ''): Option<Value> => new Option({ kind: 'value', description }),

  list: <Item>(
    description: string,
    item: Option<Item>,
    rules: { nonEmpty?: boolean } = {},
  ): Option<readonly Item[]> => new Option({ kind: 'list', description, item: item.shape, ...rules }),

  map: <Item>(
    description: string,
    item: Option<Item>,
    rules: { nonEmpty?: boolean } = {},
  ): Option<ReadonlyMap<string, Item>> =>
    new Option({ kind: 'map', description, item: item.shape, ...rules }),

  object: <Properties extends Options>(
    description: string,
    properties: Properties,
  ): Option<OptionValues<Properties>> =>
    new Option({ kind: 'object', description, properties: shapesOf(properties) }),

  wrapped: <Variants extends Options>(
    description: string,
    variants: Variants,
  ): Option<WrappedType<Variants>> =>
    new Option({ kind: 'wrapped', description, variants: shapesOf(variants) }),

  tagged: <Variants extends Readonly<Record<string, Options>>, Tag extends string = 'type'>(
    description: string,
    variants: Variants,
    tag: Tag = 'type' as Tag,
  ): Option<TaggedType<Variants, NoInfer<Tag>>> => {
    const objects = Object.entries(variants).map(([type, fields]) => [
      type,
      option.object('', { [tag]: option.choice('', [type]), ...fields }),
    ]);
    return new Option({ kind: 'tagged', description, tag, variants: shapesOf(Object.fromEntries(objects)) });
  },

  either: <Alternatives extends readonly Option<unknown>[]>(
    description: string,
    ...alternatives: Alternatives
  ): Option<OptionType<Alternatives[number]>> =>
    new Option({ kind: 'either', description, alternatives: alternatives.map((each) => each.shape) }),

  component: <Instance>(description: string, of: ComponentKind): Option<Configured<Instance>> =>
    new Option({ kind: 'component', description, of }),
};
