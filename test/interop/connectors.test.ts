import { loadHarnesses } from '../connectors/suite/harness.ts';
import { describeConnector } from '../connectors/suite/index.ts';

const started = process.env.FAUCET_INTEROP_SERVICES?.split(',');

for (const harness of await loadHarnesses()) {
  const canRun = (harness.services ?? []).every((name) => started?.includes(name) ?? true);
  describeConnector(harness, { isThorough: true, canRun });
}
