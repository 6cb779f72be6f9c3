import { counted, grouped } from '@faucet/core';
import type { Check, FailedRun, Job, JobRun, Owner } from '@faucet/graph';
import { button, type Child, classes, html, multiline } from '../elements/dom.ts';
import { icon } from '../elements/icons.ts';
import { chip, dotted, outcomeMark, RUN_STATES, runMark, timeText } from '../elements/wording.ts';
import { GAPS, jobMark, staleText } from '../marks/marks.ts';
import type { Actions } from '../model/actions.ts';
import type { Atlas, Gap } from '../model/atlas.ts';
import type { Subject } from '../model/subject.ts';

/** Short, so that the sections below it are in reach. */
const FIRST_PAGE = 12;
const PAGE_LENGTH = 300;
const MOST_RUNS = 5;

export interface Context {
  readonly atlas: Atlas;
  readonly actions: Actions;
}

/** Nothing when there are no items. A long list comes a page at a time. */
export function listSection<Item>(
  title: string,
  items: readonly Item[],
  render: (item: Item) => Child[],
): Child {
  if (items.length === 0) return undefined;
  const list = html('ul', '');
  const addPage = (): HTMLElement => {
    const from = list.childElementCount;
    const page = items
      .slice(from, from === 0 ? FIRST_PAGE : from + PAGE_LENGTH)
      .map((item) => html('li', { tabindex: -1 }, ...render(item)));
    list.append(...page);
    const left = items.length - list.childElementCount;
    more.hidden = left === 0;
    more.textContent = `Show ${grouped(Math.min(left, PAGE_LENGTH))} more`;
    return page[0]!;
  };
  const more = button({ class: 'action' }, () => addPage().focus());
  addPage();
  const heading = html('h3', '', title, html('span', 'count', grouped(items.length)));
  return html('section', { 'aria-label': title }, heading, list, more);
}

export function description(text: string | undefined): Child {
  return text !== undefined && html('p', 'description', multiline(text));
}

export function ownerChips(owners: readonly Owner[]): HTMLElement[] {
  return owners.map(({ name, role }) => chip(role === undefined ? name : `${name} (${role})`));
}

/** Names with their values; those with none are left out. */
export function facts(
  rows: Readonly<Record<string, string | undefined | readonly HTMLElement[]>>,
): HTMLElement {
  const given = Object.entries(rows).flatMap(([name, value = '']) =>
    value.length === 0
      ? []
      : [html('dt', '', name), html('dd', '', ...(typeof value === 'string' ? [value] : value))],
  );
  return html('dl', 'facts', ...given);
}

/** A line that selects its subject. */
export function link({ atlas, actions }: Context, subject: Subject, ...ending: Child[]): HTMLElement {
  const caption = atlas.captionOf(subject);
  return button(
    { class: 'link subject' },
    () => actions.select(subject),
    icon(caption.icon),
    html('span', 'words', html('span', 'title', caption.title), html('span', 'context', caption.context)),
    html('span', 'ending', ...ending),
  );
}

export function jobsSection(context: Context, title: string, jobs: readonly Job[]): Child {
  return listSection(title, jobs, (job) => [link(context, { job: job.id }, jobMark(context.atlas, job))]);
}

export function staleNotice({ atlas, actions }: Context, dataset: string): Child {
  const stale = atlas.stale.get(dataset);
  return (
    stale &&
    html(
      'p',
      'notice',
      html('strong', '', 'Stale: '),
      stale.reason === 'overdue'
        ? staleText(atlas, stale)
        : button({ class: 'cause' }, () => actions.select(stale.cause), staleText(atlas, stale)),
    )
  );
}

export function failuresSection(context: Context, failures: readonly FailedRun[], namesJob: boolean): Child {
  return listSection('Failed', failures, ({ job: id, run }) => {
    const job = context.atlas.jobs.get(id)!;
    const { lastRun } = job;
    const isRetried = lastRun?.state === 'RUNNING' && lastRun.at >= run.at;
    return [
      namesJob && link(context, { job: id }, jobMark(context.atlas, job)),
      html(
        'p',
        namesJob ? 'detail' : '',
        dotted(
          timeText(run.at),
          isRetried && 'another run has started',
          ...job.owners.map(({ name }) => name),
        ),
      ),
      run.error !== undefined &&
        html('p', classes('detail error', !namesJob && 'flush'), multiline(run.error)),
    ];
  });
}

/** Each job once, with what its producer says it could not trace. */
export function gapsSection(context: Context, jobs: readonly Job[], dataset?: string): Child {
  const found = jobs
    .map((job): [Job, Gap[]] => [
      job,
      context.atlas.gapsOf(job, dataset === undefined ? undefined : [dataset]),
    ])
    .filter(([job, gaps]) => gaps.length > 0 || (dataset === undefined && job.gaps?.length));
  return listSection('Not traced', found, ([job, gaps]) => [
    link(context, { job: job.id }),
    html('p', 'detail', dotted(...gaps.map(({ kind }) => GAPS[kind]))),
    ...(job.gaps ?? []).map((gap) => html('p', 'detail', multiline(gap))),
  ]);
}

export function checksSection(checks: readonly Check[]): Child {
  const failedFirst = checks.toSorted((a, b) => Number(a.success) - Number(b.success));
  return listSection('Checks', failedFirst, ({ assertion, column, success }) => [
    html(
      'div',
      'line',
      success ? outcomeMark('good', 'Passed') : outcomeMark('bad', 'Failed'),
      html('span', 'title', assertion),
      html('span', 'context', column),
    ),
  ]);
}

/** With a dataset, the rows are those written to it. */
export function runsSection({ atlas }: Context, runs: readonly JobRun[], dataset?: string): Child {
  return listSection('Recent runs', runs.slice(0, MOST_RUNS), (run) => {
    const counts = run.outputs.flatMap((output) =>
      (dataset ?? output.dataset) === output.dataset ? (output.rows ?? []) : [],
    );
    const written = counts.length === 0 ? undefined : counts.reduce((a, b) => a + b);
    // Rows that a failed run wrote may never have been kept.
    const rows = run.state === 'COMPLETE' ? written : run.rowsCommitted;
    const details = [
      dataset !== undefined && atlas.jobs.get(run.job)!.name,
      rows !== undefined && `${counted(rows, 'row')}${run.state === 'COMPLETE' ? '' : ' committed'}`,
    ];
    return [
      html(
        'div',
        { class: 'line', title: `Run ${run.id}` },
        runMark(run),
        html('span', 'title', RUN_STATES[run.state].name),
        html('time', { class: 'context end', datetime: run.at }, timeText(run.at)),
      ),
      html('p', 'detail', dotted(...details)),
      run.error !== undefined && html('p', 'detail error', multiline(run.error)),
    ];
  });
}

export function sqlSection(jobs: readonly Job[]): Child {
  const withSql = jobs.filter(({ sql }) => sql !== undefined);
  return listSection('SQL', withSql, ({ name, sql }) => [
    jobs.length > 1 && html('p', 'muted', name),
    html('pre', { tabindex: 0 }, multiline(sql!)),
  ]);
}
