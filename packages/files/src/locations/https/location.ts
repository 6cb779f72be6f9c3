import { type ComponentContext, type OptionValues, option } from '@faucet/core';
import type { InputFile, Location, SourceLocation } from '../../location.ts';

export const httpOptions = {
  headers: option
    .map(
      'For an https:// path: request headers, by name. They go to no other origin.',
      option.string().secretByName(),
    )
    .optional()
    .example({ 'X-Team': 'data' }),
  http_retries: option
    .integer('For an https:// path: how often to try again. If unset, 4.', { minimum: 0 })
    .optional()
    .example(2),
  http_read_timeout_secs: option
    .number('For an https:// path: how long the server may be silent. If unset, 60.', {
      minimum: 1,
      maximum: 86_400,
    })
    .optional()
    .example(300),
};

export type HttpSettings = OptionValues<typeof httpOptions>;

/** The one file at a URL. */
export function httpInput(
  url: string,
  names: Location,
  settings: HttpSettings,
  context: ComponentContext,
): SourceLocation {
  return {
    uri: names.uri,
    dataset: { ...names.dataset, connects: 'anytime' },
    async *list(signal): AsyncGenerator<InputFile> {
      yield await (await import('./download.ts')).fileAt(new URL(url), names.uri, settings, context, signal);
    },
  };
}
