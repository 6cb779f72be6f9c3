import { VERSION } from '@faucet/core';
import { Command, CommanderError, Option } from 'commander';
import { addCompletionCommands } from './commands/completion.ts';
import { addDlqCommands } from './commands/dlq/index.ts';
import { addLineageCommands } from './commands/lineage/index.ts';
import { run } from './commands/run.ts';
import { validate } from './commands/validate.ts';
import { EXIT, UsageError } from './exit-codes.ts';
import {
  commaList,
  orVariable,
  seconds,
  shardOption,
  wholeNumber,
  withLoadFlags,
  withSelectFlags,
} from './flags.ts';
import { LOG_LEVELS, type LogFormat, type LogLevel } from './output/logger.ts';
import { reportError } from './output/report-error.ts';
import { openSession, type Session } from './session.ts';

const CONFIG_ARGUMENT = 'the pipeline file (default: faucet.yaml, faucet.yml or faucet.json)';
const STATE_PATH = "keep state in this folder, in place of the config's store";

type Handler<Args extends unknown[]> = (session: Session, ...args: Args) => Promise<number>;

/** The rarer commands are loaded when they run, so that `run` and `validate` do not wait for them. */
export type Action = <Args extends unknown[]>(
  load: () => Promise<Handler<Args>>,
) => (...args: Args) => Promise<void>;

interface GlobalFlags {
  readonly logLevel: LogLevel;
  readonly logFormat?: LogFormat;
  readonly quiet?: boolean;
}

/** Runs a command line, and gives its exit code. */
export async function runCli(args: readonly string[]): Promise<number> {
  let exitCode: number = EXIT.ok;
  const program = commandLine((load) => async (...given) => {
    const command = given.at(-1) as Command;
    const { logLevel, logFormat, quiet } = command.optsWithGlobals<GlobalFlags>();
    const usualFormat = command.name() === 'run' && !process.stderr.isTTY ? 'json' : 'text';
    const session = await openSession(quiet ? 'error' : logLevel, logFormat ?? usualFormat);
    const handler = await load();
    exitCode = await handler(session, ...given).catch((thrown: unknown) => {
      reportError(session.log, thrown);
      return thrown instanceof UsageError ? EXIT.usage : EXIT.failed;
    });
  });

  try {
    await program.parseAsync(args, { from: 'user' });
    return exitCode;
  } catch (thrown) {
    if (!(thrown instanceof CommanderError)) throw thrown;
    return thrown.exitCode === 0 ? EXIT.ok : EXIT.usage;
  }
}

/** Every command and flag. `action` says what becomes of a command once it is parsed. */
export function commandLine(action: Action): Command {
  const program = new Command('faucet')
    .description('Runs data pipelines, and reports them in OpenLineage down to columns.')
    .version(VERSION)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .addOption(
      orVariable(
        'FAUCET_LOG',
        new Option('--log-level <level>', 'the least that is logged').choices(LOG_LEVELS).default('info'),
      ),
    )
    .addOption(
      orVariable(
        'FAUCET_LOG_FORMAT',
        new Option(
          '--log-format <format>',
          'by default json for a run whose stderr is piped, else text',
        ).choices(['text', 'json']),
      ),
    );
  addCommands(program, action);
  return program;
}

function addCommands(program: Command, action: Action): void {
  const pipelineCommand = (name: string, summary: string): Command =>
    withSelectFlags(withLoadFlags(program.command(name).description(summary)));

  pipelineCommand('run', 'run a pipeline')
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
    .option('--quiet', 'log only errors')
    .action(action(async () => run));

  pipelineCommand('plan', 'list the invocations of a run, with each partition and whether it is finished')
    .argument('[config]', CONFIG_ARGUMENT)
    .addOption(shardOption('only those of this shard'))
    .option('--state-path <folder>', STATE_PATH)
    .option('--json', 'print the result as JSON')
    .action(action(async () => (await import('./commands/plan.ts')).plan));

  pipelineCommand('validate', 'check pipeline files, with no network')
    .argument('[configs...]', CONFIG_ARGUMENT)
    .option('--no-secrets', 'let unset variables and missing secret files pass, as in CI')
    .addOption(shardOption('also check that it is safe to run in shards'))
    .option('--show-composed', 'print the config with its files and profile merged, and secrets masked')
    .option('--json', 'print the result as JSON')
    .action(action(async () => validate));

  pipelineCommand('doctor', 'check connections, queries, permissions and paths, changing nothing')
    .argument('[config]', CONFIG_ARGUMENT)
    .option('--timeout-secs <seconds>', 'how long each component may take', seconds, 10)
    .option('--offline', 'check only what needs no connection')
    .option('--json', 'print the result as JSON')
    .action(action(async () => (await import('./commands/doctor.ts')).doctor));

  pipelineCommand('preview', 'print the first rows as the sink would get them, writing nothing')
    .argument('[config]', CONFIG_ARGUMENT)
    .option('--limit <rows>', 'how many rows', wholeNumber, 10)
    .action(action(async () => (await import('./commands/preview.ts')).preview));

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
      .action(action(async () => (await import('./commands/state.ts'))[handler]));
  }
  addDlqCommands(program, action);
  addLineageCommands(program, action);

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
    .action(action(async () => (await import('./commands/init.ts')).init));

  program
    .command('schema')
    .description('print a JSON Schema: of the config, of a block such as lineage, or of a component')
    .argument('[subject]', 'config, a block, or source, sink, transform, transport or state')
    .argument('[type]', "the component's type, such as postgres")
    .option('--list', 'list the subjects')
    .action(action(async () => (await import('./commands/schema.ts')).schema));

  program
    .command('list')
    .description('list the sources, sinks, transforms, transports and state stores')
    .option('--json', 'print the list as JSON')
    .action(action(async () => (await import('./commands/list.ts')).list));

  addCompletionCommands(program);
}
