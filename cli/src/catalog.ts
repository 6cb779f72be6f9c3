import type { Catalog } from '@faucet/config';
import { authProviders, sinks, sources, stateStores } from '@faucet/connectors';
import type { ComponentKind } from '@faucet/core';
import { type LineageSettings, lineageBlock, transports } from '@faucet/lineage';
import { transforms } from '@faucet/transforms';

const components = [...sources, ...sinks, ...transforms, ...transports, ...stateStores];

/** Those of these types of the pipeline language that are not registered. */
function lacking(kind: ComponentKind, types: readonly string[]): string[] {
  return types.filter((type) => !components.some((each) => each.kind === kind && each.type === type));
}

export const catalog: Catalog<LineageSettings> = {
  components,
  auth: authProviders,
  lineage: lineageBlock,
  unsupportedTypes: {
    source: lacking('source', [
      'kafka',
      'mysql',
      'parquet',
      'postgres-cdc',
      'rest',
      's3',
      'singer',
      'sqlite',
    ]),
    sink: lacking('sink', ['http', 'kafka', 'mysql', 'parquet', 's3', 'sqlite']),
    transform: lacking('transform', ['cdc_unwrap']),
  },
};
