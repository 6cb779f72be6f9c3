import { httpUrlFaults, type OptionFault, type OptionType, option } from '@faucet/core';

export const registryOption = option.object('The registry that has the schemas.', {
  url: option.string('Its address.').syntax('url').example('https://registry.example.com'),
  auth: option
    .object('Its login, for basic authentication.', {
      username: option.string('The user, or an API key.'),
      password: option.string("That user's password, or the key's secret.").secret(),
    })
    .optional(),
});

export type RegistryOptions = OptionType<typeof registryOption>;

export type Part = 'key' | 'value';

export type Formats = Readonly<
  Record<`${Part}_format`, { readonly type: string; readonly schema_registry?: RegistryOptions }>
>;

/** Each part of a message that is Avro, with its registry. */
export function avroParts(formats: Formats): [Part, RegistryOptions][] {
  return (['key', 'value'] as const).flatMap((part): [Part, RegistryOptions][] => {
    const registry = formats[`${part}_format`].schema_registry;
    return registry === undefined ? [] : [[part, registry]];
  });
}

export function registryFaults(formats: Formats): OptionFault[] {
  return avroParts(formats).flatMap(([part, { url }]) =>
    httpUrlFaults(url, [`${part}_format`, 'schema_registry', 'url']),
  );
}
