import { ConfigError } from '@faucet/config';
import { asFaucetError, didYouMean, FaucetError, quoted, stringifyJson } from '@faucet/core';
import { Bridge, UnfitValue } from '@faucet/transforms';
import { errorText } from '../output/report-error.ts';
import { openSession, type Session } from '../session.ts';
import type { RunOptions, RunSummary } from './index.ts';
import { SourceFailure } from './program-source.ts';

/** Stands in for the path of a config that is an object. */
export const NO_FILE = '<config>';

export interface Fault {
  readonly code: string;
  readonly message: string;
  readonly hint?: string;
  readonly cause?: unknown;
  readonly summary?: RunSummary;
}

export async function librarySession(log: RunOptions['log']): Promise<Session> {
  if (log === undefined) {
    // An error reaches the caller by being thrown.
    const session = await openSession('warn', 'text');
    session.log.error = (): void => {};
    return session;
  }
  return openSession('debug', (level, message, fields) => {
    try {
      log({ ...fields, level, message });
    } catch {
      // A line is logged after a commit too, when the run may no longer fail.
    }
  });
}

/** No fault, since a program may keep keys of its own in the same object. */
export function warnOfUnknownOptions({ log }: Session, options: object, known: readonly string[]): void {
  for (const key of Object.keys(options).filter((each) => !known.includes(each)))
    log.warn(
      `${quoted(key)} is not an option. ${didYouMean(key, known) ?? `The options are ${known.join(', ')}.`}`,
    );
}

/** An error with its secrets masked. A driver's own error may hold some, so only the program's is passed on. */
export function faultOf(thrown: unknown, { secrets }: Session): Fault {
  const error = asFaucetError(thrown);
  const hint = error instanceof ConfigError ? error.faults[0]?.hint : error.hint;
  return {
    code: error.code,
    message: secrets.scrub(errorText(error)).replace(new RegExp(`^${NO_FILE}:\\d+:\\d+: `, 'gm'), ''),
    hint: hint && secrets.scrub(hint),
    cause: error instanceof SourceFailure ? error.cause : undefined,
  };
}

/** An object of the program's as JSON, with its numbers exact. `noun` is what a fault calls it. */
export function exactJson(given: object, noun: string): string {
  try {
    return stringifyJson(new Bridge().receive(given, undefined) ?? null);
  } catch (thrown) {
    if (!(thrown instanceof UnfitValue)) throw thrown;
    throw new FaucetError('CONFIG_INVALID', `the ${noun} holds ${thrown.message}`);
  }
}
