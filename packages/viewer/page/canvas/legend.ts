import { WIRE_KINDS, type WireKind } from '../../src/model/wires.ts';
import { html, svg } from '../elements/dom.ts';
import { line } from './lines.ts';

const MEANINGS: Record<WireKind, [name: string, meaning: string]> = {
  direct: ['Direct', 'The value is made from the column'],
  masked: ['Masked', 'The value is hashed, redacted or counted'],
  indirect: ['Indirect', 'The column filters, joins, groups or sorts'],
  manual: ['Manual', 'Declared in a file; no run reported it'],
  possible: ['Possible', 'The job reports no column lineage, or not all of it'],
};

const SAMPLE = [
  { x: 1, y: 10 },
  { x: 51, y: 10 },
];

export function legend(): HTMLElement {
  const items = WIRE_KINDS.map((kind) => {
    const [name, title] = MEANINGS[kind];
    const sample = svg('svg', { width: 52, height: 20, 'aria-hidden': true }, line(kind, SAMPLE, true, true));
    return html('li', { title }, sample, name);
  });
  return html('ul', { class: 'legend', 'aria-label': 'Legend' }, ...items);
}
