import { type Selection, select } from 'd3-selection';
import { type D3ZoomEvent, type ZoomTransform, zoom, zoomIdentity } from 'd3-zoom';
import { centreOf, type Point, type Rect } from './layout.ts';

const MARGIN = { x: 16, y: 24 };
const SMALLEST_READABLE = 0.45;
const NEARBY_SCALE = 0.75;
const LARGEST_FIT = 1.1;
const ZOOM_STEP = 1.3;

/** How far a span must move to lie between two bounds. */
function overhang(start: number, length: number, low: number, high: number): number {
  return Math.max(low - start, Math.min(0, high - start - length));
}

/** The middle, as near to `wanted` as can be, of a window that stays within a span. */
function middleWithin(wanted: number, window: number, start: number, length: number): number {
  const half = Math.min(window, length) / 2;
  return Math.min(Math.max(wanted, start + half), start + length - half);
}

/** Pans and zooms the world within the viewport. Rects are in the world's units. */
export class Camera {
  readonly #zoom = zoom<HTMLElement, unknown>().scaleExtent([0.05, 2.5]).clickDistance(4);
  readonly #viewport: Selection<HTMLElement, unknown, null, undefined>;
  #view: ZoomTransform = zoomIdentity;

  constructor(viewport: HTMLElement, world: HTMLElement) {
    this.#zoom.on('zoom', ({ transform }: D3ZoomEvent<HTMLElement, unknown>) => {
      this.#view = transform;
      world.style.transform = `translate(${transform.x}px, ${transform.y}px) scale(${transform.k})`;
      viewport.style.backgroundPosition = `${transform.x}px ${transform.y}px`;
    });
    this.#viewport = select(viewport).call(this.#zoom).on('dblclick.zoom', null);
  }

  /** Changes with every move. */
  get position(): string {
    return this.#view.toString();
  }

  zoomBy(steps: number): void {
    this.#zoom.scaleBy(this.#viewport, ZOOM_STEP ** steps);
  }

  panBy({ x, y }: Point): void {
    this.#zoom.translateBy(this.#viewport, x, y);
  }

  /** Shows all of a rect, however small that makes it. */
  fit(rect: Rect): void {
    this.#centre(centreOf(rect), this.#scaleFor(rect));
  }

  /** Shows all of a rect if that leaves it readable, and else what is around its heart. */
  frame(rect: Rect, heart: Rect): void {
    if (this.#scaleFor(rect) >= SMALLEST_READABLE) this.fit(rect);
    else this.#showAround(rect, heart, NEARBY_SCALE);
  }

  /** As `frame`, but keeps the scale, and moves little, where the rect is already readable and fits. */
  revealAround(rect: Rect, heart: Rect): void {
    const scale = this.#scaleFor(rect, Infinity);
    const { k } = this.#view;
    if (scale >= k && k >= NEARBY_SCALE) this.reveal(rect);
    else if (scale >= SMALLEST_READABLE) this.fit(rect);
    else this.#showAround(rect, heart, Math.max(k, NEARBY_SCALE));
  }

  /** Moves no more than it takes to show a rect. */
  reveal({ x, y, width, height }: Rect): void {
    const { clientWidth, clientHeight } = this.#viewport.node()!;
    const view = this.#view;
    this.panBy({
      x: overhang(view.applyX(x), width * view.k, MARGIN.x, clientWidth - MARGIN.x) / view.k,
      y: overhang(view.applyY(y), height * view.k, MARGIN.y, clientHeight - MARGIN.y) / view.k,
    });
  }

  #scaleFor({ width, height }: Rect, most = LARGEST_FIT): number {
    const { clientWidth, clientHeight } = this.#viewport.node()!;
    const scale = Math.min(
      (clientWidth - 2 * MARGIN.x) / width,
      (clientHeight - 2 * MARGIN.y) / height,
      most,
    );
    return Math.max(scale, this.#zoom.scaleExtent()[0]);
  }

  /** The heart is as near the middle as it can be with no room wasted beyond the rect. */
  #showAround(rect: Rect, heart: Rect, scale: number): void {
    const { clientWidth, clientHeight } = this.#viewport.node()!;
    const { x, y } = centreOf(heart);
    const middle = {
      x: middleWithin(x, (clientWidth - 2 * MARGIN.x) / scale, rect.x, rect.width),
      y: middleWithin(y, (clientHeight - 2 * MARGIN.y) / scale, rect.y, rect.height),
    };
    this.#centre(middle, scale);
  }

  #centre({ x, y }: Point, scale: number): void {
    this.#zoom.scaleTo(this.#viewport, scale);
    this.#zoom.translateTo(this.#viewport, x, y);
  }
}
