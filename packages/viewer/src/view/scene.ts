import { type Column, type Dataset, groupBy, isRestricted, type Job } from '@faucet/graph';
import type { Atlas } from '../model/atlas.ts';
import { GAPS, jobMark, MAYBE_CLEAR, type Mark, NOT_TRACED, staleText, stateChips } from '../model/marks.ts';
import type { Path } from '../model/path.ts';
import { fitsWhole, hiddenBeside, type Scope, scopeOf, sizeOf, withPath } from '../model/scope.ts';
import { shortNames } from '../model/short-names.ts';
import { boxKeyOf, keyOf, type Subject } from '../model/subject.ts';
import { routeKeyOf, type Wire, wiresOf } from '../model/wires.ts';
import { dotted, present, tagText } from '../model/wording.ts';
import {
  type Box,
  type DatasetBox,
  FIRST_ROWS,
  type JobBox,
  type Row,
  type Scene,
  type ViewRequest,
} from './view.ts';

/** So few datasets, with so few columns, are open from the start. */
const FEW = 12;
const LONGEST_COLUMN = 30;

/** `chosen` is the reader's own choice, if any. Among many datasets, a path opens only its own columns. */
function openColumns(
  { columns }: Dataset,
  chosen: number | undefined,
  lit: readonly Subject[],
  isFew: boolean,
): Column[] {
  if (chosen === 0) return [];
  const litNames = new Set([...new Set(lit.flatMap(({ column }) => column ?? []))].slice(0, FIRST_ROWS));
  const count = chosen ?? (columns.length <= FEW && isFew ? FEW : 0);
  return columns.filter(({ name }, at) => litNames.has(name) || at < count);
}

function doubtMark(...doubts: (string | false)[]): Mark | undefined {
  const label = dotted(...doubts);
  return label === '' ? undefined : { outcome: 'unknown', label };
}

function rowsOf(atlas: Atlas, dataset: string, columns: readonly Column[]): Row[] {
  const short = shortNames(
    columns.map(({ name }) => name),
    LONGEST_COLUMN,
  );
  const untraced = atlas.untracedIn(dataset);
  return columns.map((column) => {
    const { name, type } = column;
    const masking = atlas.maskingOf({ dataset, column: name });
    return {
      name,
      shortName: short.get(name)!,
      type,
      tags: atlas.tagsOf(dataset, column).map(tagText),
      isMasked: masking === 'masked',
      doubt: doubtMark(untraced.has(name) && NOT_TRACED.text, masking === 'unknown' && MAYBE_CLEAR.text),
    };
  });
}

function hiddenAround(atlas: Atlas, scope: Scope, subject: Subject): Box['hidden'] {
  return {
    inputs: hiddenBeside(atlas, scope, subject, 'inputs').length,
    outputs: hiddenBeside(atlas, scope, subject, 'outputs').length,
  };
}

function datasetBox(atlas: Atlas, scope: Scope, dataset: Dataset, open: readonly Column[]): DatasetBox {
  const { id, columns, checks, tags } = dataset;
  const { title, context, icon } = atlas.boxCaptionOf({ dataset: id });
  const stale = atlas.stale.get(id);
  return {
    id,
    title,
    context,
    icon,
    label: atlas.labelOf(id),
    isRestricted: isRestricted(dataset),
    marks: checks.some(({ success }) => !success) ? [{ outcome: 'bad', label: 'A check failed' }] : [],
    hidden: hiddenAround(atlas, scope, { dataset: id }),
    tags: tags.map(tagText),
    states: stateChips(atlas, id),
    stale: stale && staleText(atlas, stale),
    columnCount: columns.length,
    rows: rowsOf(atlas, id, open),
  };
}

function jobBox(atlas: Atlas, scope: Scope, job: Job): JobBox {
  const { id, evidence, producer } = job;
  const { title, context, icon, hasNamesake } = atlas.boxCaptionOf({ job: id });
  const isManual = evidence === 'manual';
  const gaps = atlas.gapsOf(job).map(({ kind }) => kind !== 'no-lineage' && GAPS[kind]);
  return {
    id,
    title,
    context: hasNamesake || isRestricted(job) ? context : isManual ? 'manual' : producer,
    icon,
    label: id,
    isRestricted: isRestricted(job),
    marks: present(doubtMark(...gaps), jobMark(atlas, job)),
    hidden: hiddenAround(atlas, scope, { job: id }),
    isManual,
  };
}

/** `around` is the focus's neighbourhood, with the boxes that the reader added. */
export function sceneOf(atlas: Atlas, request: ViewRequest, around: Scope, path: Path | undefined): Scene {
  const { selection, focus, depth } = request;
  const pathWires = path?.wires ?? [];
  const scope = selection?.column === undefined ? around : withPath(around, pathWires);
  const isDrawn = ({ job, dataset }: Wire): boolean => scope.jobs.has(job) && scope.datasets.has(dataset);
  const jobs = [...scope.jobs].map((id) => atlas.jobs.get(id)!);
  const routes = jobs.flatMap((job) => wiresOf(atlas, job)).filter(isDrawn);
  const litWires = pathWires.filter(isDrawn);
  const litRoutes = new Set(litWires.map(routeKeyOf));
  const lit: Subject[] = [
    ...present(selection),
    ...pathWires.filter(({ job }) => scope.jobs.has(job)).map(({ job }) => ({ job })),
    ...pathWires
      .filter(({ dataset }) => scope.datasets.has(dataset))
      .map(({ dataset, column }) => ({ dataset, column })),
  ];
  const litIn = groupBy(lit, ({ dataset }) => dataset);
  const isShortPath = selection?.column !== undefined && litIn.size <= FEW;
  const rows = new Map(request.rows);
  const datasets = [...scope.datasets].map((id) => {
    const dataset = atlas.datasets.get(id)!;
    const isFew = scope.datasets.size <= FEW || (isShortPath && litIn.has(id));
    return datasetBox(atlas, scope, dataset, openColumns(dataset, rows.get(id), litIn.get(id) ?? [], isFew));
  });
  const [failure] = focus === undefined ? atlas.data.staleness.failures : [];
  return {
    selection,
    focus,
    depth,
    datasets,
    jobs: jobs.map((job) => jobBox(atlas, scope, job)),
    routes,
    litWires,
    unlitWires: routes.filter((wire) => !litRoutes.has(routeKeyOf(wire))),
    lit: [...new Set([...lit.map(keyOf), ...lit.map(boxKeyOf)])],
    newestFailure: failure && { job: failure.job },
    note: focus && {
      title: atlas.boxCaptionOf(focus).title,
      hidden: {
        datasets: atlas.datasets.size - scope.datasets.size,
        jobs: atlas.jobs.size - scope.jobs.size,
      },
      pathHidden: new Set(pathWires.map(({ dataset }) => dataset).filter((id) => !scope.datasets.has(id)))
        .size,
      canGrow: sizeOf(scopeOf(atlas, focus, depth + 1)) > sizeOf(scopeOf(atlas, focus, depth)),
      canShowAll: fitsWhole(atlas),
    },
  };
}
