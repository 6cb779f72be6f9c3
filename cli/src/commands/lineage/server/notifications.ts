import type { AlertSettings } from '@faucet/collector/alerts/overdue.ts';
import { loadNotifications } from '@faucet/config';
import { FaucetError, quoted, takesEvent } from '@faucet/core';
import { catalog } from '../../../catalog.ts';
import { type Session, secretFetcher } from '../../../session.ts';

/** The file of `--notifications`. Pipelines may share it, so it may have entries for events that only a run has. */
export async function alertsOf(path: string, session: Session): Promise<AlertSettings> {
  const { log, secrets } = session;
  const file = await loadNotifications({
    path,
    env: process.env,
    secrets,
    catalog,
    fetchSecret: secretFetcher(session),
  });
  const notifications = file.notifications.filter((rule) => takesEvent(rule, 'sla_breach'));
  if (notifications.length === 0)
    throw new FaucetError(
      'CONFIG_INVALID',
      `no notification in ${path} takes sla_breach, the server's only event`,
      {
        hint: 'Add it to "on".',
      },
    );
  for (const { name } of file.notifications.filter((rule) => !notifications.includes(rule)))
    log.warn(`${quoted(name)} does not take sla_breach, so the server sends it nothing`);
  return { notifications, maxAgeSecs: file.maxAgeSecs, secrets };
}
