// Makes and changes nodes of a query's syntax tree.
import { castTo, type Node, type SqlType } from './syntax.ts';

export type Change = () => void;

export const decimal = (width: number, scale: number): SqlType =>
  ({ id: 'DECIMAL', type_info: { type: 'DECIMAL_TYPE_INFO', width, scale } }) as SqlType;

export const constant = (id: string, value: unknown): Node =>
  ({
    class: 'CONSTANT',
    type: 'VALUE_CONSTANT',
    value: { type: { id }, is_null: value === null, value: value ?? undefined },
  }) as Node;

/** A number of any size, from its digits. */
export const literal = (type: SqlType, digits: string | null): Node =>
  castTo(type, constant('VARCHAR', digits));

export const call = (name: string, ...children: Node[]): Node => ({
  class: 'FUNCTION',
  type: 'FUNCTION',
  function_name: name,
  children,
});

export const operation = (name: string, ...children: Node[]): Node =>
  ({ ...call(name, ...children), is_operator: true }) as Node;

export const column = (name: string): Node => ({
  class: 'COLUMN_REF',
  type: 'COLUMN_REF',
  column_names: [name],
});

/** Puts another expression in the place of this one, around it. The alias stays outside. */
export function wrap(node: Node, around: (inner: Node) => Node): void {
  const { alias, ...inner } = node;
  for (const key of Object.keys(node)) Reflect.deleteProperty(node, key);
  Object.assign(node, around(inner), { alias });
}

/** What `find` gives for each node, or else for one that is spelt like it: the plan has what GROUP BY repeats only once. */
export function withNamesakes<Found>(
  nodes: readonly Node[],
  find: (node: Node) => Found | undefined,
): [Node, Found][] {
  const spellingOf = (node: Node): string =>
    JSON.stringify(node, (key, value) => (key === 'query_location' || key === 'alias' ? undefined : value));
  const bySpelling = new Map(
    nodes.flatMap((node) => (find(node) === undefined ? [] : [[spellingOf(node), find(node)]])),
  );
  if (bySpelling.size === 0) return [];
  return nodes.flatMap((node): [Node, Found][] => {
    const found = find(node) ?? bySpelling.get(spellingOf(node));
    return found === undefined ? [] : [[node, found]];
  });
}
