import type { ComponentContext } from '@faucet/core';
import type { Location } from '../../location.ts';
import { bucketNames } from '../store/location.ts';
import type { StoreAccess } from '../store/store.ts';
import { type AzureSettings, azureAccount } from './options.ts';

type ContainerSettings = AzureSettings & { readonly container: string };

export function azureAccess(
  settings: ContainerSettings & { readonly concurrency: number },
  context: ComponentContext,
): StoreAccess {
  const { container, concurrency, anonymous = false } = settings;
  const account = azureAccount(settings);
  const root = `az://${container}/`;
  let store: ReturnType<StoreAccess['connect']> | undefined;
  return {
    root,
    server: account.endpoint && context.secrets.maskedUrl(account.endpoint),
    concurrency,
    connect: () =>
      (store ??= import('./store.ts').then(({ azureStore }) =>
        azureStore(root, container, account, anonymous, context),
      )),
  };
}

/** OpenLineage has one namespace for Data Lake Storage and another for plain blobs. Both have the host `dfs`. */
export function azureNames(
  settings: ContainerSettings,
  path: string,
  context: ComponentContext,
  isDataLake = false,
): Location {
  const account = context.secrets.masked(azureAccount(settings).name ?? '*');
  const root = (container: string): string =>
    `${isDataLake ? 'abfss' : 'wasbs'}://${container}@${account}.dfs.core.windows.net`;
  return bucketNames(root, settings.container, path, context);
}
