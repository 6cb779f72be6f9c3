import { builtIn, tryParsePlain } from '@faucet/core';

const LONG = 1_000_000;
/** Base64 and the like. */
const NOT_DIGEST = /[^\w+/=.-]/;

/** As `tryParsePlain`, but a bookmark's megabytes of digests stay slices of the JSON, and so take no more memory. */
export function parseSharingTexts<Shape>(json: string): Shape | undefined {
  if (json.length < LONG) return tryParsePlain(json);
  const mark = builtIn('crypto').randomUUID();
  const texts = new Map<unknown, string>();
  let [rest, copied] = ['', 0];
  for (let start = 0, end = json.indexOf('"'); end >= 0; start = end + 1, end = json.indexOf('"', start)) {
    if (end - start < LONG || !/: ?"$/.test(json.slice(Math.max(0, start - 3), start))) continue;
    const text = json.slice(start, end);
    if (NOT_DIGEST.test(text)) continue;
    rest += json.slice(copied, start) + mark + start;
    texts.set(mark + start, text);
    copied = end;
  }
  if (texts.size === 0) return tryParsePlain(json);
  try {
    return JSON.parse(rest + json.slice(copied), (_, value) => texts.get(value) ?? value);
  } catch {
    return undefined;
  }
}

/** As `JSON.stringify`, which would copy those digests twice. */
export function stringifySharingTexts(state: object): string {
  const texts: string[] = [];
  let mark = '';
  const json = JSON.stringify(state, (_, value: unknown) => {
    if (typeof value !== 'string' || value.length < LONG || NOT_DIGEST.test(value)) return value;
    texts.push(value);
    mark ||= builtIn('crypto').randomUUID();
    return mark;
  });
  if (texts.length === 0) return json;
  return json.split(mark).reduce((whole, part, index) => whole + texts[index - 1] + part);
}
