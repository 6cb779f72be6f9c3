import { isHttpUrl, type OptionFault, type OptionType, type OptionValues, option } from '@faucet/core';

export const azureOptions = {
  account: option
    .string(
      'The storage account. If unset, the URL, the connection string or AZURE_STORAGE_ACCOUNT gives it.',
    )
    .optional()
    .example('shoplake'),
  auth: option
    .wrapped('How to sign in.', {
      default: option.object(
        'From AZURE_STORAGE_CONNECTION_STRING, AZURE_STORAGE_KEY, AZURE_STORAGE_SAS_TOKEN, or AZURE_TENANT_ID with AZURE_CLIENT_ID and AZURE_CLIENT_SECRET.',
        {},
      ),
      account_key: option.object("The account's shared key.", {
        account_key: option.string('In base64.').secret(),
      }),
      sas_token: option.object('A shared access signature.', {
        sas_token: option.string('Its query.').secret(),
      }),
      connection_string: option.object('A connection string.', {
        connection_string: option.string('With AccountKey or SharedAccessSignature.').secret(),
      }),
      service_principal: option.object('An application in Microsoft Entra ID.', {
        tenant_id: option.string('Its directory.'),
        client_id: option.string('Its id.'),
        client_secret: option.string('Its secret.').secret(),
        authority_host: option
          .string('Where to sign in.')
          .syntax('url')
          .default('https://login.microsoftonline.com'),
      }),
    })
    .unsupported({ name: 'managed_identity', instead: 'Use "service_principal" or "sas_token".' })
    .default({ type: 'default' }),
  endpoint: option
    .string("The account's address, for an emulator or another cloud.")
    .syntax('url')
    .optional()
    .example('http://127.0.0.1:10000/devstoreaccount1'),
};

export type AzureAuth = OptionType<typeof azureOptions.auth>;
export type AzureSettings = OptionValues<typeof azureOptions> & { readonly anonymous?: boolean };

export function checkAzure({ endpoint, auth }: AzureSettings): OptionFault[] {
  const faults: OptionFault[] = [];
  const message = 'must be an http or https URL with no query';
  const isAddress = (url: string): boolean => isHttpUrl(URL.parse(url)) && !url.includes('?');
  if (endpoint !== undefined && !isAddress(endpoint)) faults.push({ path: ['endpoint'], message });
  if (auth.type === 'service_principal' && !isAddress(auth.config.authority_host))
    faults.push({ path: ['auth', 'config', 'authority_host'], message });
  return faults;
}

/** The parts of a config and of the environment that say which account is meant, and how to sign in to it. */
export interface AzureAccount {
  readonly name: string | undefined;
  readonly endpoint: string | undefined;
  readonly auth: Exclude<AzureAuth, { type: 'default' | 'connection_string' }> | undefined;
}

function authInEnvironment(): AzureAuth | undefined {
  const { env } = process;
  const connection_string = env.AZURE_STORAGE_CONNECTION_STRING;
  const account_key = env.AZURE_STORAGE_KEY || env.AZURE_STORAGE_ACCOUNT_KEY;
  const sas_token = env.AZURE_STORAGE_SAS_TOKEN;
  const { AZURE_TENANT_ID: tenant_id, AZURE_CLIENT_ID: client_id, AZURE_CLIENT_SECRET: client_secret } = env;
  if (connection_string) return { type: 'connection_string', config: { connection_string } };
  if (account_key) return { type: 'account_key', config: { account_key } };
  if (sas_token) return { type: 'sas_token', config: { sas_token } };
  if (!tenant_id || !client_id || !client_secret) return undefined;
  const authority_host = env.AZURE_AUTHORITY_HOST || 'https://login.microsoftonline.com';
  return { type: 'service_principal', config: { tenant_id, client_id, client_secret, authority_host } };
}

export function azureAccount({ account, auth: given, endpoint, anonymous }: AzureSettings): AzureAccount {
  const auth = anonymous ? undefined : given.type === 'default' ? authInEnvironment() : given;
  const text = auth?.type === 'connection_string' ? auth.config.connection_string : '';
  const parts = new Map(
    Array.from(text.matchAll(/([^;=\s]+)=([^;]*)/g), ([, key, value]) => [key!.toLowerCase(), value!.trim()]),
  );
  const inEndpoint = /^https:\/\/([a-z\d]+)\.blob\./.exec(parts.get('blobendpoint') ?? '')?.[1];
  const inText = parts.get('accountname') ?? inEndpoint;
  const name =
    account ??
    inText ??
    (process.env.AZURE_STORAGE_ACCOUNT || process.env.AZURE_STORAGE_ACCOUNT_NAME || undefined);
  // The connection string of another account must not lead a path that names its own account there.
  if (inText !== undefined && inText !== name) parts.clear();
  const usual = name && `https://${name}.blob.${parts.get('endpointsuffix') ?? 'core.windows.net'}`;
  const [account_key, sas_token] = [parts.get('accountkey'), parts.get('sharedaccesssignature')];
  return {
    name,
    endpoint: (endpoint ?? parts.get('blobendpoint') ?? usual)?.replace(/\/+$/, ''),
    auth: account_key
      ? { type: 'account_key', config: { account_key } }
      : sas_token
        ? { type: 'sas_token', config: { sas_token } }
        : auth?.type === 'connection_string' || auth?.type === 'default'
          ? undefined
          : auth,
  };
}
