// What the expressions of a query tell of the columns in them.
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import { fold } from './names.ts';
import type { Route } from './route.ts';
import { functionOf, type Node, nodesIn } from './syntax.ts';

export const TYPED_FUNCTIONS =
  wordSet(`+ - * / // % ** ^ sum avg mean median product abs round ceil ceiling floor trunc sign
  sqrt ln log exp pow power stddev stddev_pop stddev_samp variance var_pop var_samp quantile quantile_cont
  quantile_disc year quarter month week day hour minute second dayofweek dayname monthname last_day epoch age`);
/** Their first argument is the name of a part, such as 'month'. */
export const DATE_FUNCTIONS = wordSet('date_part datepart date_trunc datetrunc date_diff datediff');
export const ORDERING_FUNCTIONS = wordSet('min max least greatest');
/** They give one of their arguments. */
const CHOOSING_FUNCTIONS = wordSet(
  'min max least greatest nullif any_value first last first_value last_value lag lead',
);
export const NEUTRAL_FUNCTIONS = wordSet('count list array_agg struct_pack');
const NOT_TEXT = /^(\w*INT(EGER)?|DECIMAL|DOUBLE|FLOAT|DATE|TIMESTAMP.*)$/;
const ISO_DATE = /^\d{4}-\d\d-\d\d/;

export const nameOf = ({ column_names }: Node): string | undefined =>
  column_names && fold(column_names.at(-1)!);
export const isNumbered = (node: Node): boolean => node.value?.type?.id === 'INTEGER';

/** The expressions of which this one gives one. */
export function choicesOf(node: Node): Node[] | undefined {
  if (node.class === 'CASE') return [...node.case_checks!.map(({ then_expr }) => then_expr), node.else_expr!];
  if (node.type !== 'OPERATOR_COALESCE' && !CHOOSING_FUNCTIONS.has(functionOf(node))) return undefined;
  return node.children;
}

export function leavesOf(node: Node): Node[] {
  return choicesOf(node)?.flatMap(leavesOf) ?? [node];
}

/** What an expression shows of the columns that are compared with it. */
export function useBeside(node: Node): 'typed' | 'text' | undefined {
  const type = (node.value?.type ?? node.cast_type)?.id ?? '';
  if (NOT_TEXT.test(type) || TYPED_FUNCTIONS.has(functionOf(node))) return 'typed';
  if (/^(current_(date|timestamp)|now|today)$/.test(nameOf(node) ?? functionOf(node))) return 'typed';
  return type === 'VARCHAR' && !ISO_DATE.test(String(node.value?.value)) ? 'text' : undefined;
}

export const itemAt = (items: readonly Node[], position: Node): Node[] =>
  items.slice(Number(position.value!.value) - 1).slice(0, 1);

export function ordersOf({ modifiers = [] }: Node): Node[] {
  return modifiers.flatMap(({ orders = [] }) => orders.map(({ expression }) => expression!));
}

/** The entries of select lists whose values the query neither compares nor looks into. */
export function copiesIn(nodes: readonly Node[], route: Route | undefined): Set<Node> {
  const compared = new Set<Node | undefined>(
    nodes.flatMap((node) => {
      if (node.class === 'SUBQUERY') return node.subquery_type === 'EXISTS' ? [] : [node.subquery!.node];
      return node.modifiers && !node.select_list
        ? [...nodesIn(node, (part) => part.select_list !== undefined)]
        : [];
    }),
  );
  const copies = nodes.flatMap((select) => {
    const { select_list: items, modifiers, group_expressions: groups } = select;
    if (items === undefined || compared.has(select)) return [];
    if (select.aggregate_handling !== 'STANDARD_HANDLING' || groups!.some(isNumbered)) return [];
    if (modifiers!.some(({ type }) => type === 'DISTINCT_MODIFIER') || ordersOf(select).some(isNumbered))
      return [];
    // A record's cells that DuckDB never gets cannot follow it through a lateral join.
    const isAside = route !== undefined && !route.stages.some((stage) => stage.select === select);
    return isAside ? items.filter((item) => item.class === 'STAR' && !item.relation_name) : items;
  });
  return new Set(copies);
}
