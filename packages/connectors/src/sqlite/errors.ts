import { type ErrorCode, FaucetError, messageOf } from '@faucet/core';

export const BUSY = 5;
const TRIGGER_REFUSED = 1811;

const MEANINGS: Record<number, readonly [ErrorCode, hint?: string]> = {
  3: ['PERMISSION_DENIED'],
  8: [
    'PERMISSION_DENIED',
    'A source only reads. A sink needs the right to write to the file and to its folder.',
  ],
  11: ['BAD_INPUT', "Restore the file, or try the sqlite3 shell's .recover."],
  13: ['DISK_FULL', 'Free some space and run again.'],
  14: ['PERMISSION_DENIED', 'Check the rights to the file and to its folder.'],
  18: ['LIMIT_EXCEEDED'],
  19: ['VALUE_REJECTED'],
  20: ['VALUE_REJECTED'],
  26: ['BAD_INPUT', 'Check database_url. An encrypted database cannot be read.'],
};

function extendedCodeOf(thrown: unknown): number {
  return (thrown as { rawCode?: number }).rawCode ?? 0;
}

export function resultCodeOf(thrown: unknown): number {
  return extendedCodeOf(thrown) & 0xff;
}

/** `doing` starts the message. */
export function sqliteError(doing: string, thrown: unknown): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  if (resultCodeOf(thrown) === BUSY) {
    return new FaucetError('QUERY_FAILED', `${doing}: the database is locked by another connection`, {
      hint: 'Close the program that holds it, or raise lock_timeout. With pragma journal_mode = wal, readers and a writer do not wait for each other.',
      retryable: true,
      kind: 'timeout',
      cause: thrown,
    });
  }
  const text = messageOf(thrown);
  const [code, hint] = MEANINGS[resultCodeOf(thrown)] ?? [
    text.startsWith('no such table') ? 'NOT_FOUND' : 'QUERY_FAILED',
  ];
  // Other messages may quote the query's literals, or a value.
  const isSafe =
    resultCodeOf(thrown) > 1
      ? extendedCodeOf(thrown) !== TRIGGER_REFUSED
      : /^(no such|ambiguous|duplicate column|too many|foreign key)/.test(text);
  const summary = /syntax error|unrecognized token/.test(text)
    ? 'the SQL has a syntax error'
    : 'SQLite raised an error';
  return new FaucetError(code, `${doing}: ${isSafe ? text : summary}`, {
    detail: isSafe ? undefined : text,
    hint,
    cause: thrown,
  });
}
