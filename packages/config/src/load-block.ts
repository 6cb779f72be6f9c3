import { type Notification, type Option, option, readOption } from '@faucet/core';
import { checkNotifications } from './alert-settings.ts';
import { readConfigFile } from './document/config-file.ts';
import { FaultLog } from './document/faults.ts';
import { childOf, mapNode, type Node, toValue } from './document/nodes.ts';
import type { LoadRequest } from './load.ts';
import { nowFormatterFor, parseClock } from './tokens/clock.ts';
import { fetchManagedSecrets } from './tokens/managed-secrets.ts';
import { OutsideValues } from './tokens/outside-values.ts';
import { Params } from './tokens/params.ts';
import { Secrecy } from './tokens/secrecy.ts';
import { Substitution } from './tokens/substitution.ts';
import { Checker } from './validation/checker.ts';
import type { Services } from './validation/resolver.ts';

type BlockRequest = Pick<LoadRequest<unknown>, 'text'> &
  Required<Pick<LoadRequest<unknown>, 'path' | 'env' | 'secrets' | 'catalog' | 'fetchSecret'>>;

/** A document that is no pipeline, with a config's tokens, checks and secrecy. */
async function loadDocument<Result>(
  { path, text, env, catalog, secrets, fetchSecret }: BlockRequest,
  check: (written: Node, checker: Checker, services: Services) => Promise<Result>,
): Promise<Result> {
  const faults = new FaultLog();
  const written = readConfigFile(path, faults, text);
  const outside = new OutsideValues(
    env,
    false,
    await fetchManagedSecrets(written, fetchSecret, env, secrets),
  );
  const secrecy = new Secrecy(secrets);
  const params = new Params({ values: new Map(), allowsPlaceholders: false }, outside, secrecy, faults);
  const formatNow = await nowFormatterFor(written, parseClock());
  const substitution = new Substitution(mapNode(written.at), outside, params, formatNow, faults);
  const services = { catalog, substitution, secrecy, faults };
  const checker = new Checker(services, secrets);
  const result = await check(written, checker, services);
  secrecy.registerMaskedForms();
  await checker.applyRules();
  faults.throwIfAny();
  return result;
}

/** One block of a config by itself, such as a transport. */
export async function loadBlock<Type>(declared: Option<Type>, request: BlockRequest): Promise<Type> {
  const block = await loadDocument(request, (written, checker) =>
    checker.check(written, declared.shape, { hasClock: true }),
  );
  return readOption(declared, toValue(block), request.catalog.components);
}

const SERVER_ALERTS = option.object('', {
  notifications: option.value(),
  sla: option.object('', { max_staleness_secs: option.integer('', { minimum: 1 }) }).optional(),
});

/** The lineage server's file: `notifications`, and a limit for the datasets that have none. */
export function loadNotifications(
  request: BlockRequest,
): Promise<{ notifications: Notification[]; maxAgeSecs?: number }> {
  return loadDocument(request, async (written, checker, services) => {
    const file = await checker.check(written, SERVER_ALERTS.shape, { defersValues: true });
    const [list, limit] = [childOf(file, 'notifications'), childOf(file, 'sla', 'max_staleness_secs')];
    return {
      notifications: list === undefined ? [] : await checkNotifications(list, checker, services),
      maxAgeSecs: limit?.kind === 'scalar' ? Number(limit.text) : undefined,
    };
  });
}
