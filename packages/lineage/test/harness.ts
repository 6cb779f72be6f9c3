import { join } from 'node:path';
import { readOption } from '@faucet/core';
import { testContext, toValue } from '../../../test/support/batches.ts';
import { readEvents } from '../../../test/support/events.ts';
import { scratchFolder } from '../../../test/support/scratch.ts';
import { lineageBlock, startLineage, transports } from '../src/index.ts';

export const SOURCE = 'postgres://localhost/app?query=select * from orders';
export const SINK = 'file://orders.jsonl';
export const TRACED = { include_schema_facet: true, include_column_lineage: true };

export const http = (url, config = {}) => ({ type: 'http', config: { url, ...config } });
export const file = (path) => ({ type: 'file', config: { path } });
export const composite = (...children) => ({ type: 'composite', config: { transports: children } });

export const settingsOf = (block) =>
  readOption(lineageBlock.options, toValue({ namespace: 'shop', job_name: 'orders', ...block }), transports);

export function recordedMetrics() {
  const series = new Map();
  const registered = [];
  const recorder = (counts) => (spec) => {
    registered.push(spec.name);
    return (labels, amount) => {
      const key = `${spec.name.replace('faucet_lineage_', '')}{${Object.values(labels)}}`;
      series.set(key, (series.get(key) ?? 0) + counts(amount));
    };
  };
  return { series, registered, counter: recorder((amount) => amount), histogram: recorder(() => 1) };
}

/** Lineage for one row per block, driven the way that the runtime drives it. */
export async function lineageFor(blocks, context = testContext()) {
  const metrics = recordedMetrics();
  const settingsByRow = new Map([blocks].flat().map((block, index) => [`row${index}`, settingsOf(block)]));
  const publicConfig = (rowId) => `id: ${rowId}\n`;
  const { observer, close } = await startLineage({ settingsByRow, publicConfig, context, metrics, env: {} });

  function begin({ id = 'row0', transforms = [], source = SOURCE } = {}) {
    const counts = { read: 0, written: 0, committed: 0, rejected: 0 };
    const row = { id, transforms: transforms.map((definition) => ({ definition })) };
    const listener = observer({
      // As the runtime's, it has version 7.
      id: crypto.randomUUID().replace(/(?<=^.{14})4/, '7'),
      pipeline: 'orders',
      row,
      source: { uri: source },
      sink: { uri: SINK },
      counts,
      inputs: [],
      assertions: [],
    });
    return {
      move(input, output = input, stored = output.columns.map(({ field }) => ({ field }))) {
        counts.read += input.rowCount;
        listener.read(input);
        counts.written += output.rowCount;
        listener.written(output, stored);
      },
      commit() {
        counts.committed = counts.written;
        listener.ended({ status: 'committed' });
      },
      end: (status, error) => listener.ended({ status, error }),
    };
  }

  const warnings = () => context.logged.filter(({ level }) => level === 'warn').map(({ message }) => message);
  return { begin, close, metrics, warnings };
}

/** Runs a scenario against the file transport, and gives the events that it wrote. */
export async function emitted(
  block,
  scenario = (lineage) => lineage.begin().commit(),
  context = testContext(),
) {
  const path = join(scratchFolder({ 'events.jsonl': '' }), 'events.jsonl');
  const lineage = await lineageFor({ transport: file(path), ...block }, context);
  await scenario(lineage);
  const report = await lineage.close();
  const events = readEvents(path);
  return {
    events,
    last: events.at(-1),
    report,
    warnings: lineage.warnings(),
    series: lineage.metrics.series,
  };
}
