import fc from 'fast-check';
import { minute } from './support.ts';

/** Every text that belongs to a job or a dataset outside `SEEN` has this in it. */
export const CANARY = /canary/i;
export const canariesIn = (value) => JSON.stringify(value).match(/.{0,60}canary.{0,20}/gi) ?? [];
export const SEEN = ['team', 'db://team'];

const DATASETS = [
  ...['a', 'b', 'c', 'd', 'e/*.csv'].map((name) => ({ namespace: 'db://team', name })),
  ...['canary_x', 'canary_y', 'canary_z/*'].map((name) => ({ namespace: 'db://canary', name })),
];
const JOBS = [
  ...['load', 'load::part', 'report'].map((name) => ({ namespace: 'team', name })),
  ...['canary_job', 'canary_job::part'].map((name) => ({ namespace: 'canary_team', name })),
];
const isSeen = ({ namespace }) => SEEN.includes(namespace);
const columnsOf = (dataset) => (isSeen(dataset) ? ['id', 'email'] : ['canary_id', 'canary_email']);

export function eventsOfSeed(seed, count) {
  const [numbers] = fc.sample(fc.infiniteStream(fc.noBias(fc.nat())), { seed, numRuns: 1 });
  const below = (limit) => numbers.next().value % limit;
  const pick = (list) => list[below(list.length)];
  const sometimes = (oneIn, value) => (below(oneIn) === 0 ? value : undefined);
  const some = (list, most) => [...new Set(Array.from({ length: below(most + 1) }, () => pick(list)))];

  function described(dataset, text) {
    const own = isSeen(dataset) ? 'plain' : 'canary';
    const assertion = {
      assertion: text,
      name: `${text} check`,
      column: columnsOf(dataset)[0],
      success: below(3) > 0,
    };
    return {
      schema: sometimes(2, { fields: columnsOf(dataset).map((name) => ({ name, type: own })) }),
      documentation: sometimes(4, { description: own }),
      ownership: sometimes(2, { owners: [{ name: isSeen(dataset) ? 'us' : 'them' }] }),
      tags: sometimes(4, { tags: [{ key: 'pii', value: own, field: columnsOf(dataset)[1] }] }),
      faucet_freshness: sometimes(9, { maxAgeSecs: 600 }),
      dataQualityAssertions: sometimes(7, { assertions: [assertion] }),
      symlinks: sometimes(30, {
        identifiers: [{ namespace: 'db://canary', name: `canary_${dataset.name}`, type: 'TABLE' }],
      }),
      other: { text: 'canary' },
    };
  }

  function written(dataset, inputs, text) {
    const source = (at) => (from) => ({
      ...from,
      field: columnsOf(from)[at],
      transformations: [
        { type: pick(['DIRECT', 'DIRECT', 'INDIRECT']), masking: below(5) === 0, description: text },
      ],
    });
    const sources = (at) =>
      some(
        inputs.length > 0 ? inputs : [pick(DATASETS.filter((each) => text === 'canary' || isSeen(each)))],
        2,
      ).map(source(at));
    const fields = Object.fromEntries(
      columnsOf(dataset).map((name, at) => [name, { inputFields: sources(at) }]),
    );
    if (below(25) === 0) fields[columnsOf(dataset)[0]].inputFields.push({ broken: 'canary' });
    const explicit = { inputs: [...some(inputs, 1).map((each) => ({ ...each, type: 'DATASET' }))] };
    const change = pick(['OVERWRITE', 'OVERWRITE', 'DROP', 'TRUNCATE', 'RENAME']);
    const facets = {
      ...described(dataset, text),
      columnLineage: below(4) > 0 ? { fields } : undefined,
      lineage: sometimes(12, explicit),
      lifecycleStateChange: sometimes(6, {
        lifecycleStateChange: change,
        previousIdentifier: change === 'RENAME' ? pick(inputs) : undefined,
      }),
    };
    return { ...dataset, facets };
  }

  function shapeOf(job) {
    const [inputs, outputs] = [some(DATASETS, 2), some(DATASETS, 2)];
    const make = (text) => ({
      job: {
        ...job,
        facets: {
          sql: { query: text },
          ownership: { owners: [{ name: isSeen(job) ? 'us' : 'them' }] },
          jobType: {
            processingType: 'BATCH',
            integration: pick(['faucet', isSeen(job) ? 'spark' : 'canary']),
          },
          sourceCodeLocation: { type: 'git', url: isSeen(job) ? 'git://plain' : 'git://canary' },
          faucet_extractionError: sometimes(12, { errors: [{ errorMessage: text }] }),
        },
      },
      inputs: inputs.map((each) => ({ ...each, facets: described(each, text) })),
      outputs: outputs.map((each) => written(each, inputs, text)),
      text,
    });
    return make([job, ...inputs, ...outputs].every(isSeen) ? 'plain' : 'canary');
  }

  const shapes = JOBS.flatMap((job) => Array.from({ length: 1 + below(2) }, () => shapeOf(job)));
  const events = [];
  for (let nth = 0; nth < count; nth++) {
    const { text, ...shape } = pick(shapes);
    const producer = isSeen(shape.job) ? 'urn:plain' : 'urn:canary';
    const base = (at) => ({
      eventTime: minute(nth * 4 + at),
      producer,
      schemaURL: 'https://openlineage.io/spec/2-0-2/OpenLineage.json',
    });
    const kind = below(14);
    if (kind === 0) events.push({ ...base(0), ...shape });
    else if (kind === 1) {
      const dataset = pick(DATASETS);
      const facets = {
        ...described(dataset, 'plain'),
        lifecycleStateChange: sometimes(2, { lifecycleStateChange: 'DROP' }),
      };
      events.push({ ...base(0), producer: 'urn:plain', dataset: { ...dataset, facets } });
    } else {
      const runId = `01936893-9751-7a91-a2a0-${String(nth).padStart(12, '0')}`;
      const parent = sometimes(4, {
        job: pick(JOBS),
        run: { runId: '01936893-9751-7a91-a2a0-000000000000' },
      });
      const ends = pick([
        ['COMPLETE'],
        ['COMPLETE'],
        ['COMPLETE'],
        ['COMPLETE'],
        ['FAIL'],
        ['COMPLETE', 'FAIL'],
        [],
      ]);
      events.push({
        ...base(0),
        eventType: 'START',
        run: { runId, facets: { parent } },
        job: { ...shape.job, facets: { jobType: shape.job.facets.jobType } },
      });
      for (const [at, eventType] of ends.entries()) {
        const errorMessage = eventType === 'FAIL' ? { message: text, programmingLanguage: 'sql' } : undefined;
        const outputs = shape.outputs.map((each) => ({
          ...each,
          outputFacets: { outputStatistics: { rowCount: below(5) } },
        }));
        events.push({
          ...base(at + 1),
          eventType,
          run: { runId, facets: { errorMessage } },
          ...shape,
          outputs,
        });
      }
    }
  }
  return JSON.parse(JSON.stringify(events));
}

/** The events of a few jobs over a few datasets, in two teams' namespaces, with every facet that the graph reads. */
export const randomEvents = (mostRuns) =>
  fc
    .tuple(fc.noBias(fc.noShrink(fc.integer())), fc.integer({ min: 1, max: mostRuns }))
    .map(([seed, runs]) => eventsOfSeed(seed, runs));
