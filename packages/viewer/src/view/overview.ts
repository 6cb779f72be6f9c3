import { isRestricted } from '@faucet/graph';
import { RUN_MARKS, staleText, tagChips } from '../model/marks.ts';
import { dotted, timeText } from '../model/wording.ts';
import { type Context, failuresList, gapsList, jobLink, link, list, note } from './lists.ts';
import type { List, Overview } from './view.ts';

/** What `faucet status` says, and what it cannot judge. */
function statusLists(context: Context): List[] {
  const { atlas } = context;
  const { failures, stale, unknown } = atlas.data.staleness;
  const ran = atlas.graph.jobs
    .filter((job) => !isRestricted(job))
    .flatMap((job) => (job.lastRun ? { job, run: job.lastRun, time: Date.parse(job.lastRun.at) } : []))
    .sort((a, b) => b.time - a.time);
  return [
    failuresList(context, failures, true),
    list(context, 'Stale', stale, (each) =>
      note(
        link(atlas, { dataset: each.dataset }),
        dotted(staleText(atlas, each), ...each.owners.map(({ name }) => name)),
      ),
    ),
    list(context, 'Not judged', unknown, ({ dataset }) =>
      note(link(atlas, { dataset }), 'It has a freshness limit, but no run that writes it is known.'),
    ),
    list(context, 'Latest runs', ran, ({ job, run }) =>
      note(jobLink(atlas, job), dotted(RUN_MARKS[run.state].label, timeText(run.at))),
    ),
  ];
}

/** What the panel shows while nothing is selected. */
export function overview(context: Context): Overview {
  const { atlas } = context;
  const { datasets, jobs } = atlas.graph;
  const { judgedAt, skipped, staleness } = atlas.data;
  const unsound = datasets.filter(({ checks }) => checks.some(({ success }) => !success));
  const tagged = datasets.flatMap(({ id, tags, columns }) =>
    [{ name: undefined, tags }, ...columns]
      .filter((each) => each.tags.length > 0)
      .map((each) => ({ dataset: id, column: each.name, tags: each.tags })),
  );
  return {
    datasets: datasets.length,
    jobs: jobs.length,
    columns: datasets.reduce((sum, { columns }) => sum + columns.length, 0),
    judgedAt,
    withoutLimit: staleness.withoutLimit,
    skipped,
    lists: [
      ...statusLists(context),
      list(context, 'Failed checks', unsound, ({ id }) => note(link(atlas, { dataset: id }))),
      list(context, 'Tagged', tagged, ({ tags, ...place }) => note(link(atlas, place, tagChips(tags)))),
      gapsList(context, jobs),
    ],
  };
}
