import { byId } from '../model/collections.ts';
import type { Dataset, Graph } from '../model/model.ts';
import { type ExposedPlace, type Exposure, exposure, withColumnsBehind } from './exposure.ts';
import type { Place } from './steps.ts';
import { columnNamed } from './trace.ts';

export interface Copy extends ExposedPlace {
  readonly deadLetters?: true;
  readonly lastWrittenAt?: string;
}

export interface Copies extends Exposure {
  readonly start: Place;
  /** Without the dataset itself, unless the values were copied into another of its columns. */
  readonly places: readonly Copy[];
}

/** Every place that ever received a dataset's values, or one column's, and may hold them still. */
export function copies(graph: Graph, dataset: Dataset, typedColumn?: string): Copies {
  const column = typedColumn === undefined ? undefined : columnNamed(dataset, typedColumn);
  const start = { dataset: dataset.id, column };
  const found = exposure(graph, withColumnsBehind(graph, [start]));
  const datasets = byId(graph.datasets);
  const isStart = (place: Place): boolean =>
    place.dataset === dataset.id && (column === undefined || place.column === column);
  return {
    start,
    ...found,
    places: found.places
      .filter((place) => !isStart(place))
      .map((place) => {
        const { deadLetters, lastWrittenAt } = datasets.get(place.dataset)!;
        return { ...place, deadLetters, lastWrittenAt };
      }),
  };
}
