import { type Clock, PARENT_POLICIES, parseClock, STATUSES } from '@faucet/config';
import { asFaucetError } from '@faucet/core';
import type { Shard } from '@faucet/runtime';
import { type Command, InvalidArgumentError, Option } from 'commander';

/** Node's timers take at most 2^31 - 1 milliseconds. */
const MOST_SECONDS = 2_147_483;

export const CONFIG_DEFAULT = 'default: faucet.yaml, faucet.yml, faucet.json or pipeline.yaml';
export const CONFIG_ARGUMENT = `the pipeline file (${CONFIG_DEFAULT})`;

export function wholeNumber(text: string): number {
  if (/^\d+$/.test(text)) return Number(text);
  throw new InvalidArgumentError('It must be a whole number.');
}

export function seconds(text: string): number {
  if (Number(text) > 0 && Number(text) <= MOST_SECONDS) return Number(text);
  throw new InvalidArgumentError(`It must be a number of seconds above 0 and up to ${MOST_SECONDS}.`);
}

export function clock(text: string): Clock {
  try {
    return parseClock(text);
  } catch (thrown) {
    throw new InvalidArgumentError(asFaucetError(thrown).hint ?? '');
  }
}

export interface ShardFlags {
  readonly shard?: Shard;
}

function shard(text: string): Shard {
  const [, given, count] = /^(\d+|auto)\/([1-9]\d{0,8})$/.exec(text) ?? [];
  if (given === undefined) throw new InvalidArgumentError('Write it as K/N, such as 0/4, or as auto/N.');
  const index = given === 'auto' ? (process.env.JOB_COMPLETION_INDEX ?? '') : given;
  if (!/^\d+$/.test(index))
    throw new InvalidArgumentError('auto needs a number in JOB_COMPLETION_INDEX, which an Indexed Job sets.');
  if (Number(index) < Number(count)) return { index: Number(index), count: Number(count) };
  throw new InvalidArgumentError(
    `There is no shard ${index}: they are numbered from 0 to ${Number(count) - 1}.`,
  );
}

export function shardOption(description: string): Option {
  return new Option('--shard <K/N>', description).argParser(shard);
}

export function commaList(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, ...text.split(',').map((item) => item.trim())].filter((item) => item !== '');
}

/** A file format, which people also call by its extension. */
export function formatName(text: string): string {
  const name = text.toLowerCase();
  return /^(jsonl|ndjson)$/.test(name) ? 'json_lines' : name === 'json' ? 'json_array' : name;
}

function statuses(text: string, earlier: readonly string[] = []): string[] {
  const all = commaList(text, earlier);
  if (all.every((each) => STATUSES.some((status) => status === each))) return all;
  throw new InvalidArgumentError(`The statuses are ${STATUSES.join(', ')}.`);
}

/** These are checked later: a refusal here would print the argument, which may be a secret. */
export function repeated(text: string, earlier: readonly string[] = []): string[] {
  return [...earlier, text];
}

/** An empty variable, as CI gives for one that has no value, counts as unset. */
export function orVariable(name: string, option: Option): Option {
  return process.env[name] === '' ? option : option.env(name);
}

export function withLoadFlags(command: Command): Command {
  return command
    .option('--env-file <path>', 'read variables from this file instead of .env')
    .option('--no-env-file', 'do not read .env')
    .addOption(
      orVariable(
        'FAUCET_PROFILE',
        new Option('--profile <name>', "merge this one of the config's profiles over it"),
      ),
    )
    .option('--param <name=value>', "a value for one of the config's params; repeatable", repeated)
    .option(
      '--param-env <name[=value]>',
      'a value for ${env:NAME}, over the environment; repeatable',
      repeated,
    )
    .option('--clock <time>', 'the time that ${now.*} shows: a date, or RFC 3339', clock);
}

export function withSelectFlags(command: Command): Command {
  const list = (flags: string, description: string, variable: string): Option =>
    orVariable(variable, new Option(flags, description).argParser(commaList));
  return command
    .addOption(list('--select <ids>', 'only these matrix rows, whatever their status', 'FAUCET_SELECT'))
    .option('--only <globs>', 'as --select, with globs', commaList)
    .addOption(list('--tag <tags>', 'only the matrix rows that have one of these tags', 'FAUCET_TAGS'))
    .addOption(
      list(
        '--status <statuses>',
        'also the rows that are available, draft or archived',
        'FAUCET_STATUS',
      ).argParser(statuses),
    )
    .addOption(
      orVariable(
        'FAUCET_INCLUDE_PARENTS',
        new Option('--include-parents <which>', 'add the rows that the selected ones need').choices(
          PARENT_POLICIES,
        ),
      ),
    )
    .addOption(list('--skip <ids>', 'not these matrix rows; globs work', 'FAUCET_SKIP'));
}
