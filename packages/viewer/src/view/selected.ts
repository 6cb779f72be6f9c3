import { type Dataset, type Job, runHistory } from '@faucet/graph';
import type { Atlas } from '../model/atlas.ts';
import { maskingChips, NOT_TRACED, ownerChips, REMOVALS, staleText, tagChips } from '../model/marks.ts';
import type { Path } from '../model/path.ts';
import type { Subject } from '../model/subject.ts';
import { present, timeText } from '../model/wording.ts';
import {
  type Context,
  checksList,
  failuresList,
  gapsList,
  jobsList,
  list,
  runsList,
  sqlList,
} from './lists.ts';
import { columnLists, reachLists } from './trace-lists.ts';
import type { Selected } from './view.ts';

type Own = Pick<Selected, 'description' | 'facts' | 'lists'>;

const EVIDENCE: Record<Job['evidence'], string> = {
  run: 'A completed run',
  static: 'Its definition; it has not run',
  manual: 'A manual declaration',
  attempt: 'A run that never completed',
};

function ofJob(context: Context, job: Job, traces: Path['traces']): Own {
  const { atlas } = context;
  return {
    description: job.description,
    facts: {
      Owners: ownerChips(job.owners),
      Tags: tagChips(job.tags),
      Producer: job.manual ? undefined : job.producer,
      'Known from': EVIDENCE[job.evidence],
      Reason: job.manual?.reason,
      Confirmed: job.manual?.confirmed,
    },
    lists: [
      failuresList(context, atlas.failuresOf(job.id), false),
      ...reachLists(context, { job: job.id }, traces),
      gapsList(context, [job]),
      sqlList(context, [job]),
      runsList(context, runHistory(atlas.graph, job).runs),
    ],
  };
}

function ofDataset(context: Context, dataset: Dataset, traces: Path['traces']): Own {
  const { atlas } = context;
  const { id, lastWrittenAt, lastReadAt, removed } = dataset;
  const untraced = atlas.untracedIn(id);
  const writers = atlas.jobsWith('outputs', id);
  return {
    description: dataset.description,
    facts: {
      Owners: ownerChips(dataset.owners),
      Tags: tagChips(dataset.tags),
      'Also named': dataset.aliases.map(({ namespace, name }) => `${namespace} ${name}`),
      'Last written': lastWrittenAt && timeText(lastWrittenAt),
      'Last read': lastReadAt && timeText(lastReadAt),
      Gone: removed && `${REMOVALS[removed.by]} at ${timeText(removed.at)}`,
    },
    lists: [
      list(context, 'Schema', dataset.columns, (column) => {
        const { name, type, description } = column;
        const subject = { dataset: id, column: name };
        const chips = present(
          ...tagChips(atlas.tagsOf(id, column)),
          ...maskingChips(atlas, subject),
          untraced.has(name) && NOT_TRACED,
        );
        return { kind: 'column', subject, chips, type, description };
      }),
      ...reachLists(context, { dataset: id }, traces),
      gapsList(context, writers, id),
      checksList(context, dataset.checks),
      runsList(context, runHistory(atlas.graph, dataset).runs, id),
      sqlList(context, writers),
      jobsList(context, 'Written by', writers),
      jobsList(context, 'Read by', atlas.jobsWith('inputs', id)),
    ],
  };
}

function ofColumn(context: Context, dataset: Dataset, name: string, traces: Path['traces']): Own {
  const { atlas } = context;
  const { id, columns, checks, owners } = dataset;
  const column = columns.find((each) => each.name === name)!;
  const place = { dataset: id, column: name };
  const tags = atlas.tagsOf(id, column);
  const writers = column.writtenBy.flatMap((job) => atlas.jobs.get(job) ?? []);
  return {
    description: column.description,
    facts: {
      Type: column.type,
      Values: maskingChips(atlas, place),
      Source: present(atlas.untracedIn(id).has(name) && NOT_TRACED),
      Tags: tagChips(tags),
      Owners: ownerChips(owners),
    },
    lists: [
      ...columnLists(context, place, tags.length > 0, traces),
      gapsList(context, atlas.jobsWith('outputs', id), id),
      checksList(
        context,
        checks.filter((check) => check.column === name),
      ),
      sqlList(context, writers),
      jobsList(context, 'Written by', writers),
    ],
  };
}

function ofSubject(context: Context, subject: Subject, traces: Path['traces']): Own {
  const { job, dataset, column } = subject;
  const restricted = context.atlas.restricted(subject);
  if (restricted !== undefined)
    return {
      description: 'Your key may not read this. Ask its owner, or whoever runs the server.',
      facts: { Owners: ownerChips(restricted.owners) },
      lists: reachLists(context, subject, traces),
    };
  if (job !== undefined) return ofJob(context, context.atlas.jobs.get(job)!, traces);
  const found = context.atlas.datasets.get(dataset)!;
  return column === undefined ? ofDataset(context, found, traces) : ofColumn(context, found, column, traces);
}

function staleNotice(atlas: Atlas, { dataset }: Subject): Selected['stale'] {
  const stale = dataset === undefined ? undefined : atlas.stale.get(dataset);
  return (
    stale && { text: staleText(atlas, stale), cause: stale.reason === 'overdue' ? undefined : stale.cause }
  );
}

/** What the panel shows of a job, a dataset or a column. */
export function selected(context: Context, subject: Subject, { traces }: Path): Selected {
  const { atlas } = context;
  const own = ofSubject(context, subject, traces);
  return {
    ...own,
    subject,
    caption: atlas.captionOf(subject),
    label: subject.job ?? atlas.labelOf(subject.dataset),
    stale: staleNotice(atlas, subject),
    facts: { ...own.facts, 'Owners downstream': traces.downstream.owners.map((text) => ({ text })) },
  };
}
