import { once } from 'node:events';
import { connect, isIP } from 'node:net';
import type { Duplex } from 'node:stream';
import { connect as connectTls } from 'node:tls';
import {
  abortable,
  FaucetError,
  messageOf,
  type Notification,
  type ProbeResult,
  probe,
  type Secrets,
} from '@faucet/core';
import { proxyFor, proxySecrets } from '@faucet/net/proxy/proxy.ts';
import { CONNECT_TIMEOUT_MS, socketThrough } from '@faucet/net/proxy/tunnel.ts';
import { urlOf } from './send.ts';

/** Connects to a channel's server and makes no request, as a receiver may take any for an alert. */
export function probeChannel(
  rule: Notification,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<ProbeResult> {
  const url = urlOf(rule);
  const host = url.hostname.replace(/^\[|\]$/g, '');
  const isSecure = url.protocol === 'https:';
  const sockets: Duplex[] = [];
  async function reach(): Promise<string> {
    for (const secret of proxySecrets()) secrets.add(secret);
    const proxy = proxyFor(url);
    const socket = proxy
      ? await socketThrough(proxy, url, { timeout: CONNECT_TIMEOUT_MS })
      : connect({ host, port: Number(url.port || (isSecure ? 443 : 80)) });
    sockets.push(socket);
    if (!proxy) await once(socket, 'connect');
    if (isSecure) {
      sockets.push(connectTls({ socket, host, servername: isIP(host) ? undefined : host }));
      await once(sockets.at(-1)!, 'secureConnect');
    }
    return `${proxy && !isSecure ? 'the proxy' : url.host} takes connections; nothing was sent, so the rest of the URL is not checked`;
  }
  return probe(rule.name, () =>
    abortable(reach(), signal)
      .catch((thrown: unknown) => {
        throw new FaucetError('CONNECTION_FAILED', `cannot reach ${url.host}: ${messageOf(thrown)}`);
      })
      .finally(() => {
        for (const socket of sockets) socket.on('error', () => {}).destroy();
      }),
  );
}
