import { button, svg } from './dom.ts';

/** Strokes on a grid of 16 by 16. */
export const ICONS = {
  drop: 'M8 1.8C6 4.6 3.6 7 3.6 9.8a4.4 4.4 0 0 0 8.8 0C12.4 7 10 4.6 8 1.8Z',
  dataset:
    'M3.5 2.5h9a1 1 0 0 1 1 1v9a1 1 0 0 1-1 1h-9a1 1 0 0 1-1-1v-9a1 1 0 0 1 1-1ZM2.5 6.3h11M6.5 6.3v7.2',
  file: 'M9 2H4.5a1 1 0 0 0-1 1v10a1 1 0 0 0 1 1h7a1 1 0 0 0 1-1V5.5ZM9 2v3.5h3.5M6 8.5h4M6 11h4',
  column: 'M5.5 2.5h5v11h-5ZM5.5 6h5M2.5 4.5v7M13.5 4.5v7',
  job: 'M5 3.2v9.6L12.6 8Z',
  lock: 'M4 7.3h8V13H4ZM5.7 7.3V5.3a2.3 2.3 0 0 1 4.6 0v2',
  pencil: 'M3 13l.7-3 7-7L13 5.3l-7 7ZM9.2 4.5l2.3 2.3',
  tag: 'M2.5 2.5h5.2l6 6-5.2 5.2-6-6ZM5.5 5.5h.01',
  check: 'M3.5 8.5l3 3 6-7',
  cross: 'M4 4l8 8M12 4l-8 8',
  clock: 'M8 2.5a5.5 5.5 0 1 0 .01 0ZM8 5v3.3l2 1.2',
  alert: 'M8 3.5v5.5M8 12.4h.01',
  question: 'M5.4 5.8a2.6 2.6 0 1 1 3.9 2.2C8.5 8.5 8 8.9 8 9.8M8 12.8h.01',
  chevron: 'M4.5 6.3 8 9.8l3.5-3.5',
  search: 'M7 2.5a4.5 4.5 0 1 0 .01 0ZM10.3 10.3l3.4 3.4',
  plus: 'M8 3.5v9M3.5 8h9',
  minus: 'M3.5 8h9',
  fit: 'M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10',
  focus: 'M8 4a4 4 0 1 0 .01 0ZM8 1.5V5M8 11v3.5M1.5 8H5M11 8h3.5',
  theme: 'M8 2.5a5.5 5.5 0 1 0 .01 0ZM8 2.5v11M8 5.5h4.8M8 8h5.4M8 10.5h4.8',
} as const;

export type IconName = keyof typeof ICONS;

export function icon(name: IconName): SVGElement {
  return svg(
    'svg',
    { class: 'icon', viewBox: '0 0 16 16', 'aria-hidden': true },
    svg('path', { d: ICONS[name] }),
  );
}

export function iconButton(name: IconName, label: string, onClick: () => void): HTMLButtonElement {
  return button({ class: 'tool', 'aria-label': label, title: label }, onClick, icon(name));
}
