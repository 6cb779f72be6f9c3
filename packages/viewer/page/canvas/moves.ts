import { boxKeyOf, type Subject } from '../../src/model/subject.ts';
import { centreOf, endsOf, type Point } from './layout.ts';
import type { Picture } from './picture.ts';

export const ARROWS: ReadonlyMap<string, Point> = new Map([
  ['ArrowLeft', { x: -1, y: 0 }],
  ['ArrowRight', { x: 1, y: 0 }],
  ['ArrowUp', { x: 0, y: -1 }],
  ['ArrowDown', { x: 0, y: 1 }],
]);

/**
 * Where an arrow key leads. Up and down stay in line; left and right follow a wire, a lit one first,
 * and with none go to the nearest box, so that every box can be reached.
 */
export function nextStop(picture: Picture, from: Subject, arrow: Point): Subject | undefined {
  const { scene, boxes } = picture;
  const here = boxKeyOf(from);
  const origin = centreOf(picture.rectOf(from)!);
  const joined = new Set(
    scene.routes
      .map(endsOf)
      .filter((ends) => ends.includes(here))
      .flat(),
  );
  const candidates = [...boxes.stops].flatMap(([key, { subject }]) => {
    const { x, y } = centreOf(picture.rectOf(subject)!);
    const [dx, dy] = [Math.round(x - origin.x), y - origin.y];
    if (dx * arrow.x + dy * arrow.y <= 0 || (arrow.x === 0 && dx !== 0)) return [];
    const isOnPath = boxes.lit.has(here) && boxes.lit.has(key);
    const isColumn = subject.column !== undefined;
    if (arrow.x !== 0 && isColumn && !isOnPath) return [];
    const rank = arrow.x === 0 ? 0 : !joined.has(boxKeyOf(subject)) ? 3 : !isOnPath ? 2 : Number(!isColumn);
    return [{ subject, rank, distance: Math.hypot(dx, dy) }];
  });
  return candidates.sort((a, b) => a.rank - b.rank || a.distance - b.distance)[0]?.subject;
}
