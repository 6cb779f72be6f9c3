import { type Command, Option } from 'commander';
import { clock, repeated, wholeNumber, withLoadFlags } from '../../flags.ts';
import type { Action } from '../../session.ts';
import { FINDINGS, maximums, minimums, span } from './thresholds.ts';

const SOURCES =
  'an event file, a folder, a YAML file of declared edges or the URL of a lineage server or of Marquez; may be repeated';
const DATASET = "a dataset's name, or any ending that only it has";
const DEPTH = 'go through at most this many jobs';
const TRACES = [
  ['downstream', 'show what a change to a dataset or column would touch, and who owns it'],
  ['upstream', 'show where a dataset or column comes from'],
] as const;

const MAX_AGE = 'a dataset with no freshness of its own is overdue after this long, such as 24h';

function queryCommand(
  parent: Command,
  name: string,
  summary: string,
  from = `${SOURCES} (default: the config's event file)`,
): Command {
  return withLoadFlags(parent.command(name).description(summary))
    .option('--from <source>', from, repeated)
    .option('--json', 'print the answer as JSON');
}

export function addStatusCommand(program: Command, action: Action): void {
  queryCommand(
    program,
    'status',
    'show what failed, what is overdue and what is stale; exit 1 if anything is',
  )
    .option('--since <duration>', 'only the runs of the last 24h, say (default: all)', span)
    .option('--max-age <duration>', MAX_AGE, span)
    .action(action(async () => (await import('./status.ts')).status));
}

export function addQueryCommands(lineage: Command, action: Action): void {
  const query = queryCommand.bind(undefined, lineage);

  for (const [direction, summary] of TRACES) {
    query(direction, summary)
      .argument('<dataset>', DATASET)
      .option('--column <name>', 'follow this column')
      .option('--depth <jobs>', DEPTH, wholeNumber)
      .option('--max-age <duration>', MAX_AGE, span)
      .action(action(async () => (await import('./trace.ts')).traceFrom.bind(undefined, direction)));
  }

  query('runs', 'show the recent runs of a pipeline or a job, or those that wrote a dataset')
    .argument('[name]', "a pipeline's name, or a dataset's or job's, or any ending that only that has")
    .option('--limit <runs>', 'how many runs', wholeNumber, 5)
    .addOption(
      new Option('--run <id>', 'show this one run, with its parent, commit and files').conflicts('limit'),
    )
    .action(action(async () => (await import('./runs.ts')).runs));

  query('tagged', 'show every place that tagged columns reach, masked or in the clear')
    .argument('<tag>', 'key, or key=value')
    .action(action(async () => (await import('./tagged.ts')).tagged));

  query('copies', 'show every place that ever received a dataset or column, and may still hold it')
    .argument('<dataset>', DATASET)
    .option('--column <name>', 'only the copies of this column')
    .action(action(async () => (await import('./copies.ts')).copies));

  query('evidence', 'write a report of how a dataset or column was made, from its sources')
    .argument('<dataset>', DATASET)
    .option('--column <name>', 'only what made this column')
    .option('--as-of <time>', 'as things stood then: a date, or RFC 3339', clock)
    .option(
      '-o, --output <path>',
      'the file to write: HTML for .html, JSON for .json, else Markdown (default: stdout)',
    )
    .action(action(async () => (await import('./evidence.ts')).evidence));

  query('list', 'find datasets, jobs, columns and tags')
    .argument('[pattern]', 'part of a name, in any case; * stands for any text')
    .action(action(async () => (await import('./list.ts')).list));

  query('audit', 'show where the lineage itself is missing, stale or split')
    .option('--unfinished-hours <hours>', 'a run with no event for this long is unfinished', wholeNumber, 24)
    .option('--silent-days <days>', 'a job with no success for this long is silent', wholeNumber, 7)
    .option('--unread-days <days>', 'a dataset that no run read for this long is unread', wholeNumber, 90)
    .option('--max <finding=count>', `exit 1 with more than this of: ${FINDINGS.join(', ')}`, maximums)
    .option(
      '--min-column-coverage <[tag=]percent>',
      'exit 1 if fewer outputs have column lineage: 80, or by tag gold=100,silver=90',
      minimums,
    )
    .action(action(async () => (await import('./audit.ts')).audit));

  query(
    'diff',
    'show how pipelines changed, and exit 1 on a dropped, retyped or unmasked column',
    `who is downstream: ${SOURCES}`,
  )
    .argument('[configs...]', 'pipeline files, or folders of them (default: this folder)')
    .requiredOption('--base <ref|file>', 'a git ref, or a file from `faucet lineage export`')
    .addOption(
      new Option('--format <format>', 'how to print it').choices(['text', 'markdown']).conflicts('json'),
    )
    .option('--offline', 'open no connection, and say what is not compared')
    .action(action(async () => (await import('./diff.ts')).diff));

  query('view', 'draw the graph, as a page to explore or as Mermaid or Graphviz text')
    .argument('[dataset]', 'focus on what is upstream and downstream of this')
    .option('--depth <jobs>', DEPTH, wholeNumber)
    .option('--max-age <duration>', MAX_AGE, span)
    .addOption(
      new Option(
        '--format <format>',
        'by default dot for a .dot or .gv file, mermaid for .mmd or .mermaid, else html',
      )
        .choices(['html', 'mermaid', 'dot'])
        .conflicts('json'),
    )
    .option('-o, --output <path>', 'the file to write (default: lineage.html for html, else stdout)')
    .action(action(async () => (await import('./view.ts')).view));
}
