import { createComponent, jsonLinesOf, testContext } from '../../../test/support/batches.ts';
import { restSource } from '../src/rest/source.ts';

export const ids = (...numbers) => numbers.map((id) => ({ id }));

/** Reads a rest source to its end or its error. The bookmark has been through JSON, as a stored one has. */
export async function readApi(
  api,
  config = {},
  { context = testContext(), signal = new AbortController().signal, ...options } = {},
) {
  const source = await createComponent(
    restSource,
    { base_url: api.url, path: '/items', retry_backoff: 0, ...config },
    context,
  );
  const read = { lines: [], context };
  try {
    for await (const batch of source.read(signal, options)) {
      read.lines.push(...jsonLinesOf(batch));
      read.bookmark = batch.bookmark && JSON.parse(JSON.stringify(batch.bookmark()));
    }
  } catch (error) {
    read.error = error;
  }
  return {
    ...read,
    ids: read.lines.map((line) => JSON.parse(line).id),
    report: context.logged.findLast(({ pages }) => pages !== undefined),
    warnings: context.logged.filter(({ level }) => level === 'warn').map(({ message }) => message),
  };
}
