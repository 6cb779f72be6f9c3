import { configShape } from '@faucet/config';
import type { Shape } from '@faucet/core';
import { catalog } from './catalog.ts';

const BLOCK_KEYS = [
  'params',
  'dlq',
  'quality',
  'execution',
  'resilience',
  'partition',
  'observability',
  'lineage',
  'sla',
  'notifications',
];

export function propertiesOf(shape: Shape): [string, Shape][] {
  return shape.kind === 'object' ? Object.entries(shape.properties).filter(([, each]) => !each.loose) : [];
}

/** The blocks that have a schema of their own, by key. */
export function blocks(): Map<string, Shape> {
  const top = new Map(propertiesOf(configShape(catalog)));
  return new Map([...propertiesOf(top.get('pipeline')!), ...top].filter(([key]) => BLOCK_KEYS.includes(key)));
}
