import { type ComponentContext, FaucetError, isHttpUrl } from '@faucet/core';
import { quoteText } from '@faucet/duckdb/quoting.ts';
import { proxyFor } from '@faucet/net/proxy/proxy.ts';
import type { LoadedTable, Properties } from '../catalog/metadata.ts';

const KEY_ID = 's3.access-key-id';

/** The statements that let DuckDB reach a table's bucket. As in Iceberg's clients, what the catalog sends comes first. */
export async function s3Statements(
  bucket: string,
  table: LoadedTable,
  catalogLayers: readonly Properties[],
  context: ComponentContext,
): Promise<string> {
  const vended = (table['storage-credentials'] ?? [])
    .filter(({ prefix }) => `${table.metadata.location}/`.startsWith(prefix))
    .sort((a, b) => a.prefix.length - b.prefix.length);
  const layers = [...catalogLayers, table.config ?? {}, ...vended.map(({ config }) => config)];
  const layerWith = (name: string): Properties | undefined => layers.findLast((layer) => layer[name]);
  const setting = (name: string): string | undefined => layerWith(name)?.[name];
  const { env } = process;
  const region = setting('s3.region') || setting('client.region') || env.AWS_REGION || env.AWS_DEFAULT_REGION;
  const endpoint = setting('s3.endpoint') || env.AWS_ENDPOINT_URL_S3 || env.AWS_ENDPOINT_URL;
  // A key, its secret and its token belong together, so all three come from one layer.
  const keys = layerWith(KEY_ID);
  const access =
    keys === undefined
      ? await new (await import('@faucet/files/locations/s3/bucket.ts')).Bucket(
          { bucket, region: region || undefined, endpoint_url: endpoint || undefined },
          context,
        ).access()
      : {
          region: region || 'us-east-1',
          endpoint: endpoint || undefined,
          accessKeyId: keys[KEY_ID],
          secretAccessKey: keys['s3.secret-access-key'],
          sessionToken: keys['s3.session-token'],
        };
  const url = URL.parse(access.endpoint ?? `https://s3.${access.region}.amazonaws.com`);
  if (!isHttpUrl(url))
    throw new FaucetError(
      'CONFIG_INVALID',
      `the S3 endpoint of the bucket ${bucket} is not an http or https URL`,
    );
  const pathStyle =
    setting('s3.path-style-access') ?? String(access.endpoint !== undefined || bucket.includes('.'));
  const secret = {
    key_id: access.accessKeyId,
    secret: access.secretAccessKey,
    session_token: access.sessionToken,
    region: access.region,
    endpoint: access.endpoint && url.host + url.pathname.replace(/\/+$/, ''),
    url_style: pathStyle.toLowerCase() === 'true' ? 'path' : 'vhost',
    use_ssl: String(url.protocol === 'https:'),
  };
  const parts = Object.entries(secret).flatMap(([name, value]) =>
    value ? `${name} ${quoteText(value)}` : [],
  );
  return `${proxyStatements(url)}; create or replace temporary secret (type s3, ${parts.join(', ')})`;
}

function proxyStatements(target: URL): string {
  const proxy = proxyFor(target);
  const login = Buffer.from(proxy?.headers['proxy-authorization']?.split(' ')[1] ?? '', 'base64').toString();
  const [username = '', ...password] = login.split(':');
  const settings = {
    http_proxy: proxy?.url.origin ?? '',
    http_proxy_username: username,
    http_proxy_password: password.join(':'),
  };
  return Object.entries(settings)
    .map(([name, value]) => `set ${name} = ${quoteText(value)}`)
    .join('; ');
}
