import { counted, grouped } from '@faucet/core';
import {
  type Check,
  findRun,
  historyNamed,
  type JobRun,
  type OneRun,
  type RunDataset,
  type RunHistory,
} from '@faucet/graph';
import { EXIT, UsageError } from '../../exit-codes.ts';
import { duration } from '../../output/style.ts';
import type { Session } from '../../session.ts';
import { answerTo, nowOf, openGraph, type QueryFlags, typed } from './events/graph-source.ts';
import {
  aligned,
  checkText,
  codeText,
  extentText,
  firstLine,
  labelOf,
  nominalText,
  ownersText,
  printAnswer,
  section,
  timeText,
  withAge,
} from './text/wording.ts';

interface RunsFlags extends QueryFlags {
  readonly limit: number;
  readonly run?: string;
}

export async function runs(session: Session, name: string | undefined, flags: RunsFlags): Promise<number> {
  if (name === undefined && flags.run === undefined)
    throw new UsageError('give the name of a pipeline, a job or a dataset, or --run with an id');
  if (flags.run === undefined) {
    const { found } = await answerTo<'runs'>(session, flags, {
      kind: 'runs',
      ...typed(name!),
      limit: flags.limit,
    });
    printAnswer(found, flags.json, () => historyLines(found, nowOf(flags)));
    return EXIT.ok;
  }
  const { graph } = await openGraph(session, flags, { keepsEveryRun: true });
  const history = name === undefined ? undefined : historyNamed(graph, typed(name));
  const run = findRun(graph, flags.run);
  if (history?.runs.some(({ id }) => id === run.id) === false)
    throw new UsageError(`that run is not one of the ${history.kind} that is named`, 'Give --run alone.');
  printAnswer(run, flags.json, oneRunLines);
  return EXIT.ok;
}

function checksText(checks: readonly Check[]): string {
  const failed = checks.filter(({ success }) => !success);
  const passed = `${checks.length - failed.length} passed`;
  return failed.length === 0
    ? passed
    : `${passed}, ${failed.length} failed: ${failed.map(checkText).join(', ')}`;
}

function fileText({ name, size, version }: NonNullable<RunDataset['fileVersions']>[number]): string {
  const label = labelOf(name.replace(/^(file:\/\/)?\//, 'file:/'));
  return [label, size !== undefined && counted(size, 'byte'), version && `version ${version}`]
    .filter(Boolean)
    .join(', ');
}

function datasetRows(verb: string, use: RunDataset, listsFiles: boolean): string[][] {
  const { dataset, checks, fileCount = 0 } = use;
  const files: NonNullable<RunDataset['fileVersions']> =
    use.fileVersions ?? use.files?.map((name) => ({ name })) ?? [];
  const more =
    fileCount > files.length && files.length > 0 ? [`and ${grouped(fileCount - files.length)} more`] : [];
  const names = listsFiles ? [...files.map(fileText), ...more] : [];
  return [
    [verb, [labelOf(dataset), ...extentText(use)].join(', ')],
    ...names.map((file) => ['', `  ${file}`]),
    ...(checks === undefined ? [] : [['checks', checksText(checks)]]),
  ];
}

function runRows(run: JobRun, isOther: (output: RunDataset) => boolean, listsFiles = false): string[][] {
  const { parent, nominalTime, code, state, rowsCommitted, error, gaps = [] } = run;
  const optional = (label: string, text: string | false | undefined): string[][] =>
    text ? [[label, text]] : [];
  return [
    ['run', run.id],
    ['job', `${run.job}${run.owners.length === 0 ? '' : ` (${ownersText(run.owners)})`}`],
    ...optional('parent', parent && `${parent.job}, run ${parent.run}`),
    ...optional('for', nominalTime && nominalText(nominalTime)),
    ...optional('code', code && codeText(code)),
    ...run.inputs.flatMap((input) => datasetRows('read', input, listsFiles)),
    ...run.outputs
      .filter((output) => !isOther(output))
      .flatMap((output) => datasetRows('wrote', output, listsFiles)),
    ...run.outputs.filter(isOther).flatMap((output) => datasetRows('also wrote', output, listsFiles)),
    ...optional(
      'committed',
      state !== 'COMPLETE' && rowsCommitted !== undefined && counted(rowsCommitted, 'row'),
    ),
    ...optional('error', error && firstLine(error)),
    ...gaps.map((gap) => ['not traced', firstLine(gap)]),
  ];
}

function headingOf({ state, at, startedAt }: JobRun): string {
  const isTimed = startedAt !== undefined && state !== 'RUNNING';
  return `${state} at ${timeText(at)}${isTimed ? `, after ${duration(Date.parse(at) - Date.parse(startedAt))}` : ''}`;
}

function oneRunLines(run: OneRun): string[] {
  const { parent, parentRun, children, code } = run;
  const unknown = [parent === undefined && 'parent', code?.version === undefined && 'commit'].filter(Boolean);
  const briefly = (each: JobRun): string[] => [each.job, each.id, headingOf(each)];
  return [
    ...section(headingOf(run), aligned(runRows(run, () => false, true))).slice(1),
    ...section('Parent', aligned(parentRun === undefined ? [] : [briefly(parentRun)])),
    ...section('Children', aligned(children.map(briefly))),
    ...(unknown.length === 0 ? [] : ['', `Its events name no ${unknown.join(' and no ')}.`]),
  ];
}

function historyLines(history: RunHistory & { readonly total: number }, now: number): string[] {
  const { kind, id, lastCompleteAt, checks, runs, total } = history;
  const [title, done] = kind === 'dataset' ? [labelOf(id), 'written'] : [`${kind} ${id}`, 'completed'];
  const never = kind === 'dataset' ? 'No run that completed has written it.' : 'No run of it has completed.';
  const isOther = ({ dataset }: RunDataset): boolean => kind === 'dataset' && dataset !== id;
  return [
    title,
    lastCompleteAt === undefined ? never : `Last ${done} at ${withAge(lastCompleteAt, now)}.`,
    ...(checks.length === 0 ? [] : [`Latest checks: ${checksText(checks)}.`]),
    ...runs.flatMap((run) => section(headingOf(run), aligned(runRows(run, isOther)))),
    ...(total > runs.length
      ? ['', `${grouped(runs.length)} of ${counted(total, 'run')}; --limit shows more.`]
      : []),
  ];
}
