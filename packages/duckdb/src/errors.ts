import { type ErrorMeaning, FaucetError, messageOf } from '@faucet/core';

const MORE_MEMORY = 'Raise memory_limit, or lower threads.';

/**
 * By the start of DuckDB's message, where an appender names no kind of error. The first match counts. With no
 * `problem`, the message quotes only SQL and names.
 */
const MEANINGS: readonly (readonly [RegExp, ErrorMeaning])[] = [
  [
    /^IO Error: (Could not set lock|Cannot open file .*(used by another process|already open))/s,
    {
      code: 'CONNECTION_FAILED',
      problem: 'another program has the file open',
      hint: 'DuckDB lets one program write to a file, or several read it. Close the other program, or run after it.',
      retryable: true,
    },
  ],
  [
    /^((IO|TransactionContext|FATAL) Error: |Could not write).*(No space left|Disk quota)/s,
    { code: 'DISK_FULL', problem: 'the disk is full', hint: 'Free some space and run again.' },
  ],
  [/^IO Error: .*Permission denied/s, { code: 'PERMISSION_DENIED', problem: 'permission denied' }],
  [
    /^IO Error: .*not a valid DuckDB database/s,
    { code: 'BAD_INPUT', problem: 'the file is not a DuckDB database' },
  ],
  [
    /^Out of Memory Error: .*max_temp_directory_size/s,
    {
      code: 'DISK_FULL',
      problem: 'there is no room left to spill to',
      hint: 'Point TMPDIR at a larger disk.',
    },
  ],
  [
    /^Out of Memory Error|^(TransactionContext Error: Failed to commit: )?(could not allocate|failed to (allocate|pin))/,
    { code: 'LIMIT_EXCEEDED', problem: 'DuckDB ran out of memory', hint: MORE_MEMORY },
  ],
  [
    /^Permission Error/,
    { code: 'PERMISSION_DENIED', problem: 'the query may not reach files, the network or extensions' },
  ],
  [/^Catalog Error: Table with name/, { code: 'NOT_FOUND' }],
  [/^(Parser|Binder|Catalog|Dependency) Error/, { code: 'QUERY_FAILED' }],
  [
    /^(Constraint Error: )?NOT NULL constraint/,
    { code: 'VALUE_REJECTED', problem: 'a value is null, and its column is NOT NULL' },
  ],
  [
    /^Constraint Error|^TransactionContext Error: .*constraint|^(PRIMARY KEY|CHECK|Duplicate key|Violates)/is,
    { code: 'VALUE_REJECTED', problem: 'a row breaks a constraint of the table' },
  ],
  [
    /^TransactionContext Error: .*conflict/is,
    { code: 'DESTINATION_CONFLICT', problem: 'another load changed the same table', retryable: true },
  ],
  [
    /^Conversion Error|^Type mismatch in Append/,
    { code: 'VALUE_REJECTED', problem: 'a value cannot be converted to its type', kind: 'type_mismatch' },
  ],
  [/^Out of Range Error/, { code: 'VALUE_REJECTED', problem: 'a value is out of range' }],
  [/^Invalid Input Error/, { code: 'VALUE_REJECTED', problem: 'DuckDB refused a value' }],
];

/** What DuckDB said, without the words that its driver puts first. */
export function duckdbMessage(thrown: unknown): string {
  return messageOf(thrown).replace(/^Failed to (extract statements|prepare[\w ]*|append|flush|close): /, '');
}

/** `doing` starts the message. DuckDB's own words go in the detail, wherever they may quote a value. */
export function duckdbError(doing: string, thrown: unknown): FaucetError {
  if (thrown instanceof FaucetError) return thrown;
  const said = duckdbMessage(thrown).replace(/\s*\nStack Trace:.*/s, '');
  const family = /^([A-Za-z ]{2,30}) Error: /.exec(said)?.[1];
  const meaning: ErrorMeaning = MEANINGS.find(([pattern]) => pattern.test(said))?.[1] ?? {
    code: 'QUERY_FAILED',
    problem: family === undefined ? 'DuckDB failed' : `DuckDB failed with its ${family} Error`,
  };
  const [first = '', ...rest] = said.split('\n');
  const problem = meaning.problem ?? first.replace(/^[A-Za-z ]+ Error: /, '');
  const detail = (meaning.problem === undefined ? rest.join('\n') : said).replace(/^\n+|\n+$/g, '');
  return new FaucetError(meaning.code, `${doing}: ${problem}`, {
    ...meaning,
    detail: detail || undefined,
    cause: thrown,
  });
}
