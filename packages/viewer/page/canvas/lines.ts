import type { WireKind } from '../../src/model/wires.ts';
import { classes, svg } from '../elements/dom.ts';
import { ICONS, type IconName } from '../elements/icons.ts';
import type { Point, Rect } from './layout.ts';

const BADGES: Partial<Record<WireKind, IconName>> = { masked: 'lock', manual: 'pencil' };
const ARROW_LENGTH = 7;
/** A wire that runs back, in a cycle, keeps clear of the one that runs forward. */
const RETURN_OFFSET = 10;

/** Where a wire enters and leaves each thing on its way. */
export function stopsBetween(from: Rect, lanes: readonly Rect[], to: Rect): Point[] {
  const isForward = from.x < to.x;
  const crossing = ({ x, y, width, height }: Rect): Point[] =>
    (isForward ? [x, x + width] : [x + width, x]).map((edge) => ({
      x: edge,
      y: y + height / 2 + (isForward ? 0 : RETURN_OFFSET),
    }));
  return [from, ...lanes, to].flatMap(crossing).slice(1, -1);
}

function curveThrough(stops: readonly Point[]): string {
  return stops
    .map(({ x, y }, at) => {
      const last = stops[at - 1];
      if (last === undefined) return `M${x} ${y}`;
      const middle = (last.x + x) / 2;
      return `C${middle} ${last.y} ${middle} ${y} ${x} ${y}`;
    })
    .join('');
}

function badge(name: IconName, from: Point, to: Point): SVGElement {
  return svg(
    'g',
    { class: 'badge', transform: `translate(${(from.x + to.x) / 2} ${(from.y + to.y) / 2})` },
    svg('circle', { r: 9 }),
    svg('path', { d: ICONS[name], transform: 'scale(.75) translate(-8 -8)' }),
  );
}

/** Each kind has its own stroke, so that none is told by colour alone. The legend is drawn with this too. */
export function line(kind: WireKind, stops: readonly Point[], isLit: boolean, hasBadge: boolean): SVGElement {
  const [before, tip] = stops.slice(-2) as [Point, Point];
  const base = { x: tip.x - Math.sign(tip.x - before.x) * ARROW_LENGTH, y: tip.y };
  const d = curveThrough([...stops.slice(0, -1), base]);
  const badgeName = hasBadge && BADGES[kind];
  return svg(
    'g',
    { class: classes('wire', kind, isLit && 'lit') },
    svg('path', { class: 'stroke', d }),
    kind === 'masked' && svg('path', { class: 'hollow', d }),
    svg('path', { class: 'arrow', d: `M${tip.x} ${tip.y}L${base.x} ${tip.y - 4}v8Z` }),
    badgeName && badge(badgeName, before, base),
  );
}
