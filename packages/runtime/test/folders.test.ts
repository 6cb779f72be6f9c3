import { readdirSync, readFileSync } from 'node:fs';
import { expect, it } from 'vitest';

const SOURCE = new URL('../src/', import.meta.url);
const LAYERS = [
  'metrics',
  'privacy',
  'plan',
  'state',
  'partition',
  'children',
  'rejection',
  'quality',
  'mirror',
  'run',
  'replay',
  'verify',
];

it('has each folder import only from those before it', () => {
  const upward = readdirSync(SOURCE, { recursive: true })
    .filter((path) => path.includes('/'))
    .flatMap((path) => {
      const allowed = LAYERS.slice(0, LAYERS.indexOf(path.split('/')[0]) + 1);
      return [...readFileSync(new URL(path, SOURCE), 'utf8').matchAll(/'\.\.\/([^/']+)/g)]
        .filter(([, folder]) => !allowed.includes(folder))
        .map(([, folder]) => `${path} imports ${folder}`);
    });
  expect(upward).toEqual([]);
});
