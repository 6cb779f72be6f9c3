import { createHmac } from 'node:crypto';
import {
  type ComponentContext,
  FAULT_CLASSES,
  messageOf,
  type Notification,
  quoted,
  type Resilience,
} from '@faucet/core';
import { type Call, HttpClient } from '@faucet/net';
import type { Alert } from './alert.ts';
import { scrubbed } from './message.ts';
import { slackBody } from './slack.ts';
import { within } from './time-limit.ts';
import { webhookBody } from './webhook.ts';

/** For all that one channel is sent at a time, retries included. */
const SEND_SECONDS = 10;

const RETRY: Resilience = {
  retry: { max_attempts: 3, backoff: 'exponential', base_ms: 250, max_ms: 1000, jitter: true },
  retry_on: FAULT_CLASSES,
};

export function urlOf({ channel }: Notification): URL {
  return new URL(channel.type === 'slack' ? channel.config.webhook_url : channel.config.url);
}

function requestFor({ channel: { type, config } }: Notification, alert: Alert): Omit<Call, 'url' | 'what'> {
  const content = JSON.stringify(type === 'slack' ? slackBody(alert, config) : webhookBody(alert));
  const body = { type: 'application/json', content };
  if (type === 'slack') return { method: 'POST', body };
  const { method, hmac_secret, signature_header } = config;
  if (hmac_secret === undefined) return { method, body };
  const signature = createHmac('sha256', hmac_secret).update(content).digest('hex');
  return { method, body, headers: new Map([[signature_header.toLowerCase(), signature]]) };
}

/** Sends alerts in order, and gives those that arrived. It never throws: each of the others is a warning. */
export async function sendAlerts(
  rule: Notification,
  alerts: readonly Alert[],
  { secrets, log }: ComponentContext,
): Promise<Set<Alert>> {
  const delivered = new Set<Alert>();
  const faults = new Map<Alert, unknown>();
  const url = urlOf(rule);
  const headers = rule.channel.type === 'webhook' ? rule.channel.config.headers : undefined;
  const late = await within(SEND_SECONDS, async (signal) => {
    const setup = { login: { url, headers }, timeout: SEND_SECONDS, retry: RETRY };
    const client = new HttpClient({ ...setup, failure: 'WRITE_FAILED' }, { secrets });
    for (const alert of alerts) {
      // The path of a webhook is its password, so faults name only its host.
      const call = {
        ...requestFor(rule, scrubbed(alert, secrets)),
        url,
        what: url.host,
        wantsStatusOnly: true,
      };
      await client.send(call, signal).then(
        () => delivered.add(alert),
        (thrown: unknown) => faults.set(alert, thrown),
      );
    }
    await client.close();
  }).catch((thrown: unknown) => thrown);
  for (const alert of alerts) {
    const subject = `the ${alert.recovered ? 'recovery' : alert.event} alert`;
    if (delivered.has(alert)) log.info(`sent ${subject} to ${quoted(rule.name)}`);
    else log.warn(`${subject} did not reach ${quoted(rule.name)}: ${messageOf(faults.get(alert) ?? late)}`);
  }
  return delivered;
}
