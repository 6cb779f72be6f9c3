import { type ErrorCode, FaucetError, type FaultKind, type Secrets, waitAskedBy } from '@faucet/core';
import { type Answer, headerOf } from './wire.ts';

const LONGEST_QUOTED_BODY = 300;
/** More than is quoted, so that a secret which the quote's end would cut is still recognised. */
const SCRUBBED_BYTES = 64 * 1024;

const MEANINGS: Readonly<Record<number, { readonly code: ErrorCode; readonly hint: string }>> = {
  401: {
    code: 'PERMISSION_DENIED',
    hint: 'The server wants credentials, or did not accept these. Check "auth".',
  },
  403: { code: 'PERMISSION_DENIED', hint: 'Check what these credentials may do.' },
  404: { code: 'NOT_FOUND', hint: 'Check the path.' },
};

export function isSuccess({ status }: Answer): boolean {
  return status >= 200 && status < 300;
}

/** The start of a body, on one line, for an error's detail. A server may quote the request back. */
export function saidIn({ body }: Pick<Answer, 'body'>, ...secrets: readonly Secrets[]): string | undefined {
  const text = secrets.reduce((rest, each) => each.scrub(rest), body.toString('utf8', 0, SCRUBBED_BYTES));
  const line = text.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line === '' ? undefined : `The server said: ${line.slice(0, LONGEST_QUOTED_BODY)}`;
}

export class StatusError extends FaucetError {
  /** The milliseconds of its Retry-After. */
  readonly waitAsked: number | undefined;

  constructor(what: string, answer: Answer, fallback: ErrorCode, detail: string | undefined, hint?: string) {
    const meaning = MEANINGS[answer.status];
    const kind = faultKindOf(answer);
    super(meaning?.code ?? fallback, `${what}: HTTP ${answer.status}`, {
      hint: hint ?? meaning?.hint,
      detail,
      kind,
      retryable: kind !== undefined,
    });
    this.waitAsked = waitAskedBy(headerOf(answer, 'retry-after'));
  }
}

function faultKindOf(answer: Answer): FaultKind | undefined {
  const { status } = answer;
  // GitHub, for one, limits rates with a 403.
  if (status === 429 || (status === 403 && headerOf(answer, 'retry-after') !== undefined))
    return 'rate_limited';
  if (status === 408) return 'timeout';
  return status >= 500 ? 'http_5xx' : undefined;
}
