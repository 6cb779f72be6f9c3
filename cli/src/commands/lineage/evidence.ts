import { extname } from 'node:path';
import type { Clock } from '@faucet/config';
import { counted } from '@faucet/core';
import type { EvidenceReport, EvidenceStep, Place } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import { timeOf } from '../../lineage.ts';
import type { Session } from '../../session.ts';
import { answerTo, type QueryFlags, typed } from './events/graph-source.ts';
import { type Block, toHtml, toMarkdown } from './text/report-formats.ts';
import { checkText, codeText, extentText, jsonText, nominalText, ownersText } from './text/wording.ts';
import { save } from './view.ts';

interface EvidenceFlags extends QueryFlags {
  readonly column?: string;
  readonly asOf?: Clock;
  readonly output?: string;
}

export async function evidence(session: Session, name: string, flags: EvidenceFlags): Promise<number> {
  const { output } = flags;
  const asOf = flags.asOf && timeOf(flags.asOf);
  const question = { kind: 'evidence', ...typed(name), column: flags.column, asOf } as const;
  const { found, skipped } = await answerTo<'evidence'>(session, flags, question);
  const unread = {
    dataset: found.subject.dataset,
    gap: `${counted(skipped.count, 'event')} could not be read, and may bear on this.`,
  };
  const report = skipped.count === 0 ? found : { ...found, gaps: [...found.gaps, unread] };
  const extension = extname(output ?? '').toLowerCase();
  const render = extension === '.html' || extension === '.htm' ? toHtml : toMarkdown;
  const text = flags.json || extension === '.json' ? jsonText(report) : render(blocksOf(report));
  if (output === undefined) process.stdout.write(text);
  else await save(output, text, session);
  return EXIT.ok;
}

/** In full, as the report must not depend on the folder that it is made in. */
function fullPlace({ dataset, column }: Place): string {
  return column === undefined ? dataset : `${dataset}, column ${column}`;
}

function table(header: readonly string[], rows: readonly (readonly string[])[]): Block[] {
  return rows.length === 0 ? [] : [{ header, rows }];
}

function factsOf({ job, producer, owners, run, manual }: EvidenceStep): string[][] {
  const amounts = (verb: string, side: 'inputs' | 'outputs'): string[][] =>
    (run?.[side] ?? []).map((use) => [
      verb,
      [use.dataset, ...extentText(use), ...(use.change ? [use.change] : []), ...(use.files ?? [])].join(', '),
    ]);
  const facts = [
    ['Job', `${job} (${producer})`],
    ['Owners', ownersText(owners)],
    ['Declared', manual?.reason],
    ['Run', run?.id],
    ['Started', run?.startedAt],
    ['Completed', run?.at],
    ['For', run?.nominalTime && nominalText(run.nominalTime)],
    ['Parent', run?.parent && `${run.parent.job}, run ${run.parent.run}`],
    ['Code', run?.code && codeText(run.code)],
    ...amounts('Read', 'inputs'),
    ...amounts('Wrote', 'outputs'),
  ];
  return facts.filter((fact): fact is string[] => Boolean(fact[1]));
}

function stepBlocks(step: EvidenceStep, at: number): Block[] {
  const edges = step.edges.map(({ from, to, kind, subtypes, masked, description = '' }) => [
    from.column ?? '(all rows)',
    to === undefined ? '' : fullPlace(to),
    [
      kind === 'possible' ? 'not traced' : kind,
      ...subtypes.map((each) => each.toLowerCase()),
      ...(masked ? ['masked'] : []),
    ].join(', '),
    description,
  ]);
  const checks = step.checks.map((check) => [
    checkText(check),
    check.success ? 'passed' : 'FAILED',
    `${check.job}, run ${check.run}`,
    check.at,
  ]);
  return [
    { level: 3, heading: `${at + 1}. ${step.dataset}` },
    ...table(['Fact', 'Value'], factsOf(step)),
    ...table(['Column', 'From', 'How', 'Expression'], edges),
    ...(step.sql === undefined ? [] : [{ code: step.sql }]),
    ...table(['Check', 'Result', 'By', 'At'], checks),
  ];
}

function blocksOf({ subject, asOf, sources, steps, gaps }: EvidenceReport): Block[] {
  const counts = [
    counted(sources.length, 'source'),
    counted(steps.length, 'step'),
    counted(gaps.length, 'gap'),
  ];
  return [
    { level: 1, heading: `Evidence for ${fullPlace(subject)}` },
    {
      text: `${asOf === undefined ? '' : `As of ${asOf}: `}${counts.join(', ')}. It rests on OpenLineage events, and shows nothing of a job that sent none.`,
    },
    { level: 2, heading: 'Sources' },
    ...(sources.length === 0
      ? [{ text: 'None is known.' }]
      : table(
          ['No known job had written'],
          sources.map((place) => [fullPlace(place)]),
        )),
    { level: 2, heading: 'Steps' },
    ...(steps.length === 0 ? [{ text: 'None is known.' }] : steps.flatMap(stepBlocks)),
    { level: 2, heading: 'Gaps' },
    ...(gaps.length === 0
      ? [{ text: 'None.' }]
      : table(
          ['Dataset', 'Job', 'Gap'],
          gaps.map(({ dataset, job = '', gap }) => [dataset, job, gap]),
        )),
  ];
}
