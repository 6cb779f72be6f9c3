import type { OptionFault } from './basics/errors.ts';
import { type OptionType, option } from './components/options.ts';
import { headerNameFaults, headersFaults, httpUrlFaults } from './http.ts';

const SEVERITIES = ['info', 'warning', 'error', 'critical'] as const;

export const SEVERITY_BY_EVENT = {
  run_failure: 'error',
  run_success: 'info',
  sla_breach: 'warning',
  dlq_threshold: 'warning',
} as const;

export type AlertEvent = keyof typeof SEVERITY_BY_EVENT;

const EVENTS = Object.keys(SEVERITY_BY_EVENT) as AlertEvent[];

const CHANNEL = option
  .wrapped('Where its alerts go.', {
    slack: option.object("Posts to one of Slack's incoming webhooks.", {
      webhook_url: option.string('Its URL.').secret().example('${env:SLACK_WEBHOOK_URL}'),
      channel: option.string('Another channel, if the webhook allows that.').optional(),
      username: option.string('Another name for the sender, if the webhook allows that.').optional(),
    }),
    webhook: option
      .object('Sends JSON.', {
        url: option
          .string('The address. `user:password@` is basic auth.')
          .secret()
          .example('${env:ALERT_URL}'),
        method: option.choice('The HTTP method.', ['POST', 'PUT', 'PATCH']).default('POST'),
        headers: option.map('Extra request headers, by name.', option.string().secretByName()).optional(),
        hmac_secret: option.string('Signs each body with HMAC-SHA256.').secret().optional(),
        signature_header: option.string('The header for the signature.').default('X-Faucet-Signature'),
      })
      .unsupported('extra_fields'),
  })
  .unsupported('pagerduty');

export const NOTIFICATIONS = option.list(
  'Who is told of what. An alert never fails a run.',
  option.object('', {
    name: option.string('A unique name, under which faucet remembers what it has sent.').example('on-call'),
    on: option
      .list(
        'The events to send; with none, all. A failure or a breach that was sent is followed by its recovery.',
        option.choice('', EVENTS).unsupported('circuit_open', 'contract_abort', 'scheduler_stuck'),
      )
      .default([]),
    min_severity: option.choice('Events below it are left out.', SEVERITIES).default('info'),
    dedupe_window_secs: option
      .integer('How long the same alert is not sent again, also by later runs.', { minimum: 0 })
      .default(0),
    dlq_threshold: option
      .integer('The fewest dead letters of a matrix row that make a `dlq_threshold` event.', { minimum: 1 })
      .default(1),
    channel: CHANNEL,
  }),
);

export type Notification = OptionType<typeof NOTIFICATIONS>[number];

export function takesEvent({ on, min_severity }: Notification, event: AlertEvent): boolean {
  const isSevereEnough = SEVERITIES.indexOf(SEVERITY_BY_EVENT[event]) >= SEVERITIES.indexOf(min_severity);
  return isSevereEnough && (on.length === 0 || on.includes(event));
}

export function checkNotification(rule: Notification): OptionFault[] {
  const { type, config } = rule.channel;
  const at = (key: string): string[] => ['channel', 'config', key];
  const faults =
    type === 'slack'
      ? httpUrlFaults(config.webhook_url, at('webhook_url'))
      : [
          ...httpUrlFaults(config.url, at('url')),
          ...headersFaults(config.headers ?? new Map(), at('headers')),
          ...headerNameFaults(config.signature_header, at('signature_header')),
        ];
  if (!EVENTS.some((event) => takesEvent(rule, event)))
    faults.push({
      path: ['min_severity'],
      message: 'leaves no event to send',
      hint: 'A failure is an error, a breach or dead letters a warning, and a success info.',
    });
  return faults;
}
