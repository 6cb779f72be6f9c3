// The columns that a query gives to DuckDB's JSON parser, and which of their members it takes.
import { fold } from './names.ts';
import { functionOf, type Node, nodesIn } from './syntax.ts';

/** A column's name and a member's, both folded. With no member, it may be any. */
export type JsonRead = readonly [column: string, member?: string];

const EXTRACTS = /^(->>|json_(extract(_string|_path(_text)?)?|value))$/;
const OTHER_READERS =
  /^(json(?!_(valid|keys|type|exists|array_length|structure)$)\w*|(to|from|row_to|array_to)_json\w*)$/;
const FIRST_MEMBER = /^(?:\$\.|\/)(\w+)(?:$|[.[/])|^([^$/].*)$/s;

function extraction(node: Node): readonly Node[] | undefined {
  if (node.class === 'LAMBDA') return [node.lhs!, node.expr!];
  const isExtract = EXTRACTS.test(functionOf(node)) || /^(ARRAY|STRUCT)_EXTRACT$/.test(node.type!);
  return isExtract ? node.children : undefined;
}

export function jsonReadsOf(node: Node): JsonRead[] {
  // In `a.b.c`, the column may be a or b.
  const path = node.column_names?.map(fold) ?? [];
  if (path.length > 0) return path.slice(1).map((member, at) => [path[at]!, member]);
  const [subject, key] = extraction(node) ?? [];
  const name = subject?.column_names?.at(-1);
  const member = typeof key?.value?.value === 'string' ? FIRST_MEMBER.exec(key.value.value) : null;
  if (name !== undefined && member) return [[fold(name), fold(member[1] ?? member[2]!)]];
  const isCast = node.cast_type !== undefined && node.cast_type.id !== 'VARCHAR';
  const whole = subject
    ? [subject]
    : isCast
      ? [node.child!]
      : OTHER_READERS.test(functionOf(node))
        ? node.children
        : [];
  const isExtraction = (part: Node): boolean => extraction(part) !== undefined;
  return (whole ?? [])
    .flatMap((part) => (isExtraction(part) ? [] : [...nodesIn(part, isExtraction)]))
    .flatMap(({ column_names }): JsonRead[] => (column_names ? [[fold(column_names.at(-1)!)]] : []));
}
