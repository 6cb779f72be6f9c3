import { RunAlerts } from '../alerts/run-alerts.ts';
import { type RunFlags, runLoaded } from '../run-loaded.ts';
import { load, type Session, secretFetcher } from '../session.ts';

export function run(session: Session, path: string | undefined, flags: RunFlags): Promise<number> {
  const failedLoad = (): Promise<typeof import('../failed-load.ts')> => import('../failed-load.ts');
  const alerts = new RunAlerts(session, flags, async () =>
    (await failedLoad()).salvage(session, path, flags),
  );
  const { onAlertSettings } = alerts;
  return runLoaded(
    session,
    flags,
    (signal) => load(path, flags, session, { onAlertSettings, fetchSecret: secretFetcher(session, signal) }),
    async (thrown) => (await failedLoad()).reportFailedLoad(session, path, flags, thrown),
    alerts,
  );
}
