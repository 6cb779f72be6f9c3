// For the libraries that send with Node's own http and https: those of AWS and Google.
import { type AgentOptions, type ClientRequest, type ClientRequestArgs, Agent as HttpAgent } from 'node:http';
import { Agent as HttpsAgent } from 'node:https';
import { connect, isIPv6, type NetConnectOpts } from 'node:net';
import type { Duplex } from 'node:stream';
import { type ConnectionOptions, connect as connectTls } from 'node:tls';
import { messageOf } from '@faucet/core';
import { proxyFor, proxySettings } from './proxy.ts';
import { CONNECT_TIMEOUT_MS, socketThrough } from './tunnel.ts';

declare module 'node:http' {
  interface Agent {
    addRequest(request: ClientRequest, options: ClientRequestArgs): void;
  }
}

export interface NodeAgents {
  readonly httpAgent: HttpAgent;
  readonly httpsAgent: HttpsAgent;
}

type Done = (error: Error | null, socket: Duplex) => void;

/** Undefined if no proxy is set. A fault of the proxy is an error whose cause is a FaucetError. */
export function proxyAgents(options: AgentOptions): NodeAgents | undefined {
  return proxySettings().length > 0
    ? { httpAgent: new ForwardingAgent(options), httpsAgent: new TunnellingAgent(options) }
    : undefined;
}

class ForwardingAgent extends HttpAgent {
  override addRequest(request: ClientRequest, options: ClientRequestArgs): void {
    const target = targetOf('http:', options);
    const proxy = proxyFor(target);
    if (proxy !== undefined) {
      request.path = target.origin + request.path;
      for (const [name, value] of Object.entries(proxy.headers)) request.setHeader(name, value);
    }
    super.addRequest(request, options);
  }

  override createConnection(options: ClientRequestArgs, done: Done): undefined {
    hand(
      proxySocket(targetOf('http:', options)).then((socket) => socket ?? connect(options as NetConnectOpts)),
      done,
    );
  }
}

class TunnellingAgent extends HttpsAgent {
  override createConnection(options: ClientRequestArgs, done: Done): undefined {
    const secure = (socket: Duplex | undefined): Duplex =>
      connectTls({ ...(options as ConnectionOptions), socket });
    hand(proxySocket(targetOf('https:', options)).then(secure), done);
  }
}

function targetOf(protocol: string, { host, port }: ClientRequestArgs): URL {
  return new URL(`${protocol}//${isIPv6(host!) ? `[${host}]` : host}:${port}`);
}

async function proxySocket(target: URL): Promise<Duplex | undefined> {
  const proxy = proxyFor(target);
  return proxy && socketThrough(proxy, target, { timeout: CONNECT_TIMEOUT_MS });
}

/** The libraries would show a FaucetError's code as a system's, in place of its message. */
function hand(opening: Promise<Duplex>, done: Done): void {
  opening.then(
    (socket) => done(null, socket),
    (cause: unknown) => done(new Error(messageOf(cause), { cause }), undefined as never),
  );
}
