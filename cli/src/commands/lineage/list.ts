import { counted, quoted } from '@faucet/core';
import { isRestrictedId, type Listing, type Tag } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { answerTo, type QueryFlags } from './events/graph-source.ts';
import { aligned, labelOf, ownersText, placeText, printAnswer, section } from './text/wording.ts';

export async function list(
  session: Session,
  pattern: string | undefined,
  flags: QueryFlags,
): Promise<number> {
  const { found } = await answerTo<'list'>(session, flags, { kind: 'list', pattern });
  printAnswer(found, flags.json, () => listingLines(found, pattern));
  return EXIT.ok;
}

function tagsText(tags: readonly Tag[]): string {
  return tags.map(({ key, value }) => `${key}=${value}`).join(', ');
}

function listingLines({ datasets, jobs, columns, tags }: Listing, pattern: string | undefined): string[] {
  const sections = {
    Datasets: datasets.map((each) => [
      labelOf(each.id),
      each.removed
        ? `removed by ${each.removed.by}`
        : each.columns === 0
          ? `columns ${isRestrictedId(each.id) ? 'restricted' : 'unknown'}`
          : counted(each.columns, 'column'),
      ownersText(each.owners),
      tagsText(each.tags),
    ]),
    Jobs: jobs.map((job) => [job.id, job.producer, ownersText(job.owners), tagsText(job.tags)]),
    // Every column of every dataset would bury the rest.
    Columns: (pattern === undefined ? [] : columns).map(({ dataset, name, type = '', tags }) => [
      placeText({ dataset, column: name }),
      type,
      tagsText(tags),
    ]),
    Tags: tags.map((tag) => {
      const holders = [
        [tag.datasets, 'dataset'],
        [tag.columns, 'column'],
        [tag.jobs, 'job'],
      ] as const;
      return [
        tagsText([tag]),
        holders.flatMap(([count, noun]) => (count === 0 ? [] : counted(count, noun))).join(', '),
      ];
    }),
  };
  const lines = Object.entries(sections).flatMap(([heading, rows]) => section(heading, aligned(rows)));
  if (lines.length > 0) return lines.slice(1);
  return [
    pattern === undefined ? 'These events name nothing.' : `No name in these events fits ${quoted(pattern)}.`,
  ];
}
