import {
  checkIncremental,
  cursorOptions,
  FaucetError,
  type Field,
  type Increments,
  LOOKBACK,
  type OptionType,
  option,
  quoted,
  SECONDS_BY_UNIT,
  type Unsupported,
} from '@faucet/core';

export const incrementalOption = option
  .object('Read only the rows past the bookmark.', {
    ...cursorOptions,
    checkpoint_rows: option
      .integer('Commit and save the bookmark after this many rows, so that a long load resumes.', {
        minimum: 1,
      })
      .default(250_000),
  })
  .optional();

export const REPLICATION: Unsupported = {
  name: 'replication',
  instead: 'Write "incremental: {cursor_field: COLUMN}", and put a first value in the query\'s WHERE.',
};

export type Incremental = NonNullable<OptionType<typeof incrementalOption>>;

const COMMITS_IN_ORDER =
  'no row commits with a cursor below one that is already there, by more than any lookback';

/** A source that knows something of its open transactions gives a condition of its own, or none. */
export function incrementsOf(
  incremental: Incremental | undefined,
  { condition }: Pick<Increments, 'condition'> = { condition: COMMITS_IN_ORDER },
): Increments | undefined {
  return (
    incremental && {
      checkpointRows: incremental.checkpoint_rows,
      repeatsRows: incremental.lookback !== undefined,
      condition,
    }
  );
}

export { checkIncremental };

export interface Lookback {
  /** Digits alone: seconds if there was a unit, else whatever the cursor counts (seconds, for a time). */
  readonly amount: string;
  readonly hasUnit: boolean;
}

export function parseLookback(lookback: string): Lookback {
  const [, digits, unit] = LOOKBACK.exec(lookback)!;
  return {
    amount: unit === undefined ? digits! : (Number(digits) * SECONDS_BY_UNIT[unit]!).toFixed(3),
    hasUnit: unit !== undefined,
  };
}

export function unsuitedLookback(cursor: string): FaucetError {
  return new FaucetError('CONFIG_INVALID', `lookback does not suit the type of ${quoted(cursor)}`, {
    hint: 'A date or timestamp takes a time such as 5m, and a number takes a plain number.',
  });
}

export function unfitCursor({ name, type }: Field): FaucetError {
  return new FaucetError(
    'CONFIG_INVALID',
    `${quoted(name)} is of type ${type.native?.name}, which cannot be a cursor`,
    {
      hint: 'Use a number, a date, a time or a string. A cast in the query can make one.',
    },
  );
}
