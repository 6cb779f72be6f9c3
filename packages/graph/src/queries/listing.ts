import { compareText, groupBy } from '../model/collections.ts';
import type { Column, Dataset, Graph, Job, Name, Tag } from '../model/model.ts';
import { fitsPattern, fullName } from '../model/names.ts';

export interface Listing {
  readonly datasets: readonly (Pick<
    Dataset,
    'id' | 'aliases' | 'tags' | 'owners' | 'lastWrittenAt' | 'removed'
  > & {
    readonly columns: number;
  })[];
  readonly jobs: readonly Pick<Job, 'id' | 'producer' | 'pipeline' | 'aliases' | 'tags' | 'owners'>[];
  readonly columns: readonly (Pick<Column, 'name' | 'type' | 'tags'> & { readonly dataset: string })[];
  /** With how many of each kind have it. */
  readonly tags: readonly (Tag & {
    readonly datasets: number;
    readonly columns: number;
    readonly jobs: number;
  })[];
}

/** All whose name holds the pattern, in any case. A `*` in it stands for any text. */
export function listing(graph: Graph, pattern = ''): Listing {
  const parts = ['', ...pattern.toLowerCase().split('*'), ''];
  const fits = (text: string | undefined): boolean =>
    text !== undefined && fitsPattern(text.toLowerCase(), parts);
  const isNamed = ({ id, aliases = [] }: { id: string; aliases?: readonly Name[] }): boolean =>
    fits(id) || aliases.map(fullName).some(fits);
  const columns = graph.datasets.flatMap((dataset) =>
    dataset.columns.map((column) => ({ dataset, ...column })),
  );
  const holders = { datasets: graph.datasets, columns, jobs: graph.jobs };
  const uses = Object.entries(holders).flatMap(([kind, items]) =>
    items.flatMap(({ tags }) => tags.map((tag) => ({ kind, tag, text: `${tag.key}=${tag.value}` }))),
  );
  return {
    datasets: graph.datasets
      .filter(isNamed)
      .map(({ id, aliases, tags, owners, lastWrittenAt, removed, columns: { length } }) => ({
        id,
        aliases,
        columns: length,
        tags,
        owners,
        lastWrittenAt,
        removed,
      })),
    jobs: graph.jobs
      .filter((job) => isNamed(job) || fits(job.pipeline))
      .map(({ id, producer, pipeline, aliases, tags, owners }) => ({
        id,
        producer,
        pipeline,
        aliases,
        tags,
        owners,
      })),
    // `orders.id` finds a column, and `orders` alone does not list all of that table's.
    columns: columns
      .filter(({ dataset, name }) => fits(name) || (!fits(dataset.id) && fits(`${dataset.id}.${name}`)))
      .map(({ dataset, name, type, tags }) => ({ dataset: dataset.id, name, type, tags })),
    tags: [...groupBy(uses, ({ text }) => text)]
      .filter(([text]) => fits(text))
      .sort(([a], [b]) => compareText(a, b))
      .map(([, own]) => {
        const count = (wanted: string): number => own.filter(({ kind }) => kind === wanted).length;
        return {
          ...own[0]!.tag,
          datasets: count('datasets'),
          columns: count('columns'),
          jobs: count('jobs'),
        };
      }),
  };
}
