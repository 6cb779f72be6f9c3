import { groupBy } from '@faucet/graph';

function cut(text: string, most: number): string {
  if (text.length <= most) return text;
  const chars = [...text];
  if (chars.length <= most) return text;
  const half = Math.floor(most / 2);
  return `${chars.slice(0, half).join('')}…${chars.slice(half + 1 - most).join('')}`;
}

/** What the texts all start with, up to the start of the word in which they differ if that is near. */
function sharedStart(texts: readonly string[]): string {
  const chars = [...texts[0]!];
  const others = texts.map((text) => [...text]);
  const end = chars.findIndex((char, at) => others.some((other) => other[at] !== char));
  const shared = (end < 0 ? chars : chars.slice(0, end)).join('');
  return shared.replace(/(?<=[^\p{L}\p{N}])[\p{L}\p{N}]{1,10}$/u, '');
}

/** Each text in about `most` characters. Those that would then read the same lose the start that they share. */
export function shortNames(texts: readonly string[], most: number): Map<string, string> {
  const names = new Map<string, string>();
  for (const [short, alike] of groupBy([...new Set(texts)], (text) => cut(text, most))) {
    if (alike.length === 1) {
      names.set(alike[0]!, short);
      continue;
    }
    const { length } = sharedStart(alike);
    const ends = shortNames(
      alike.map((text) => text.slice(length)),
      most,
    );
    for (const text of alike) names.set(text, `…${ends.get(text.slice(length))!.replace(/^…/, '')}`);
  }
  return names;
}

/** A namespace over `most` characters goes by the first label of its host's name, if no other has that. */
export function shortNamespaces(namespaces: readonly string[], most: number): Map<string, string> {
  const labelOf = (namespace: string): string => /:\/\/([a-z][^./:]*)\./i.exec(namespace)?.[1] ?? namespace;
  return new Map(
    [...groupBy([...new Set(namespaces)], labelOf)].flatMap(([label, alike]) =>
      alike.map((each) => [each, alike.length === 1 && each.length > most ? label : each] as const),
    ),
  );
}
