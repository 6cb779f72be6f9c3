import { FaucetError } from '@faucet/core';
import type { TableSettings } from '@faucet/tables/write/dialect.ts';
import { type Api, findTable } from '../api/api.ts';
import type { Connection, TableId } from '../api/options.ts';
import type { Dataset, Table } from '../api/rest-types.ts';
import { tableColumn } from '../types/columns.ts';
import { checkKey } from './keyed-stage.ts';

export interface WriteSettings extends Connection, TableSettings {
  readonly id: TableId;
  readonly max_bytes_per_job: number;
}

/** The sink's table, as it was when the run began. */
export interface Destination {
  readonly id: TableId;
  readonly location: string | undefined;
  /** Undefined when it is missing. */
  readonly table: Table | undefined;
}

/** As much of a destination as a table beside it needs. */
export type Beside = Pick<Destination, 'id' | 'location'> & Partial<Destination>;

export function fetchDataset(api: Api, { datasetId }: TableId, signal: AbortSignal): Promise<Dataset> {
  return api.call({ method: 'GET', path: `datasets/${datasetId}` }, signal);
}

export async function findDestination(
  api: Api,
  settings: Pick<WriteSettings, 'id' | 'label' | 'location' | 'key'>,
  signal: AbortSignal,
): Promise<Destination> {
  const { id, label: name } = settings;
  const table = await findTable(api, id, signal);
  const { location = settings.location } = table ?? (await fetchDataset(api, id, signal));
  if (settings.location !== undefined && settings.location.toLowerCase() !== location?.toLowerCase()) {
    const message = `the dataset ${id.datasetId} is in ${location}, but location is ${settings.location}`;
    throw new FaucetError('CONFIG_INVALID', message, { hint: 'Leave location unset.' });
  }
  if (table?.type !== undefined && table.type !== 'TABLE')
    throw new FaucetError(
      'NOT_SUPPORTED',
      `${name} is of type ${table.type}, and only a TABLE can be loaded`,
    );
  const fields = table?.schema?.fields ?? [];
  if (fields.length > 0) checkKey(settings.key, fields.map(tableColumn));
  return { id, location, table };
}
