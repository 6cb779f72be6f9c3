import { type Dataset, isRestricted, type Job, once } from '@faucet/graph';
import { RUN_MARKS, staleText, tagChips } from '../model/marks.ts';
import { dotted, timeText } from '../model/wording.ts';
import { type Context, failuresList, gapsList, jobLink, link, list, note } from './lists.ts';
import type { List, Overview } from './view.ts';

// A server's graphs share most of their jobs.
const lastRunOf = once((job: Job) => {
  const run = job.lastRun;
  return run && { job, state: run.state, at: run.at, time: Date.parse(run.at) };
});
const isTagged = ({ tags }: Pick<Dataset, 'tags'>): boolean => tags.length > 0;

/** What `faucet status` says, and what it cannot judge. */
function statusLists(context: Context): List[] {
  const { atlas } = context;
  const { failures, stale, unknown } = atlas.data.staleness;
  const ran = atlas.graph.jobs
    .filter((job) => !isRestricted(job))
    .flatMap((job) => lastRunOf(job) ?? [])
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
    list(context, 'Latest runs', ran, ({ job, state, at }) =>
      note(jobLink(atlas, job), dotted(RUN_MARKS[state].label, timeText(at))),
    ),
  ];
}

/** What the panel shows while nothing is selected. */
export function overview(context: Context): Overview {
  const { atlas } = context;
  const { datasets, jobs } = atlas.graph;
  const { judgedAt, skipped, staleness } = atlas.data;
  const unsound = datasets.filter(({ checks }) => checks.some(({ success }) => !success));
  const tagged = datasets
    .filter((each) => isTagged(each) || each.columns.some(isTagged))
    .flatMap(({ id, tags, columns }) =>
      [{ name: undefined, tags }, ...columns]
        .filter(isTagged)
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
