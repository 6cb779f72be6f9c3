import { BlockList, isIP } from 'node:net';
import type { FastifyInstance, FastifyRequest } from 'fastify';
import { type Access, type Need, Refusal, Scope } from './access.ts';
import type { Keyring } from './keyring.ts';

const EVERYTHING: Access = { reads: Scope.ALL, writes: Scope.ALL, isCurrent: () => true };
const NOTHING: Access = { reads: Scope.NONE, writes: Scope.NONE, isCurrent: () => true };
const USUAL_HOST = /^(localhost|127\.0\.0\.1)(:\d+)?$/;

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet('127.0.0.0', 8);
LOOPBACK.addAddress('::1', 'ipv6');

/** Judged with no look-up, since whoever owns a name can point it here. */
export function isLoopback(host: string): boolean {
  const family = isIP(host);
  return family === 0
    ? host.toLowerCase() === 'localhost'
    : LOOPBACK.check(host, family === 4 ? 'ipv4' : 'ipv6');
}

/** Without keys, a web page in a browser on this machine must not reach the server, by its own name or by ours. */
function checkIsLocal({ headers: { host = '', origin } }: FastifyRequest): void {
  const [, bracketed, plain] = /^(?:\[(.+)\]|([^:]+))(?::\d+)?$/.exec(host) ?? [];
  if (!USUAL_HOST.test(host) && !isLoopback(bracketed ?? plain ?? ''))
    throw new Refusal(
      403,
      'a server without --keys answers only to localhost, and the Host header names another',
    );
  if (origin !== undefined && origin !== `http://${host}`)
    throw new Refusal(403, 'a server without --keys takes no request from another Origin');
}

function keyAccess(keys: Keyring, { headers }: FastifyRequest, need: Need | undefined): Access {
  const [, token] = /^Bearer +(\S+)$/i.exec(headers.authorization ?? '') ?? [];
  if (token === undefined) throw new Refusal(401, 'a key is needed, as a bearer token');
  const access = keys.accessOf(token);
  if (access === undefined) {
    // Clients send again after a 503, and drop the event after a 401.
    if (keys.isBroken) throw new Refusal(503, 'the server cannot read its key file');
    throw new Refusal(401, 'the key is wrong, or was revoked');
  }
  if (need === 'write' && access.writes.isEmpty) throw new Refusal(403, 'this key only reads');
  if (need?.startsWith('read') && access.reads.isEmpty) throw new Refusal(403, 'this key only writes');
  if (need === 'read-all' && !access.reads.isAll)
    throw new Refusal(403, 'this needs a key that reads every namespace');
  return access;
}

export interface GuardedRoute {
  readonly method: string;
  readonly url: string;
  readonly access: Need;
}

/** Sets `request.access`, or refuses the request before its body is read. Gives the routes, as they are added. */
export function guardRoutes(app: FastifyInstance, keys: Keyring | undefined): readonly GuardedRoute[] {
  const routes: GuardedRoute[] = [];
  app.addHook('onRoute', ({ method: methods, url, config }) => {
    const access = config?.access;
    if (access === undefined) throw new Error(`the route ${url} does not say what access it needs`);
    for (const method of [methods].flat()) routes.push({ method, url, access });
  });
  app.decorateRequest('access');
  app.addHook('onRequest', (request, _reply, done) => {
    const need = request.routeOptions.config.access;
    if (keys === undefined) checkIsLocal(request);
    if (need === 'public') request.access = NOTHING;
    else request.access = keys === undefined ? EVERYTHING : keyAccess(keys, request, need);
    done();
  });
  return routes;
}
