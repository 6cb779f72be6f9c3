// DuckDB's plan of a query. It has the type of each expression, and the casts that DuckDB adds.
import type { Connection } from '@faucet/duckdb/connection.ts';
import { type Node, type Refusal, type SqlType, textOfCall } from '../analysis/syntax.ts';

export interface Bound extends Node {
  readonly expression_class?: string;
  readonly name?: string;
  readonly return_type?: SqlType;
}

/** Some plans cannot be given as JSON, and then it has neither. */
export interface Planned {
  /** Unoptimised. */
  readonly plan: Node | undefined;
  readonly refusal?: Refusal;
}

export async function planOf(connection: Connection, text: string): Promise<Planned> {
  const call = 'json_serialize_plan($1::varchar, optimize := false)';
  const answer: Refusal & { plans?: Node[] } = JSON.parse(await textOfCall(connection, call, text));
  const isRefused = answer.error && !/serializ/i.test(answer.error_type + answer.error_message);
  return { plan: answer.plans?.[0], refusal: isRefused ? answer : undefined };
}

export const typeOf = (node: Bound): SqlType | undefined => node.return_type ?? node.value?.type;

/** Undefined for a type that is not exact. */
export function scaleOf(node: Bound): number | undefined {
  const { id = '', type_info } = typeOf(node) ?? {};
  return id === 'DECIMAL' ? (type_info?.scale ?? 0) : /INT(EGER)?$/.test(id) ? 0 : undefined;
}
