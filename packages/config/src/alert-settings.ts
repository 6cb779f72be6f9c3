import {
  type Configured,
  checkNotification,
  NOTIFICATIONS,
  type Notification,
  type Option,
  type OptionType,
  option,
  quoted,
  readOption,
  type Secrets,
  STATE,
  type StateStore,
} from '@faucet/core';
import {
  childOf,
  isNull,
  isSound,
  itemsOf,
  type Node,
  stringOf,
  toValue,
  without,
} from './document/nodes.ts';
import { SLA } from './schema/config-shape.ts';
import { defaultName } from './tokens/substitution.ts';
import type { Checker } from './validation/checker.ts';
import { Resolver, type Services } from './validation/resolver.ts';

/** The `${row_id}` of the state store in which alerts are remembered. */
const ALERTS_ROW = 'alerts';
/** The keys of a notification that have no default. */
const NEEDED = ['name', 'channel'];

/** What alerts need of a config. It is read apart from the rest, which may have the fault that they tell of. */
export interface AlertSettings {
  readonly path: string;
  readonly pipeline: string;
  /** Those that can be sent to. */
  readonly notifications: readonly Notification[];
  readonly sla?: OptionType<typeof SLA>;
  /** That of the whole pipeline. */
  readonly state?: Configured<StateStore>;
  /** The params that the run was given, without the secret ones. */
  readonly params: readonly string[];
}

function readIfSound<Type>(
  declared: Option<Type>,
  node: Node | undefined,
  { catalog }: Services,
): Type | undefined {
  return node && isSound(node) ? readOption(declared, toValue(node), catalog.components) : undefined;
}

/** A fault in how often a channel is told, or of what, must not keep it from hearing of that fault. */
function withoutFaultyOptions(item: Node): Node {
  if (item.kind !== 'map' || NEEDED.some((key) => childOf(item, key) === undefined)) return item;
  const faulty = [...item.entries].filter(([key, { value }]) => !NEEDED.includes(key) && !isSound(value));
  return without(item, ...faulty.map(([key]) => key));
}

/** Reports the faults of a `notifications` block, and gives the entries whose name and channel have none. */
export async function checkNotifications(
  written: Node,
  checker: Checker,
  services: Services,
): Promise<Notification[]> {
  const list = await checker.check(written, NOTIFICATIONS.shape, {});
  const names = new Set<string>();
  return itemsOf(list).flatMap((item) => {
    const items = [withoutFaultyOptions(item)];
    const [rule] = readIfSound(NOTIFICATIONS, { kind: 'list', at: item.at, items }, services) ?? [];
    const name = stringOf(childOf(item, 'name'));
    if (name !== undefined && names.has(name)) {
      services.faults.add(childOf(item, 'name')!.at, { message: `the name ${quoted(name)} is repeated` });
      return [];
    }
    if (name !== undefined) names.add(name);
    if (rule === undefined) return [];
    const faults = checkNotification(rule);
    checker.queueRules(item, { options: option.value(), check: () => faults });
    return faults.length === 0 ? [rule] : [];
  });
}

/** Undefined if the config asks for no alert and no check of a run. */
export async function alertSettingsOf(
  root: Node,
  checker: Checker,
  services: Services,
  {
    secrets,
    params = new Map(),
  }: { readonly secrets: Secrets; readonly params?: ReadonlyMap<string, string> },
): Promise<AlertSettings | undefined> {
  const given = (...path: string[]): Node | undefined => {
    const node = childOf(root, ...path);
    return isNull(node) ? undefined : node;
  };
  const [name, sla, list, state] = [
    given('name'),
    given('sla'),
    given('notifications'),
    given('pipeline', 'state'),
  ];
  if (list === undefined && sla === undefined) return undefined;
  return {
    path: root.at.file,
    pipeline:
      stringOf(name && new Resolver(services).resolve(name, option.string().shape, {})) ?? defaultName(root),
    notifications: list === undefined ? [] : await checkNotifications(list, checker, services),
    sla: readIfSound(SLA, sla && (await checker.check(sla, SLA.shape, {})), services),
    state: readIfSound(
      STATE,
      list && state && (await checker.check(state, STATE.shape, { row: ALERTS_ROW })),
      services,
    ),
    params: Array.from(params, ([key, value]) => `${key}=${secrets.scrub(value)}`).sort(),
  };
}
