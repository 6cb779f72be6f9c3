import { type Command, InvalidArgumentError, Option } from 'commander';
import { CONFIG_DEFAULT, repeated, withLoadFlags, withSelectFlags } from '../../flags.ts';
import type { Action } from '../../session.ts';
import { EVENT_KINDS } from './events/event-kinds.ts';
import { addQueryCommands } from './queries.ts';
import { addServerCommands } from './server/commands.ts';

function eventKinds(text: string): string[] {
  const kinds = text.split(',').map((kind) => kind.trim());
  if (kinds.every((kind) => EVENT_KINDS.some((known) => known === kind))) return kinds;
  throw new InvalidArgumentError('It must be job, dataset or job,dataset.');
}

export function addLineageCommands(program: Command, action: Action): void {
  const lineage = program.command('lineage').description('work with OpenLineage events');

  withSelectFlags(withLoadFlags(lineage.command('export')))
    .description('print lineage without a run, as JobEvents and DatasetEvents')
    .argument('[configs...]', `the pipeline files (${CONFIG_DEFAULT})`)
    .addOption(
      new Option('--kind <kinds>', 'job, dataset or both')
        .argParser(eventKinds)
        .default(EVENT_KINDS, 'job,dataset'),
    )
    .option('--send', "send the events to each config's transport instead of printing them")
    .addOption(new Option('--offline', 'open no connection, and say what stays unknown').conflicts('send'))
    .action(action(async () => (await import('./export.ts')).exportLineage));

  lineage
    .command('scan')
    .description(
      'print a JobEvent for each view of a database, and point out untagged columns that look personal',
    )
    .argument('<url>', 'a Postgres or MySQL connection URL, or duckdb:PATH')
    .option('--schema <name>', 'only this schema; may be repeated', repeated)
    .option('--from <path>', 'events that say which columns are tagged; may be repeated', repeated)
    .option('--namespace <namespace>', "the datasets' namespace, in place of the server's")
    .option('--no-sample', 'judge columns by their names alone, and read no row')
    .option('--json', 'print the findings and the events as one JSON document')
    .action(action(async () => (await import('./scan.ts')).scan));

  withLoadFlags(lineage.command('replay'))
    .description('send stored events, in order')
    .argument('[config]', `the pipeline file whose transport is used (${CONFIG_DEFAULT})`)
    .requiredOption('--from <path>', 'an event file or a folder of them; may be repeated', repeated)
    .option('--to <url>', "a collector, in place of the config's transport")
    .action(action(async () => (await import('./replay.ts')).replay));

  addQueryCommands(lineage, action);
  addServerCommands(lineage, action);
}
