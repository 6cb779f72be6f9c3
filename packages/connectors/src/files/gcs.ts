import { type ComponentContext, isHttpUrl, type OptionFault, type OptionValues, option } from '@faucet/core';
import type { StoreAccess } from '@faucet/files/locations/store/store.ts';
import { keyProblem } from '../bigquery/api/service-account.ts';

export const gcsOptions = {
  auth: option
    .wrapped('How to sign in.', {
      application_default: option.object("Google's Application Default Credentials.", {}),
      service_account_json_file: option.object("A service account's key file.", {
        path: option.string('The key file.').example('key.json'),
      }),
      service_account_json_inline: option.object("A service account's key.", {
        json: option.string('The text of the key file.').secret(),
      }),
      anonymous: option.object('No credentials, for a public bucket or an emulator.', {}),
    })
    .default({ type: 'application_default' }),
  storage_host: option
    .string("The API's address, for an emulator or a private endpoint.")
    .syntax('url')
    .default('https://storage.googleapis.com'),
};

export type GcsSettings = OptionValues<typeof gcsOptions>;

export function checkGcs({ auth, storage_host }: GcsSettings): OptionFault[] {
  const faults: OptionFault[] = [];
  if (!isHttpUrl(URL.parse(storage_host)))
    faults.push({ path: ['storage_host'], message: 'must be an http or https URL' });
  const problem = auth.type === 'service_account_json_inline' ? keyProblem(auth.config.json) : undefined;
  if (problem === undefined) return faults;
  const hint = problem.hint.replace('service_account_key_path', 'service_account_json_file');
  return [...faults, { path: ['auth', 'config', 'json'], message: problem.message, hint }];
}

export function gcsAccess(
  bucket: string,
  { auth, storage_host, concurrency }: GcsSettings & { readonly concurrency: number },
  context: ComponentContext,
): StoreAccess {
  let store: ReturnType<StoreAccess['connect']> | undefined;
  async function connect(): ReturnType<StoreAccess['connect']> {
    const tokens =
      auth.type === 'anonymous'
        ? undefined
        : (await import('./gcs-tokens.ts')).gcsTokens(auth, context.secrets);
    return (await import('@faucet/files/locations/gcs/store.ts')).gcsStore(
      bucket,
      storage_host,
      tokens,
      context,
    );
  }
  return {
    root: `gs://${bucket}/`,
    server:
      storage_host === gcsOptions.storage_host.shape.default
        ? undefined
        : context.secrets.maskedUrl(storage_host),
    concurrency,
    connect: () => (store ??= connect()),
  };
}
