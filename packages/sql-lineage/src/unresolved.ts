import { FaucetError, LIMITS } from '@faucet/core';

/** The reason may name identifiers, never a literal: it ends up in lineage events. */
export class Unresolved extends FaucetError {
  readonly reason: string;
  /** Where the parsed text has the trouble, in bytes. */
  location: number | undefined;

  constructor(reason: string, code: 'NOT_SUPPORTED' | 'LIMIT_EXCEEDED' = 'NOT_SUPPORTED', detail?: string) {
    super(code, `The query cannot be traced: ${reason}`, { detail });
    this.reason = reason;
  }
}

/** A fault at this offset of the query as its user wrote it. */
export class UnresolvedAt extends Unresolved {
  constructor(
    reason: string,
    readonly offset: number,
  ) {
    super(reason);
  }
}

export function checkSize(sql: string): void {
  if (Buffer.byteLength(sql) > LIMITS.sqlBytes) {
    throw new Unresolved(`it is longer than ${LIMITS.sqlBytes / 2 ** 20} MiB`, 'LIMIT_EXCEEDED');
  }
}

/** Runs a recursive walk of a query, which may be nested deeper than the stack. */
export function withinStack<Result>(walk: () => Result): Result {
  try {
    return walk();
  } catch (thrown) {
    throw thrown instanceof RangeError ? new Unresolved('it is nested too deeply', 'LIMIT_EXCEEDED') : thrown;
  }
}
