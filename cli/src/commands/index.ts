import { type Command, Option } from 'commander';
import {
  CONFIG_ARGUMENT,
  commaList,
  formatName,
  seconds,
  shardOption,
  wholeNumber,
  withLoadFlags,
  withSelectFlags,
} from '../flags.ts';
import type { Action } from '../session.ts';
import { addDlqCommands } from './dlq/index.ts';
import { addLineageCommands } from './lineage/index.ts';
import { addStatusCommand } from './lineage/queries.ts';
import { validate } from './validate.ts';

const STATE_PATH = "keep state in this folder, in place of the config's store";

function pipelineCommand(program: Command, name: string, summary: string): Command {
  return withSelectFlags(withLoadFlags(program.command(name).description(summary)));
}

/** What declares each command and its flags, by the command's name. */
export const COMMANDS: Readonly<Record<string, (program: Command, action: Action) => void>> = {
  run(program, action): void {
    pipelineCommand(program, 'run', 'run a pipeline')
      .argument('[config]', CONFIG_ARGUMENT)
      .option('--dry-run', 'read and transform, but write nothing and send no lineage')
      .option('--limit <rows>', 'write at most this many rows for each matrix row', wholeNumber)
      .addOption(shardOption('run share K of N, counting from 0; auto/N takes K from JOB_COMPLETION_INDEX'))
      .option('--timeout <seconds>', 'cancel the run after this long', seconds)
      .addOption(
        new Option('--output <format>', 'the closing summary; json and ndjson go to stdout')
          .choices(['text', 'json', 'ndjson'])
          .default('text'),
      )
      .option('--state-path <folder>', STATE_PATH)
      .addOption(
        new Option('--full-refresh', "read from the start, and replace the target's rows").conflicts([
          'limit',
          'keepBookmark',
        ]),
      )
      .addOption(
        new Option(
          '--keep-bookmark',
          'go on from the bookmark although the source or the target has changed',
        ).conflicts('limit'),
      )
      .addOption(
        new Option(
          '--follow',
          'stay at the end of the change log and load changes as they come, until SIGTERM',
        ).conflicts(['dryRun', 'limit', 'shard']),
      )
      .option('--drop-pending', 'give up the children that earlier runs left undone')
      .option('--quiet', 'log only errors')
      .action(action(async () => (await import('./run.ts')).run));
  },

  copy(program, action): void {
    program
      .command('copy')
      .description('copy a file or tables to a file or a database, with no config')
      .argument('<source>', 'a path, a glob, - for stdin, or a URL such as postgres://, sqlite: or s3://')
      .argument('<target>', 'a path, a folder, - for stdout, or a URL')
      .option('--table <names>', 'the tables to read; * stands for any characters', commaList)
      .addOption(new Option('--query <sql>', 'the SELECT to read').conflicts('table'))
      .option('--into <table>', "the table to write; by default the source's name")
      .addOption(
        new Option('--mode <mode>', 'how to write; without it, a target that has rows is refused').choices([
          'append',
          'overwrite',
          'upsert',
        ]),
      )
      .option('--key <columns>', 'for upsert: the columns that identify a row', commaList)
      .option('--from <format>', "the source's format, where no extension names it", formatName)
      .option('--to <format>', "the target's format; for stdout, by default json_lines", formatName)
      .option('--sheet <name>', 'the sheet of a workbook')
      .option('--delimiter <character>', "what parts the cells of the source's CSV")
      .option('--encoding <name>', "the encoding of the source's text, such as windows-1252")
      .option('--skip-rows <count>', "the lines above the source's header")
      .option('--skip-footer <count>', "the lines below the source's table")
      .addOption(
        new Option('--repeated-header <what>', 'for a CSV line that is the header again').choices([
          'skip',
          'keep',
        ]),
      )
      .option('--no-infer-types', 'leave the cells of a CSV file as text')
      .option('--anonymous', 'read a public bucket, with no credentials')
      .option('--metadata-columns <kinds>', 'add columns such as run_id, file and line', commaList)
      .option('--lineage <file>', 'add lineage events to this file, in place of OPENLINEAGE_URL')
      .option('--save <file>', 'also write the equal config, with no password in it')
      .option('--env-file <path>', 'read variables from this file instead of .env')
      .option('--no-env-file', 'do not read .env')
      .option('--dry-run', 'read, but write no row and send no lineage')
      .option('--json', 'print the summary as JSON')
      .option('--quiet', 'log only errors')
      .action(action(async () => (await import('./copy/index.ts')).copy));
  },

  plan(program, action): void {
    pipelineCommand(
      program,
      'plan',
      'list the invocations of a run, with each partition and whether it is finished',
    )
      .argument('[config]', CONFIG_ARGUMENT)
      .addOption(shardOption('only those of this shard'))
      .option('--state-path <folder>', STATE_PATH)
      .option('--json', 'print the result as JSON')
      .action(action(async () => (await import('./plan.ts')).plan));
  },

  validate(program, action): void {
    pipelineCommand(program, 'validate', 'check pipeline files, with no network')
      .argument('[configs...]', CONFIG_ARGUMENT)
      .option(
        '--no-secrets',
        'ask no secret manager, and let unset variables and missing secret files pass, as in CI',
      )
      .addOption(shardOption('also check that it is safe to run in shards'))
      .option('--show-composed', 'print the config with its files and profile merged, and secrets masked')
      .option('--json', 'print the result as JSON')
      .action(action(async () => validate));
  },

  doctor(program, action): void {
    pipelineCommand(program, 'doctor', 'check connections, queries, permissions and paths, changing nothing')
      .argument('[config]', CONFIG_ARGUMENT)
      .option('--timeout-secs <seconds>', 'how long each component may take', seconds, 10)
      .option('--offline', 'check only what needs no connection')
      .option('--json', 'print the result as JSON')
      .action(action(async () => (await import('./doctor.ts')).doctor));
  },

  preview(program, action): void {
    pipelineCommand(program, 'preview', 'print the first rows as the sink would get them, writing nothing')
      .argument('[config]', CONFIG_ARGUMENT)
      .option('--limit <rows>', 'how many rows', wholeNumber, 10)
      .action(action(async () => (await import('./preview.ts')).preview));
  },

  verify(program, action): void {
    pipelineCommand(program, 'verify', 'compare each target table with its source, through the transforms')
      .argument('[config]', CONFIG_ARGUMENT)
      .option('--repair', 'write the missing and different rows, and delete the extra ones that a run would')
      .option('--delete-extra', 'repair, and delete all extra rows: nothing else writes to the target')
      .option('--state-path <folder>', STATE_PATH)
      .option('--json', 'print the result as JSON')
      .action(action(async () => (await import('./verify.ts')).verify));
  },

  state(program, action): void {
    const state = program.command('state').description('show or clear bookmarks and finished partitions');
    for (const [name, summary, handler] of [
      ['show', 'print where each row will go on from', 'showState'],
      ['reset', 'clear bookmarks, so that the next run reads from the first row', 'resetState'],
    ] as const) {
      withLoadFlags(state.command(name).description(summary))
        .argument('[config]', CONFIG_ARGUMENT)
        .option('--select <ids>', 'only these matrix rows', commaList)
        .option('--state-path <folder>', STATE_PATH)
        .option('--json', 'print the result as JSON')
        .action(action(async () => (await import('./state.ts'))[handler]));
    }
  },

  status: addStatusCommand,
  dlq: addDlqCommands,
  lineage: addLineageCommands,

  init(program, action): void {
    program
      .command('init')
      .description('write a commented pipeline file')
      .argument('[name]', "the pipeline's name", 'my-pipeline')
      .option('--source <type>', 'the source', 'csv')
      .option('--sink <type>', 'the sink', 'jsonl')
      .option('-o, --output <path>', 'the file to write', 'pipeline.yaml')
      .option('--force', 'replace the file if it exists')
      .option('--executable <tap>', 'for singer: the tap')
      .option('--stream <name>', 'for singer: the stream')
      .option('--tap-config <path>', "for singer: a JSON file with the tap's settings")
      .option('--discover', 'for singer: run the tap, and write a catalog that selects the stream')
      .action(action(async () => (await import('./init.ts')).init));
  },

  schema(program, action): void {
    program
      .command('schema')
      .description('print a JSON Schema: of the config, of a block such as lineage, or of a component')
      .argument('[subject]', 'config, a block, or source, sink, transform, transport or state')
      .argument('[type]', "the component's type, such as postgres")
      .option('--list', 'list the subjects')
      .action(action(async () => (await import('./schema.ts')).schema));
  },

  list(program, action): void {
    program
      .command('list')
      .description('list the sources, sinks, transforms, transports and state stores')
      .option('--json', 'print the list as JSON')
      .action(action(async () => (await import('./list.ts')).list));
  },
};
