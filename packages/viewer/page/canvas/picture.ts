import { boxKeyOf, keyOf, type Subject } from '../../src/model/subject.ts';
import { routeKeyOf, type Wire } from '../../src/model/wires.ts';
import type { Scene } from '../../src/view/view.ts';
import { fill, svg } from '../elements/dom.ts';
import type { Boxes } from './boxes.ts';
import { boundsOf, type Layout, layOut, type Rect } from './layout.ts';
import { line, stopsBetween } from './lines.ts';

/** A scene as it is drawn: its boxes measured, laid out and wired. */
export class Picture {
  readonly #layout: Layout;
  readonly #stopRects = new Map<string, Rect>();

  constructor(
    world: HTMLElement,
    readonly scene: Scene,
    readonly boxes: Boxes,
  ) {
    const { elements, stops } = boxes;
    fill(world, [...elements.values()]);
    const sizes = [...elements].map(
      ([key, box]) => [key, { width: box.offsetWidth, height: box.offsetHeight }] as const,
    );
    this.#layout = layOut(new Map(sizes), scene.routes);
    for (const [key, { subject, element }] of stops) {
      const box = this.#layout.boxes.get(boxKeyOf(subject))!;
      this.#stopRects.set(key, { ...box, y: box.y + element.offsetTop, height: element.offsetHeight });
    }
    for (const [key, { x, y }] of this.#layout.boxes) elements.get(key)!.style.translate = `${x}px ${y}px`;
    const wires = svg('svg', { class: 'wires', 'aria-hidden': true });
    fill(wires, [
      ...scene.unlitWires.map((wire) => this.#line(wire, false)),
      ...scene.litWires.map((wire) => this.#line(wire, true)),
    ]);
    world.prepend(wires);
  }

  /** The row of a column, or if that is not drawn the head of its box. */
  rectOf(subject: Subject): Rect | undefined {
    return this.#stopRects.get(keyOf(subject)) ?? this.#stopRects.get(boxKeyOf(subject));
  }

  /** Around the lit boxes or all of them; nothing when there are none. */
  bounds(which: 'lit' | 'all'): Rect | undefined {
    const boxes = [...this.#layout.boxes].filter(([key]) => which === 'all' || this.boxes.lit.has(key));
    return boxes.length === 0 ? undefined : boundsOf(boxes.map(([, rect]) => rect));
  }

  #line(wire: Wire, isLit: boolean): SVGElement {
    const { job, dataset, column, side, kind } = wire;
    const [atJob, atDataset] = [this.rectOf({ job })!, this.rectOf({ dataset, column })!];
    const lanes = this.#layout.lanes.get(routeKeyOf(wire))!;
    const stops =
      side === 'inputs' ? stopsBetween(atDataset, lanes, atJob) : stopsBetween(atJob, lanes, atDataset);
    return line(kind, stops, isLit, side === 'outputs');
  }
}
