import { FaucetError, type Logger } from '@faucet/core';

const SILENCE_SECONDS = 60;
/** Ends an answer that trickles in for ever. */
const WHOLE_SECONDS = 900;
const REPORT_SECONDS = 15;

/** The time that one request may take. A configured `timeout` replaces both default limits. */
export class Deadline {
  readonly #whole: NodeJS.Timeout;
  readonly #silence: NodeJS.Timeout | undefined;
  readonly #report: NodeJS.Timeout;
  /** How long an answer that is streamed may be silent. It has no other limit. */
  readonly silenceMs: number;
  /** Set once the time is up. */
  error: FaucetError | undefined;

  constructor(what: string, timeout: number | undefined, log: Logger | undefined, onEnd: () => void) {
    const after = (seconds: number, problem: string): NodeJS.Timeout =>
      setTimeout(() => {
        this.error ??= new FaucetError('CONNECTION_FAILED', `${what}: ${problem} ${seconds} s`, {
          hint: 'If the server needs longer, set "timeout" to the seconds that a request may take.',
          retryable: true,
          kind: 'timeout',
        });
        onEnd();
      }, seconds * 1000);
    this.silenceMs = Math.ceil((timeout ?? SILENCE_SECONDS) * 1000);
    this.#whole = after(timeout ?? WHOLE_SECONDS, 'no whole answer in');
    this.#silence = timeout === undefined ? after(SILENCE_SECONDS, 'the server sent nothing for') : undefined;
    let waited = 0;
    this.#report = setInterval(() => {
      waited += REPORT_SECONDS;
      log?.warn(`${what}: still waiting for the answer after ${waited} s`);
    }, REPORT_SECONDS * 1000);
  }

  /** Part of the answer has come. */
  heard(): void {
    this.#silence?.refresh();
  }

  clear(): void {
    clearTimeout(this.#whole);
    clearTimeout(this.#silence);
    clearInterval(this.#report);
  }
}
