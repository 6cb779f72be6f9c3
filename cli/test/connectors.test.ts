import { expect, inject, test } from 'vitest';
import { sinks, sources } from '../../packages/connectors/src/index.ts';
import { loadHarnesses } from '../../test/connectors/suite/harness.ts';
import { describeConnector } from '../../test/connectors/suite/index.ts';

const harnesses = await loadHarnesses();

test('every source and sink has a harness in test/connectors', () => {
  const untested = [...sources, ...sinks].filter(
    ({ kind, type }) => !harnesses.some((each) => each[kind] === type),
  );
  expect(untested.map(({ kind, type }) => `${type} ${kind}`)).toEqual([]);
});

for (const harness of harnesses) {
  const { services = [], isInterop } = harness;
  if (isInterop || services.some((name) => name !== 'postgres')) continue;
  describeConnector(harness, {
    isThorough: false,
    canRun: services.length === 0 || inject('postgresUrl') !== '',
  });
}
