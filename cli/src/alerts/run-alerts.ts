import type { AlertSettings, Environment } from '@faucet/config';
import { asFaucetError } from '@faucet/core';
import type { ExecuteFlags, RunWatcher } from '../execute.ts';
import type { Alerts } from '../run-loaded.ts';
import type { LoadFlags, Pipeline, Session } from '../session.ts';
import type { Alerter } from './alerter.ts';

export type AlertFlags = Pick<LoadFlags, 'profile' | 'statePath'> &
  Pick<ExecuteFlags, 'dryRun' | 'limit' | 'shard'> & { readonly follow?: boolean };

/** The alerts of one run, from before its config is loaded. It loads no more code unless the config has some, and never throws. */
export class RunAlerts implements Alerts {
  #found: { settings: AlertSettings; env: Environment } | undefined;
  #alerter: Alerter | undefined;

  /** `salvage` gives what can be read of a config that did not load. */
  constructor(
    private readonly session: Session,
    private readonly flags: AlertFlags,
    private readonly salvage: () => Promise<Pipeline | undefined>,
  ) {}

  readonly onAlertSettings = (settings: AlertSettings, env: Environment): void => {
    const isTrial = this.flags.dryRun || this.flags.limit !== undefined;
    const hasWork = settings.notifications.length > 0 || settings.sla?.min_rows_per_run !== undefined;
    if (hasWork && !isTrial) this.#found = { settings, env };
  };

  async watch(pipeline: Pipeline): Promise<RunWatcher | undefined> {
    this.#alerter = await this.#start(async () => pipeline).catch(this.#warn);
    return this.#alerter;
  }

  /** `thrown` is what kept every row from starting. A person who pressed Ctrl-C needs no alert. */
  async finish(signal: AbortSignal, thrown?: unknown): Promise<void> {
    try {
      const alerter = this.#alerter ?? (await this.#start(this.salvage));
      await alerter?.finish(signal.reason?.cause === 'SIGINT', thrown);
    } catch (fault) {
      this.#warn(fault);
    }
  }

  async #start(pipeline: () => Promise<Pipeline | undefined>): Promise<Alerter | undefined> {
    if (this.#found === undefined) return undefined;
    const { Alerter } = await import('./alerter.ts');
    return new Alerter({ ...this.#found, flags: this.flags, pipeline }, this.session);
  }

  readonly #warn = (thrown: unknown): undefined => {
    const { message, detail } = asFaucetError(thrown);
    this.session.log.warn(`alerting failed: ${message}`, { detail });
  };
}
