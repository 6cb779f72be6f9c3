// The places that the path of a `file` source or sink can name, each with its options.

import {
  type ComponentContext,
  checkLocalPath,
  isHttpUrl,
  MASK,
  type Option,
  type OptionFault,
  type OptionValues,
  option,
  readOption,
} from '@faucet/core';
import { faultsUnder } from '@faucet/core/components/connector-options.ts';
import type { Location } from '@faucet/files/location.ts';
import { azureAccess, azureNames } from '@faucet/files/locations/azure/location.ts';
import { azureOptions, checkAzure } from '@faucet/files/locations/azure/options.ts';
import { s3Access, s3Names } from '@faucet/files/locations/s3/location.ts';
import { bucketOptions, checkLocation } from '@faucet/files/locations/s3/options.ts';
import { sftpAccess, sftpNames } from '@faucet/files/locations/sftp/location.ts';
import { sftpOptions } from '@faucet/files/locations/sftp/options.ts';
import { bucketNames } from '@faucet/files/locations/store/location.ts';
import type { StoreAccess } from '@faucet/files/locations/store/store.ts';
import { checkGcs, gcsAccess, gcsOptions } from './gcs.ts';

const BLOCKS = {
  s3: option.object('For an s3:// path.', {
    region: bucketOptions.region,
    endpoint_url: bucketOptions.endpoint_url,
  }),
  gcs: option.object('For a gs:// path.', gcsOptions),
  azure: option.object('For an az://, abfss:// or wasbs:// path.', azureOptions),
  sftp: option.object('For an sftp:// path.', sftpOptions),
};

export const concurrencyOption = option
  .integer('For a URL: the most requests at once.', { minimum: 1 })
  .default(10);

export const placeOptions = {
  s3: BLOCKS.s3.optional(),
  gcs: BLOCKS.gcs.optional(),
  azure: BLOCKS.azure.optional(),
  sftp: BLOCKS.sftp.optional(),
  concurrency: concurrencyOption,
};

export interface PlaceSettings extends OptionValues<typeof placeOptions> {
  readonly path: string;
  readonly anonymous?: boolean;
}

type StoreKind = keyof typeof BLOCKS;

const SCHEMES = new Map<string, StoreKind | 'http'>([
  ['s3', 's3'],
  ['s3a', 's3'],
  ['gs', 'gcs'],
  ['az', 'azure'],
  ['abfs', 'azure'],
  ['abfss', 'azure'],
  ['wasbs', 'azure'],
  ['sftp', 'sftp'],
  ['http', 'http'],
  ['https', 'http'],
]);

/** Not by `URL`: after the host comes a path as on a disk, in which `?` is a wildcard and `%` and `#` are themselves. */
const STORE_URL = /^([a-z][a-z\d+]*):\/\/(?:([^/]*)@)?([^/]*)\/?(.*)$/is;

export interface Place {
  readonly kind: StoreKind | 'http' | 'local';
  /** Within the place, with no query. */
  readonly path: string;
  readonly scheme: string;
  /** What stands before an `@`: a user and password, or a container. */
  readonly user?: string;
  readonly host: string;
}

export function placeOf(text: string): Place {
  const [, written = '', user, host = '', path = ''] = STORE_URL.exec(text) ?? [];
  const scheme = written.toLowerCase();
  const kind = SCHEMES.get(scheme);
  if (kind === undefined) return { kind: 'local', path: text, scheme, host };
  return { kind, scheme, user, host, path: kind === 'http' ? (URL.parse(text)?.pathname ?? '') : path };
}

function blockOf<Block>(declared: Option<Block>, given: Block | undefined): Block {
  return given ?? readOption(declared, new Map());
}

export function checkPlace(settings: PlaceSettings): OptionFault[] {
  const { kind, scheme, user, host } = placeOf(settings.path);
  const ofPath = (message: string, hint: string): OptionFault[] => [{ path: ['path'], message, hint }];
  const isBucket = kind === 's3' || kind === 'gcs' || kind === 'azure';
  const strays = [
    ...(Object.keys(BLOCKS) as StoreKind[]).filter((key) => key !== kind && settings[key] !== undefined),
    ...(settings.anonymous && !isBucket ? ['anonymous'] : []),
  ];
  if (strays.length > 0) return strays.map(strayKey);
  if (kind === 'local' && scheme === '') return checkLocalPath('path', settings.path);
  if (kind === 'local')
    return ofPath(
      'is a URL of a kind that is not supported',
      'Give a local path, or an s3://, gs://, az://, sftp:// or https:// URL.',
    );
  if (host === '') return ofPath(`names no ${isBucket ? 'bucket' : 'host'}`, `Write ${scheme}://name/path.`);
  if (isBucket && user !== undefined && (kind !== 'azure' || user.includes(':')))
    return ofPath('has credentials in it', "A bucket's credentials come from the environment, or from auth.");
  switch (kind) {
    case 's3':
      return faultsUnder('s3', checkLocation({ bucket: host, ...blockOf(BLOCKS.s3, settings.s3) }));
    case 'gcs':
      return faultsUnder('gcs', checkGcs(blockOf(BLOCKS.gcs, settings.gcs)));
    case 'azure':
      if (/\?(.*&)?sig=/.test(settings.path))
        return ofPath('has a signature in it', 'Give it as azure.auth, or in AZURE_STORAGE_SAS_TOKEN.');
      return faultsUnder('azure', checkAzure(blockOf(BLOCKS.azure, settings.azure)));
    case 'sftp':
      if (user?.includes(':') && settings.sftp?.auth)
        return ofPath('has a password, and so has sftp.auth', 'Give only one.');
      return URL.canParse(`sftp://${host}`)
        ? []
        : ofPath('has no valid host and port', 'In a password, write / as %2F and ? as %3F.');
    case 'http':
      return isHttpUrl(URL.parse(settings.path))
        ? []
        : ofPath('is not a valid URL', 'Write https://host/path.');
  }
}

export function strayKey(key: string): OptionFault {
  return { path: [key], message: 'does not apply to this path', hint: 'Leave it out.' };
}

/** A password may have a percent sign that starts no escape. */
function unescaped(text: string): string {
  return new URLSearchParams(`_=${text.replace(/[+&]/g, encodeURIComponent)}`).get('_')!;
}

/** For a path that names a store. */
export function storeAt(settings: PlaceSettings, context: ComponentContext): [StoreAccess, Location] {
  const { concurrency, anonymous, path } = settings;
  const { kind, user, host } = placeOf(path);
  const named = (names: (shown: Place) => Location): Location => {
    // A secret may be the whole URL, or its start.
    const shown = (text: string): Place =>
      placeOf(text).kind === kind
        ? placeOf(text)
        : { ...placeOf(path), user: user && MASK, host: MASK, path: /\/(.*)/s.exec(text)?.[1] ?? MASK };
    const masked = context.secrets.masked(path);
    return {
      uri: names(shown(masked)).uri,
      dataset: names(shown(context.templates?.get(path) ?? masked)).dataset,
    };
  };
  if (kind === 's3') {
    const access = s3Access(
      { ...blockOf(BLOCKS.s3, settings.s3), bucket: host, concurrency, anonymous },
      context,
    );
    return [access, named((shown) => s3Names(shown.host, shown.path, context))];
  }
  if (kind === 'gcs') {
    const gcs = blockOf(BLOCKS.gcs, settings.gcs);
    const auth = anonymous ? ({ type: 'anonymous', config: {} } as const) : gcs.auth;
    const names = named((shown) => bucketNames((name) => `gs://${name}`, shown.host, shown.path, context));
    return [gcsAccess(host, { ...gcs, auth, concurrency }, context), names];
  }
  if (kind === 'azure') {
    const azure = blockOf(BLOCKS.azure, settings.azure);
    const within = (place: Place): typeof azure & { container: string } => {
      if (place.user === undefined) return { ...azure, container: place.host };
      const [, account, suffix = 'core.windows.net'] = /^([^.]*)(?:\.(?:dfs|blob)\.(.*))?/.exec(place.host)!;
      const endpoint = suffix === 'core.windows.net' ? undefined : `https://${account}.blob.${suffix}`;
      return { ...azure, container: place.user, account, endpoint: azure.endpoint ?? endpoint };
    };
    const names = named((shown) =>
      azureNames(within(shown), shown.path, context, shown.scheme.startsWith('abfs')),
    );
    return [azureAccess({ ...within(placeOf(path)), concurrency, anonymous }, context), names];
  }
  const serverOf = (place: Place): { host: string; port: number } => {
    const [, name, port = 22] = /^(.*?)(?::(\d+))?$/s.exec(place.host)!;
    return { host: name!, port: Number(port) };
  };
  const [, username, password] = /^([^:]*)(?::(.*))?$/s
    .exec(user ?? '')!
    .map((part) => part && unescaped(part));
  const sftp = blockOf(BLOCKS.sftp, settings.sftp);
  const auth = password === undefined ? sftp.auth : ({ type: 'password', config: { password } } as const);
  const access = sftpAccess(
    { ...sftp, ...serverOf(placeOf(path)), username: username || undefined, auth, concurrency },
    context,
  );
  return [access, named((shown) => sftpNames(serverOf(shown), shown.path, context))];
}
