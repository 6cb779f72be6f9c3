import type { ComponentContext } from '@faucet/core';
import type { Location } from '../../location.ts';
import type { StoreAccess } from '../store/store.ts';
import type { SftpSettings } from './options.ts';

type Server = Pick<SftpSettings, 'host' | 'port'>;

function authorityOf({ host, port }: Server): string {
  return `${/^[^[].*:/.test(host) ? `[${host}]` : host}${port === 22 ? '' : `:${port}`}`;
}

export function sftpAccess(
  settings: SftpSettings & { readonly concurrency: number },
  context: ComponentContext,
): StoreAccess {
  const root = `sftp://${authorityOf(settings)}/`;
  const host = settings.host.replace(/^\[|\]$/g, '');
  if (settings.auth?.type === 'password') context.secrets.add(settings.auth.config.password);
  return {
    root,
    concurrency: settings.concurrency,
    connect: async () => (await import('./store.ts')).sftpStore(root, { ...settings, host }, context),
  };
}

/** OpenLineage names it as a remote file system. `key` has no secret in it. */
export function sftpNames({ host, port }: Server, key: string, { secrets }: ComponentContext): Location {
  const shown = secrets.masked(host);
  const namespace = `file://${authorityOf({ host: shown, port: 22 })}:${port}`;
  const server = `sftp://${authorityOf({ host: shown, port })}`;
  const name = `/${key}`.replace(/(.)\/+$/, '$1');
  return {
    uri: `${server}/${key}`,
    dataset: { namespace, name, uri: server.includes('*') ? undefined : server },
  };
}
