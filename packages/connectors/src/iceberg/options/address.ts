import {
  type ComponentContext,
  type DatasetAddress,
  didYouMean,
  headerNameFaults,
  headerValueFaults,
  httpUrlFaults,
  type OptionFault,
  type OptionValues,
  option,
  type TableStorage,
} from '@faucet/core';
import { faultsUnder } from '@faucet/core/components/connector-options.ts';
import { lastingName } from '@faucet/tables/write/table-sink.ts';
import { shownUrl } from '../../http/naming.ts';

export const HEADER_PREFIX = 'header.';
const PROPERTIES =
  'token oauth2-server-uri scope audience resource prefix s3.endpoint s3.region client.region s3.access-key-id s3.secret-access-key s3.session-token s3.path-style-access'.split(
    ' ',
  );

export const tableAddressOptions = {
  catalog: option.object('The catalog that has the table.', {
    type: option.choice('Its protocol.', ['rest']).default('rest'),
    uri: option.string('Its address, without `/v1`.').syntax('url').example('${env:ICEBERG_URL}'),
    warehouse: option.string('The warehouse, for a catalog that has several.').optional(),
    credential: option.string('For OAuth: `client_id:client_secret`.').secret().optional(),
    properties: option
      .map("Settings of the login and of S3, by Iceberg's names.", option.string().secretByName())
      .default({}),
  }),
  namespace: option
    .either(
      "The table's namespace, with dots between its levels or as a list of them.",
      option.string(),
      option.list('', option.string(), { nonEmpty: true }),
    )
    .example('shop'),
  table: option.string("The table's name, in its exact case.").example('orders'),
  memory_limit: option.string('The memory that DuckDB may use. Past it, work spills to disk.').default('1GB'),
};

export type TableAddress = OptionValues<typeof tableAddressOptions>;

export function levelsOf({ namespace }: TableAddress): readonly string[] {
  return typeof namespace === 'string' ? namespace.split('.') : namespace;
}

export function labelOf(given: TableAddress): string {
  return [...levelsOf(given), given.table].join('.');
}

export function checkTableAddress(given: TableAddress): OptionFault[] {
  const { uri, credential, properties } = given.catalog;
  const faults = [...httpUrlFaults(uri, ['uri']), ...[...properties].flatMap(checkProperty)];
  if (credential !== undefined && properties.has('token'))
    faults.push({ path: ['credential'], message: 'cannot go with the property token' });
  if (properties.has('s3.access-key-id') !== properties.has('s3.secret-access-key'))
    faults.push({ path: ['properties'], message: 'needs both s3.access-key-id and s3.secret-access-key' });
  const all = faultsUnder('catalog', faults);
  // In a URL, these would lead to another path.
  const isNoName = (name: string): boolean => /^\.{0,2}$/.test(name);
  if (levelsOf(given).some(isNoName)) all.push({ path: ['namespace'], message: 'has a level with no name' });
  if (isNoName(given.table)) all.push({ path: ['table'], message: 'is not a name' });
  if (!/^\d+(\.\d+)? ?[KMGT]i?B$/i.test(given.memory_limit))
    all.push({ path: ['memory_limit'], message: 'must be a size, such as 512MB or 4GB' });
  return all;
}

function checkProperty([name, value]: readonly [string, string]): OptionFault[] {
  const path = ['properties', name];
  if (name.startsWith(HEADER_PREFIX))
    return [...headerNameFaults(name.slice(HEADER_PREFIX.length), path), ...headerValueFaults(value, path)];
  if (name === 'token') return headerValueFaults(value, path);
  if (name === 's3.endpoint' || name === 'oauth2-server-uri') return httpUrlFaults(value, path);
  if (name === 's3.path-style-access' && !/^(true|false)$/i.test(value))
    return [{ path, message: 'must be true or false' }];
  if (PROPERTIES.includes(name)) return [];
  const hint = didYouMean(name, PROPERTIES) ?? `They are ${PROPERTIES.join(', ')} and header.NAME.`;
  return [{ path, message: 'is not a property that faucet uses', hint }];
}

export interface TableNames {
  readonly uri: string;
  /** The same for a source and a sink of one table. */
  readonly id: string;
  readonly dataset: DatasetAddress & { readonly name: string; readonly storage: TableStorage };
}

/** As in Spark's events, the catalog's address is the namespace. */
export function namesOf(given: TableAddress, context: ComponentContext): TableNames {
  const { catalog, namespace, table } = given;
  const address = shownUrl(catalog.uri, context.secrets).replace(/\/*([?#].*)?$/s, '');
  const name = [namespace, table]
    .flat()
    .map((part) => lastingName(part, context))
    .join('.');
  const shown = context.secrets.masked(labelOf(given));
  return {
    uri: `iceberg://${address.replace(/^\w+:\/\//, '')}/${shown}`,
    id: `iceberg:${JSON.stringify([address, catalog.warehouse, labelOf(given)])}`,
    dataset: { namespace: address, name, uri: address, connects: 'anytime', storage: {} },
  };
}
