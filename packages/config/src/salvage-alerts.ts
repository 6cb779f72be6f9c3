import { FaucetError } from '@faucet/core';
import { alertSettingsOf } from './alert-settings.ts';
import { readConfigFile } from './document/config-file.ts';
import { loadEnvironment } from './document/environment.ts';
import { FaultLog } from './document/faults.ts';
import { childOf, type Node } from './document/nodes.ts';
import { applyProfile } from './document/profiles.ts';
import type { LoadRequest } from './load.ts';
import { startReading } from './reading.ts';

function withProfileIfSound(root: Node, profile: string | undefined, faults: FaultLog): Node {
  try {
    return applyProfile(root, profile, faults);
  } catch {
    return root;
  }
}

/** Tells `onAlertSettings` whom to alert of a config that cannot be read as a whole, as far as its sound parts say. */
export async function salvageAlerts(path: string, request: LoadRequest<unknown>): Promise<void> {
  // The load has its fault already, so these are never shown.
  const faults = new FaultLog();
  try {
    const root = withProfileIfSound(
      readConfigFile(path, faults, request.text, true),
      request.profile,
      faults,
    );
    if (childOf(root, 'notifications') === undefined) return;
    const env = await loadEnvironment(request.env, request.envFile).catch(() => request.env);
    const { services, checker } = await startReading(root, env, faults, request);
    const alerts = await alertSettingsOf(root, checker, services, request);
    services.secrecy.registerMaskedForms();
    if (alerts !== undefined) request.onAlertSettings?.(alerts, env);
  } catch (thrown) {
    if (!(thrown instanceof FaucetError)) throw thrown;
  }
}
