/** Stable: programs branch on these. */
export type ErrorCode =
  | 'CONFIG_INVALID'
  | 'NOT_SUPPORTED'
  | 'CONNECTION_FAILED'
  | 'PERMISSION_DENIED'
  | 'NOT_FOUND'
  | 'QUERY_FAILED'
  | 'BAD_INPUT'
  | 'TRANSFORM_FAILED'
  | 'UNKNOWN_FIELD'
  | 'VALUE_REJECTED'
  | 'WRITE_FAILED'
  | 'READ_FAILED'
  | 'DISK_FULL'
  | 'DESTINATION_CONFLICT'
  | 'STATE_LOCKED'
  | 'STATE_INVALID'
  | 'QUALITY_FAILED'
  | 'SCHEMA_DRIFT'
  | 'TOO_MANY_REJECTED'
  | 'SOURCE_EMPTY'
  | 'LIMIT_EXCEEDED'
  | 'CANCELLED'
  | 'TIMED_OUT'
  | 'LINEAGE_UNDELIVERED'
  | 'INTERNAL';

export const FAULT_CLASSES = ['http_5xx', 'rate_limited', 'connection', 'timeout'] as const;

/** What policies tell apart: the classes that `retry_on` names, a value of the wrong type, and a commit of unknown outcome. */
export type FaultKind = (typeof FAULT_CLASSES)[number] | 'type_mismatch' | 'commit_in_doubt';

export interface ErrorDetails {
  /** What to do about it. Like the message, it holds no record value. */
  readonly hint?: string;
  /** Text that may quote a record. People see it; lineage events never do. */
  readonly detail?: string;
  readonly cause?: unknown;
  /** Whether trying again unchanged can help. */
  readonly retryable?: boolean;
  /** A retryable fault with none counts as `connection`. */
  readonly kind?: FaultKind;
}

/** The one error type. Its message never holds a record value: those go in `detail`. */
export class FaucetError extends Error {
  override readonly name: string = 'FaucetError';
  readonly code: ErrorCode;
  readonly hint: string | undefined;
  readonly detail: string | undefined;
  readonly retryable: boolean;
  readonly kind: FaultKind | undefined;

  constructor(code: ErrorCode, message: string, details: ErrorDetails = {}) {
    super(message, { cause: details.cause });
    this.code = code;
    this.hint = details.hint;
    this.detail = details.detail;
    this.retryable = details.retryable ?? false;
    this.kind = details.kind;
  }
}

export function messageOf(thrown: unknown): string {
  // Node reports a refused dual-stack connection as an AggregateError with no message.
  if (thrown instanceof AggregateError && thrown.message === '') return messageOf(thrown.errors[0]);
  return thrown instanceof Error ? thrown.message : String(thrown);
}

/** The `code` of a Node or driver error, such as ENOENT. */
export function systemCodeOf(thrown: unknown): string | undefined {
  const code = (thrown as { code?: unknown } | null | undefined)?.code;
  return typeof code === 'string' ? code : undefined;
}

export function asFaucetError(thrown: unknown): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  return new FaucetError('INTERNAL', 'faucet hit an unexpected error', {
    detail: messageOf(thrown),
    hint: 'This is a bug in faucet. Run with --log-level debug to see where it arose.',
    cause: thrown,
  });
}

/** Something wrong with options that have the right shape. */
export interface OptionFault {
  /** The keys from the options down to the one at fault; empty for the options as a whole. */
  readonly path: readonly (string | number)[];
  readonly message: string;
  readonly hint?: string;
}

/** What a server's error means to faucet. */
export interface ErrorMeaning extends ErrorDetails {
  readonly code: ErrorCode;
  /** Said in place of the server's message where that may quote a value. */
  readonly problem?: string;
}
