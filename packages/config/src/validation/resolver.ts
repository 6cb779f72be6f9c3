import {
  type Definition,
  Option,
  option,
  type QueryOption,
  type Shape,
  suggestsCredential,
  type ValueMap,
} from '@faucet/core';
import type { FaultLog, Problem } from '../document/faults.ts';
import { keysUnder } from '../document/merge.ts';
import {
  below,
  broken,
  childOf,
  type Entry,
  isNull,
  isPlaceholder,
  type ListNode,
  type MapNode,
  mapNode,
  type Node,
  type Part,
  type Scalar,
  setChild,
  shown,
  stringOf,
  textNode,
  toValue,
  without,
} from '../document/nodes.ts';
import { alternativeFor, converted } from '../document/scalars.ts';
import { fittedToPlace } from '../params/in-paths.ts';
import { fittedToSql } from '../params/in-sql.ts';
import { type Catalog, findDefinition } from '../schema/catalog.ts';
import { typeOption } from '../schema/config-shape.ts';
import { joined } from '../tokens/parts.ts';
import type { Secrecy } from '../tokens/secrecy.ts';
import type { Substitution, TokenScope } from '../tokens/substitution.ts';
import { PROVIDER_SCOPE, providerNamed, withoutOverridden } from './providers.ts';

export interface ResolveScope extends TokenScope {
  /** Free values stay as written, to be resolved for each row. */
  readonly defersValues?: boolean;
  /** A default that holds tokens is resolved as if it had been written. */
  readonly resolvesDefaults?: boolean;
}

export interface Services {
  readonly catalog: Catalog;
  readonly substitution: Substitution;
  readonly secrecy: Secrecy;
  readonly faults: FaultLog;
  /** The top-level `auth` block, as written. */
  readonly providers?: Node;
}

type ShapeOf<Kind> = Extract<Shape, { kind: Kind }>;

const FREE = option.value().shape;
const TEXT = option.string().shape;

function takesCollection(shape: Shape): boolean {
  if (shape.kind === 'either') return shape.alternatives.some(takesCollection);
  return ['list', 'map', 'object', 'wrapped', 'tagged', 'component'].includes(shape.kind);
}

/** Where keys decide what is secret, they do so at any depth. */
function freeItem(shape: Shape, collection: Node): Shape {
  return shape.secretByName ? { ...shape, secret: collection.kind === 'map' } : FREE;
}

function itemUnder(key: Scalar, item: Shape): Shape {
  return item.secretByName && !suggestsCredential(key.text) ? { ...item, secret: false } : item;
}

/** The scope of keys and types, which are no secret and take no record's value. */
function withoutRecords(scope: ResolveScope): ResolveScope {
  return Object.assign({ defersValues: false }, scope, {
    secret: false,
    parent: undefined,
    partition: undefined,
  });
}

/** Copies a tree with its tokens substituted, and each node fitted to and labelled with its shape. */
export class Resolver {
  /** The `{type, config}` of each component that was met, innermost first. */
  readonly components: {
    readonly definition: Definition;
    readonly wrapper: MapNode;
    readonly isRelation: boolean;
  }[] = [];

  constructor(private readonly services: Services) {}

  resolve(node: Node, shape: Shape, outer: ResolveScope, owner?: Definition): Node {
    if (node.kind === 'broken' || (shape.kind === 'value' && outer.defersValues)) return node;
    const scope = shape.secret ? { ...outer, secret: true } : outer;
    if (node.kind === 'scalar') return this.#scalar(node, shape, scope);
    if (shape.kind === 'either') {
      const alternative = alternativeFor(node, shape.alternatives);
      return alternative === undefined ? { ...node, shape } : this.resolve(node, alternative, scope, owner);
    }
    const item =
      shape.kind === 'value' ? freeItem(shape, node) : shape.kind === node.kind ? shape.item : undefined;
    if (node.kind === 'list')
      return item === undefined ? { ...node, shape } : this.#list(node, shape, item, scope);
    if (item !== undefined)
      return this.#map(node, shape, scope, ({ key, value }) =>
        this.resolve(value, itemUnder(key, item), scope),
      );
    if (shape.kind === 'object') return this.#object(node, shape, scope, owner);
    if (shape.kind === 'tagged') return this.#tagged(node, shape, scope);
    if (shape.kind === 'wrapped' && shape.takesRef) return this.#wrapperOrRef(node, shape, scope);
    return shape.kind === 'wrapped' || shape.kind === 'component'
      ? this.#wrapper(node, shape, scope)
      : { ...node, shape };
  }

  #scalar(node: Scalar, shape: Shape, scope: ResolveScope): Node {
    const { substitution, secrecy } = this.services;
    const substituted = substitution.apply(node, scope);
    if (substituted.kind === 'broken') return substituted;
    const collection = takesCollection(shape) ? substitution.collectionBehind(substituted) : undefined;
    if (collection !== undefined) {
      substitution.budget.spendOn(collection);
      return this.resolve(collection, shape, scope);
    }
    const meant = (shape.kind === 'either' && alternativeFor(substituted, shape.alternatives)) || shape;
    const value = converted(substituted, meant) ?? substituted.value;
    const { kind, at, text, written, pliable, parts } = substituted;
    // Spelt out, since V8 gives each copy by `...` that gains a key a hidden class of its own, and every flow keeps its scalars.
    const secret = scope.secret || meant.secret;
    const fitted: Scalar = { kind, at, value, text, written, pliable, parts, shape: meant, secret };
    secrecy.note(fitted);
    return this.#withParts(fitted, fittedToPlace(fitted));
  }

  /** The scalar with its params' values as their place spells them. */
  #withParts(node: Scalar, parts: readonly Part[] | Problem): Node {
    if ('message' in parts) {
      this.services.faults.add(node.at, parts);
      return broken(node.at);
    }
    if (parts === node.parts) return node;
    const text = joined(parts);
    const copy = { ...node, parts, text, value: node.value === node.text ? text : node.value };
    this.services.secrecy.note(copy);
    return copy;
  }

  #fitParamsToQuery(config: Node, query: QueryOption): void {
    const code = childOf(config, query.textKey);
    if (config.kind !== 'map' || code?.kind !== 'scalar' || code.parts === undefined) return;
    setChild(config, query.textKey, this.#withParts(code, fittedToSql(code.parts, query.lexer)));
  }

  #list(node: ListNode, shape: Shape, item: Shape, scope: ResolveScope): Node {
    // In `null_values: [NULL]`, the word is meant.
    const asWord = (each: Node): Node =>
      item.kind === 'string' && each.kind === 'scalar' && each.text !== ''
        ? { ...each, value: each.text }
        : each;
    return {
      ...node,
      shape,
      items: node.items.map((each) => this.resolve(isNull(each) ? asWord(each) : each, item, scope)),
    };
  }

  /** An entry for which `resolveValue` gives nothing is left out. */
  #map(
    node: MapNode,
    shape: Shape,
    scope: ResolveScope,
    resolveValue: (entry: Entry) => Node | undefined,
  ): MapNode | Node {
    const entries = new Map<string, Entry>();
    const ofKeys = withoutRecords(scope);
    let hasBrokenKey = false;
    for (const entry of node.entries.values()) {
      const key = this.#scalar(entry.key, TEXT, ofKeys);
      const value = key.kind === 'scalar' ? resolveValue({ key, value: entry.value }) : undefined;
      hasBrokenKey ||= key.kind !== 'scalar';
      if (key.kind !== 'scalar' || value === undefined) continue;
      if (entries.has(key.text))
        this.services.faults.add(key.at, { message: `the key ${shown(key)} is repeated` });
      entries.set(key.text, { key, value });
    }
    return hasBrokenKey ? broken(node.at) : Object.assign({}, node, { shape, entries });
  }

  #object(node: MapNode, shape: ShapeOf<'object'>, scope: ResolveScope, owner?: Definition): Node {
    const respelt = withKeysRespelt(node, shape);
    const written = scope.resolvesDefaults ? withTokenDefaults(respelt, shape) : respelt;
    const config = owner?.reservedTokens && this.#preview(node, scope);
    return this.#map(written, shape, scope, ({ key, value }) => {
      if (!Object.hasOwn(shape.properties, key.text)) return value;
      const property = shape.properties[key.text]!;
      // In `on_error: null`, the choice of that name is meant.
      const takesNull = property.kind === 'choice' && property.choices.includes('null');
      if (takesNull && value.kind === 'scalar' && value.value === null && value.text !== '')
        return this.resolve({ ...value, value: 'null', text: 'null' }, property, scope);
      if (isNull(value) && property.kind !== 'value') return undefined;
      const reserved = config && owner.reservedTokens?.(config, key.text);
      return this.resolve(
        value,
        property,
        reserved ? Object.assign({}, scope, { reserves: (body: string) => reserved.includes(body) }) : scope,
      );
    });
  }

  /** A config with only the tokens substituted that no option could reserve. */
  #preview(node: MapNode, scope: ResolveScope): ValueMap {
    const cautious = Object.assign({}, scope, { reserves: (body: string): boolean => !/[.:]/.test(body) });
    return toValue(node, (scalar) => {
      const substituted = this.services.substitution.apply(scalar, cautious);
      return substituted.kind === 'scalar' ? substituted.value : scalar.value;
    }) as ValueMap;
  }

  /** The `type` of a resolved map: empty if it has none, and undefined after a fault. */
  #typeOf(map: MapNode, tag = 'type'): string | undefined {
    const node = childOf(map, tag);
    if (node === undefined || !isPlaceholder(node)) return stringOf(node) ?? '';
    this.services.faults.add(node.at, {
      message: `a ${tag} cannot be a placeholder, as it decides what the options are`,
      hint: 'Set the variable, or give it a fallback: ${env:NAME:-value}.',
    });
    return undefined;
  }

  #tagged(node: MapNode, shape: ShapeOf<'tagged'>, scope: ResolveScope): Node {
    const types = option.choice('', Object.keys(shape.variants)).unsupported(...(shape.unsupported ?? []));
    const outline = option.object('', { [shape.tag]: types }).shape;
    const tagged = this.resolve(node, outline, scope);
    if (tagged.kind !== 'map') return tagged;
    const type = this.#typeOf(tagged, shape.tag);
    if (type === undefined) return broken(node.at);
    if (!Object.hasOwn(shape.variants, type)) return tagged;
    const variant = shape.variants[type] as ShapeOf<'object'>;
    const leftOver = keysUnder(node, shape.tag).filter((key) => !Object.hasOwn(variant.properties, key));
    return this.resolve(without(node, ...leftOver), { unsupported: shape.unsupported, ...variant }, scope);
  }

  #wrapperOrRef(written: MapNode, shape: ShapeOf<'wrapped'>, scope: ResolveScope): Node {
    const node = withoutOverridden(written);
    const ref = childOf(node, 'ref');
    if (ref === undefined) return this.#wrapper(node, shape, scope);
    const name = this.resolve(ref, TEXT, { ...scope, parent: undefined });
    const provider = providerNamed(name, node, this.services);
    return this.resolve(provider, { ...shape, takesRef: false }, PROVIDER_SCOPE);
  }

  #wrapper(given: MapNode, shape: ShapeOf<'wrapped' | 'component'>, scope: ResolveScope): Node {
    const { catalog } = this.services;
    const relation = shape.kind === 'component' ? shape.relation : undefined;
    const node = relation ? withOptionsInConfig(given) : given;
    const wrapper = this.resolve(node, outlineOf(shape, catalog), {
      ...withoutRecords(scope),
      defersValues: true,
    });
    if (wrapper.kind !== 'map') return wrapper;
    const type = this.#typeOf(wrapper);
    if (type === undefined) return broken(node.at);
    const definition = shape.kind === 'component' ? findDefinition(catalog, shape.of, type) : undefined;
    const variant =
      shape.kind === 'wrapped' && Object.hasOwn(shape.variants, type)
        ? shape.variants[type]
        : relation && type === 'values'
          ? relation.values
          : definition?.options.shape;
    if (variant === undefined) return wrapper;
    const written = childOf(wrapper, 'config');
    const config = written === undefined || isNull(written) ? mapNode(below(node.at, 'config')) : written;
    setChild(wrapper, 'config', this.resolve(config, variant, scope, definition));
    if (definition?.query !== undefined)
      this.#fitParamsToQuery(childOf(wrapper, 'config')!, definition.query);
    if (definition !== undefined)
      this.components.push({ definition, wrapper, isRelation: relation !== undefined });
    return wrapper;
  }
}

/** By the kind of component, or else by the shape. Every flow and every child asks for the same few. */
const outlines = new WeakMap<Catalog, Map<unknown, Shape>>();

/** The shape of a `{type, config}` whose type is not yet known. */
function outlineOf(shape: ShapeOf<'wrapped' | 'component'>, catalog: Catalog): Shape {
  const relation = shape.kind === 'component' ? shape.relation : undefined;
  const key = shape.kind === 'component' ? (relation ?? shape.of) : shape;
  const known = outlines.get(catalog) ?? outlines.set(catalog, new Map()).get(catalog)!;
  if (known.has(key)) return known.get(key)!;
  const types =
    shape.kind === 'component'
      ? typeOption(catalog, shape.of, relation ? ['values'] : [])
      : option.choice('', Object.keys(shape.variants)).unsupported(...(shape.unsupported ?? []));
  const keys = { type: types, config: option.value() };
  const outline = option.object(
    '',
    relation ? { ...keys, dataset: new Option(relation.dataset) } : keys,
  ).shape;
  known.set(key, outline);
  return outline;
}

/** faucet-stream writes the options of a relation's source beside its type. */
function withOptionsInConfig(node: MapNode): MapNode {
  const config = without(node, 'type', 'dataset');
  if (node.entries.has('config') || config.entries.size === 0) return node;
  const wrapper = without(node, ...config.entries.keys());
  setChild(wrapper, 'config', config);
  return wrapper;
}

/** The entries keep their old names in the map, so a key that is given both ways is found to be repeated. */
function withKeysRespelt(node: MapNode, { aliases }: ShapeOf<'object'>): MapNode {
  if (aliases === undefined) return node;
  const entries = Array.from(node.entries, ([name, entry]): [string, Entry] => [
    name,
    Object.hasOwn(aliases, name) ? { ...entry, key: textNode(aliases[name]!, entry.key.at) } : entry,
  ]);
  return { ...node, entries: new Map(entries) };
}

function withTokenDefaults(node: MapNode, shape: ShapeOf<'object'>): MapNode {
  const completed = { ...node, entries: new Map(node.entries) };
  for (const [key, { default: preset }] of Object.entries(shape.properties)) {
    const written = childOf(node, key);
    if (typeof preset !== 'string' || !preset.includes('${') || (written !== undefined && !isNull(written)))
      continue;
    setChild(completed, key, textNode(preset, below(node.at, key)));
  }
  return completed;
}
