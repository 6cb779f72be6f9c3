import type { Environment } from '@faucet/config';
import { counted, FaucetError, type Logger } from '@faucet/core';
import { isLineageDisabled, Sender, type Transport } from '@faucet/lineage';
import { EXIT } from '../../../exit-codes.ts';

/** Sends events one after another, and reports each that fails. */
export class Delivery {
  readonly #senders = new Map<string, Sender>();
  #sent = 0;
  #failed = 0;

  constructor(private readonly log: Logger) {}

  /** `place` is what a failure calls the event. */
  async send(line: string, place: string, transports: readonly Transport[]): Promise<void> {
    for (const each of transports)
      if (!this.#senders.has(each.identity)) this.#senders.set(each.identity, new Sender(each));
    const senders = new Set(transports.map(({ identity }) => this.#senders.get(identity)!));
    const problems = (await Promise.all(Array.from(senders, (sender) => sender.send(line)))).filter(Boolean);
    if (problems.length === 0) this.#sent++;
    else this.fail(place, problems.join('; '));
  }

  fail(place: string, problem: string): void {
    this.#failed++;
    this.log.error(`${place}: ${problem}`, { code: 'LINEAGE_UNDELIVERED' });
  }

  /** Gives the exit code. */
  async finish(): Promise<number> {
    await Promise.allSettled(Array.from(this.#senders.values(), ({ transport }) => transport.close?.()));
    this.log.info(
      `Sent ${counted(this.#sent, 'event')}${this.#failed === 0 ? '' : `; ${this.#failed} failed`}.`,
    );
    return this.#failed === 0 ? EXIT.ok : EXIT.failed;
  }
}

export function checkEnabled(env: Environment): void {
  if (!isLineageDisabled(env)) return;
  throw new FaucetError('CONFIG_INVALID', 'no event is sent while OPENLINEAGE_DISABLED is true', {
    hint: 'Unset it.',
  });
}

export function noTransport(path: string, otherwise = ''): FaucetError {
  return new FaucetError('CONFIG_INVALID', `${path} does not say where events go`, {
    hint: `Give it a lineage block, or set OPENLINEAGE_URL. ${otherwise}`.trim(),
  });
}
