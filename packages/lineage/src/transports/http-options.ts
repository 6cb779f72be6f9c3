import {
  headersFaults,
  headerValueFaults,
  httpUrlFaults,
  type OptionFault,
  type OptionType,
  option,
} from '@faucet/core';
import { CATALOGS } from './catalogs.ts';
import { DEFAULT_TIMEOUT_SECONDS } from './transport.ts';

export const httpOptions = option.object('', {
  url: option
    .string(
      "The collector's address. With no path it gets `/api/v1/lineage`; `user:password@` is basic auth.",
    )
    .example('http://localhost:5000'),
  timeout_secs: option
    .number('Seconds that one event may take, retries included; also the longest wait at exit, in all.', {
      minimum: 0.01,
      maximum: 3600,
    })
    .default(DEFAULT_TIMEOUT_SECONDS),
  auth: option
    .wrapped('How to authenticate to the collector.', {
      bearer: option.object('Sends `Authorization: Bearer <token>`.', {
        token: option.string('The API key or token.').secret().example('${env:OPENLINEAGE_API_KEY}'),
      }),
    })
    .optional(),
  headers: option
    .map('Extra request headers, by name.', option.string().secretByName())
    .optional()
    .example({ 'X-Api-Key': '${env:CATALOG_KEY}' }),
  compression: option.choice('How request bodies are compressed.', ['none', 'gzip']).default('none'),
  catalog: option
    .choice(
      'The catalog that events are fitted to. `auto` tells DataHub and OpenMetadata by the path in `url`. With `marquez`, faucet reads the descriptions of its inputs there, so as not to erase them.',
      CATALOGS,
    )
    .default('auto'),
});

export type HttpOptions = OptionType<typeof httpOptions>;

export function checkHttpOptions({ url, auth, headers = new Map() }: HttpOptions): OptionFault[] {
  const address = URL.parse(url);
  const authorizers = [
    (address?.username || address?.password) && 'the user and password in "url"',
    auth && '"auth"',
    [...headers.keys()].some((name) => name.toLowerCase() === 'authorization') && '"headers"',
  ].filter(Boolean);

  const faults = [
    ...httpUrlFaults(url, ['url']),
    ...(auth === undefined ? [] : headerValueFaults(auth.config.token, ['auth', 'config', 'token'])),
    ...headersFaults(headers, ['headers']),
  ];
  if (authorizers.length > 1) {
    const message = `${authorizers.join(' and ')} each set the Authorization header`;
    faults.push({ path: [], message, hint: 'Keep one of them.' });
  }
  return faults;
}
