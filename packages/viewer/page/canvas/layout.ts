import { Graph, layout } from '@dagrejs/dagre';
import { keyOf } from '../../src/model/subject.ts';
import { routeKeyOf, type Wire } from '../../src/model/wires.ts';

export interface Point {
  readonly x: number;
  readonly y: number;
}

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** From its top left corner. */
export interface Rect extends Point, Size {}

export interface Layout {
  readonly boxes: ReadonlyMap<string, Rect>;
  /** For each route, the gaps through which it passes other boxes, from its start to its end. */
  readonly lanes: ReadonlyMap<string, readonly Rect[]>;
}

/** The keys of the boxes at which a wire starts and ends. */
export function endsOf({ job, dataset, side }: Wire): [string, string] {
  const [ofJob, ofDataset] = [keyOf({ job }), keyOf({ dataset })];
  return side === 'inputs' ? [ofDataset, ofJob] : [ofJob, ofDataset];
}

export function layOut(sizes: ReadonlyMap<string, Size>, routes: readonly Wire[]): Layout {
  // Numbers, so that no name from an event becomes a property's name in the library.
  const ids = new Map([...sizes.keys()].map((key, at) => [key, String(at)]));
  const edgeOf = (wire: Wire): [string, string] =>
    endsOf(wire).map((key) => ids.get(key)) as [string, string];
  const graph = new Graph().setGraph({ rankdir: 'LR', ranksep: 44, nodesep: 34, edgesep: 18 });
  for (const [key, size] of sizes) graph.setNode(ids.get(key)!, { ...size });
  for (const wire of routes) graph.setEdge(...edgeOf(wire), {});
  if (sizes.size > 0) layout(graph);

  const boxes = new Map<string, Rect>();
  const rankWidths = new Map<number, number>();
  for (const [key, { width, height }] of sizes) {
    const { x, y }: Point = graph.node(ids.get(key)!);
    boxes.set(key, { x: x - width / 2, y: y - height / 2, width, height });
    rankWidths.set(x, Math.max(width, rankWidths.get(x) ?? 0));
  }
  const lanesOf = (wire: Wire): Rect[] =>
    (graph.edge(...edgeOf(wire)).points as Point[]).slice(1, -1).flatMap(({ x, y }) => {
      const width = rankWidths.get(x);
      return width === undefined ? [] : [{ x: x - width / 2, y, width, height: 0 }];
    });
  return { boxes, lanes: new Map(routes.map((wire) => [routeKeyOf(wire), lanesOf(wire)])) };
}

export function boundsOf(rects: readonly Rect[]): Rect {
  const x = Math.min(...rects.map((rect) => rect.x));
  const y = Math.min(...rects.map((rect) => rect.y));
  const width = Math.max(...rects.map((rect) => rect.x + rect.width)) - x;
  return { x, y, width, height: Math.max(...rects.map((rect) => rect.y + rect.height)) - y };
}

export function centreOf({ x, y, width, height }: Rect): Point {
  return { x: x + width / 2, y: y + height / 2 };
}
