import type { Environment } from './document/environment.ts';
import type { FaultLog } from './document/faults.ts';
import { childOf, isNull, mapNode, type Node } from './document/nodes.ts';
import type { LoadRequest } from './load.ts';
import { nowFormatterFor } from './tokens/clock.ts';
import { fetchManagedSecrets } from './tokens/managed-secrets.ts';
import { OutsideValues } from './tokens/outside-values.ts';
import { PARAMS, Params } from './tokens/params.ts';
import { Secrecy } from './tokens/secrecy.ts';
import { Substitution } from './tokens/substitution.ts';
import { Checker } from './validation/checker.ts';
import type { Services } from './validation/resolver.ts';

/** What replaces the tokens of a config, and checks its blocks. */
export interface Reading {
  readonly outside: OutsideValues;
  readonly services: Services;
  readonly checker: Checker;
}

/** Fetches the config's managed secrets, and declares its params. */
export async function startReading(
  root: Node,
  env: Environment,
  faults: FaultLog,
  request: LoadRequest<unknown>,
): Promise<Reading> {
  const { catalog, secrets } = request;
  const managed = request.fetchSecret && (await fetchManagedSecrets(root, request.fetchSecret, env, secrets));
  const outside = new OutsideValues(env, request.placeholders ?? false, managed);
  const secrecy = new Secrecy(secrets);
  const given = {
    values: request.params ?? new Map(),
    allowsPlaceholders: request.paramPlaceholders ?? false,
  };
  const params = new Params(given, outside, secrecy, faults);
  const formatNow = await nowFormatterFor(root, request.clock);
  const substitution = new Substitution(root, outside, params, formatNow, faults);
  const services = { catalog, substitution, secrecy, faults, providers: childOf(root, 'auth') };
  const checker = new Checker(services, secrets);
  const declared = childOf(root, 'params');
  params.declare(
    declared === undefined || isNull(declared)
      ? mapNode(root.at)
      : await checker.check(declared, PARAMS.shape, { hasClock: true }),
  );
  return { outside, services, checker };
}
