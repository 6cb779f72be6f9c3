import {
  type ErrorCode,
  type ErrorMeaning,
  FaucetError,
  type FaultKind,
  messageOf,
  systemCodeOf,
} from '@faucet/core';
import type { ErrorProto } from './rest-types.ts';

const RATE_LIMIT: ErrorMeaning = {
  code: 'LIMIT_EXCEEDED',
  retryable: true,
  kind: 'rate_limited',
  hint: 'Run it less often, or raise max_retries.',
};
const SERVER_FAULT: ErrorMeaning = {
  code: 'CONNECTION_FAILED',
  retryable: true,
  kind: 'http_5xx',
  problem: 'BigQuery had a fault',
};
const TIMED_OUT: ErrorMeaning = { ...SERVER_FAULT, kind: 'timeout', problem: 'the request timed out' };
const CONFLICT: ErrorMeaning = {
  code: 'WRITE_FAILED',
  retryable: true,
  problem: 'another job changed the same table',
  hint: 'Run fewer loads at once, or raise max_retries.',
};
const DENIED: ErrorMeaning = {
  code: 'PERMISSION_DENIED',
  hint: 'The account needs BigQuery Job User on the project, and Data Viewer or Data Editor on the dataset.',
};
const MISSING: ErrorMeaning = { code: 'NOT_FOUND', hint: 'Check the name, its case and its location.' };

/** By BigQuery's reason, or else by the HTTP status. */
const MEANINGS = new Map<string | number | undefined, ErrorMeaning>([
  ['rateLimitExceeded', RATE_LIMIT],
  ['jobRateLimitExceeded', RATE_LIMIT],
  ['userRateLimitExceeded', RATE_LIMIT],
  ['backendError', SERVER_FAULT],
  ['internalError', SERVER_FAULT],
  ['jobBackendError', SERVER_FAULT],
  ['jobInternalError', SERVER_FAULT],
  ['quotaExceeded', { code: 'LIMIT_EXCEEDED', hint: 'A quota takes ten minutes or more to refill.' }],
  ['responseTooLarge', { code: 'LIMIT_EXCEEDED', hint: 'Select fewer rows or columns in one run.' }],
  ['accessDenied', DENIED],
  ['notFound', MISSING],
  ['invalidQuery', { code: 'QUERY_FAILED', problem: 'the query was refused' }],
  [401, { code: 'PERMISSION_DENIED', problem: 'the credentials were refused', hint: 'Check auth.' }],
  [403, DENIED],
  [404, MISSING],
  [408, TIMED_OUT],
  [429, RATE_LIMIT],
]);

/** Faults that have no reason of their own, and are known by their message. */
const BY_MESSAGE: readonly (readonly [reason: string, message: RegExp, ErrorMeaning])[] = [
  ['invalidQuery', /due to concurrent update/, CONFLICT],
  // As it comes from inside a script.
  ['invalidQuery', /exceeded rate limits/i, { ...RATE_LIMIT, problem: 'a rate limit was exceeded' }],
  [
    'accessDenied',
    /Drive credentials/,
    {
      code: 'PERMISSION_DENIED',
      hint: "Share the Drive file with the account. With gcloud's login or a machine's account, also add the scope https://www.googleapis.com/auth/drive.readonly there.",
    },
  ],
];

/** What a source or a sink is doing, for its errors. */
export interface Purpose {
  /** Starts each message, as in "cannot read from BigQuery". */
  readonly doing: string;
  /** For a refusal that has no code of its own. */
  readonly code: ErrorCode;
}

/** An answer from BigQuery that says no: to a request, with its HTTP status, or as the result of a job. */
export class Refusal extends FaucetError {
  /** The account lacks a right. */
  readonly isDenial: boolean;
  readonly reason: string | undefined;
  /** BigQuery's own words, which may quote a value. */
  readonly said: string | undefined;

  constructor(
    { doing, code }: Purpose,
    { reason, message }: ErrorProto,
    readonly status?: number,
  ) {
    const unknown: ErrorMeaning =
      (status ?? 0) >= 500 ? SERVER_FAULT : { code, problem: 'BigQuery refused it' };
    const worded = BY_MESSAGE.find(([given, words]) => given === reason && words.test(message ?? ''))?.[2];
    const meaning = worded ?? MEANINGS.get(reason) ?? MEANINGS.get(status) ?? unknown;
    const problem = meaning.problem ?? message ?? 'the server refused it';
    super(meaning.code, `${doing}: ${problem} (${reason ?? `HTTP ${status}`})`, {
      ...meaning,
      detail: meaning.problem === undefined ? undefined : message,
    });
    this.isDenial = meaning === DENIED;
    this.reason = reason;
    this.said = message;
  }
}

/** For `.catch`: a refusal with this status gives undefined, and any other fault stays one. */
export function unlessStatus(status: number): (thrown: unknown) => undefined {
  return (thrown) => {
    if (thrown instanceof Refusal && thrown.status === status) return undefined;
    throw thrown;
  };
}

// The library's errors hold their request, token and all, so none is kept as a cause.
export function connectionError(
  { doing }: Purpose,
  thrown: unknown,
  kind: FaultKind = systemCodeOf(thrown) === 'ETIMEDOUT' ? 'timeout' : 'connection',
): FaucetError {
  return new FaucetError('CONNECTION_FAILED', `${doing}: ${systemCodeOf(thrown) ?? messageOf(thrown)}`, {
    hint: 'Check the network, and endpoint if it is set.',
    retryable: true,
    kind,
  });
}

export function tokenError(purpose: Purpose, thrown: unknown): FaucetError {
  const { status, config } = thrown as { status?: number; config?: unknown };
  const wasRequested = config !== undefined;
  if (wasRequested && (status === undefined || status === 429 || status >= 500))
    return connectionError(
      purpose,
      thrown,
      status === undefined ? undefined : status === 429 ? 'rate_limited' : 'http_5xx',
    );
  const problem = wasRequested ? 'the credentials were refused' : 'the credentials cannot be used';
  return new FaucetError('PERMISSION_DENIED', `${purpose.doing}: ${problem} (${messageOf(thrown)})`, {
    hint: "Check that the key is whole and has not been deleted, and that this machine's clock is right.",
  });
}
