import { FaucetError, LIMITS } from '@faucet/core';
import { Database } from '@faucet/duckdb/database.ts';
import { ColumnUses } from './column-uses.ts';
import { fold } from './names.ts';
import { resolveTables } from './reach.ts';
import { RANDOM, type Route, routeOf, wholeRouteOf } from './route.ts';
import { functionOf, type Node, nodesIn, parse, placeOf } from './syntax.ts';

/** What a query says, whatever its input. */
export interface Analysis {
  readonly text: string;
  readonly root: Node;
  /** The names under which it reads the records. */
  readonly recordNames: readonly string[];
  /** Or why it needs the whole run. */
  readonly route: Route | string;
  /** Of a query that needs the whole run. */
  readonly wholeRoute: Route | undefined;
  /** It reads the clock or makes random values. */
  readonly isVolatile: boolean;
  readonly uses: ColumnUses;
}

const UNSIZED_DECIMAL = /(?<=(?:::|\bas)\s{0,20})\b(?:decimal|numeric|dec)\b(?!\s*\()/i;

const CLOCK =
  /^(now|today|ago|(get_)?current_(local)?(date|time|timestamp)|local(time|timestamp)|transaction_timestamp)$/;

const analyses = new Map<string, Promise<Analysis>>();
let aggregates: ReadonlySet<string> | undefined;

/** Throws a FaucetError for a query that no input can mend. */
export function analyse(text: string, relations: readonly string[]): Promise<Analysis> {
  const key = JSON.stringify([text, relations]);
  if (!analyses.has(key)) analyses.set(key, analyseAfresh(text, relations));
  return analyses.get(key)!;
}

async function analyseAfresh(text: string, relations: readonly string[]): Promise<Analysis> {
  if (Buffer.byteLength(text) > LIMITS.sqlBytes)
    throw new FaucetError('LIMIT_EXCEEDED', `is longer than ${LIMITS.sqlBytes / 2 ** 20} MiB`);
  if (text.includes('\0')) throw new FaucetError('CONFIG_INVALID', 'has a NUL character');
  const database = await Database.open({ isLockedDown: true, threads: 1 }, 'sql');
  try {
    const connection = await database.connect('sql');
    const root = await parse(connection, text);
    const tables = resolveTables(root, text, relations);
    checkDecimals(root, text);
    const listed = "select function_name as name from duckdb_functions() where function_type = 'aggregate'";
    aggregates ??= new Set((await connection.all<{ name: string }>(listed)).map(({ name }) => name));
    const route = routeOf(root, tables, aggregates);
    const wholeRoute = typeof route === 'string' ? wholeRouteOf(root, tables, aggregates) : undefined;
    const names = [...tables].flatMap(([node, table]) => (table === 'records' ? fold(node.table_name!) : []));
    const uses = new ColumnUses(root, typeof route === 'string' ? undefined : route);
    return {
      text,
      root,
      recordNames: [...new Set(names)],
      route,
      wholeRoute,
      uses,
      isVolatile: [...nodesIn(root)].some(isVolatile),
    };
  } finally {
    await database.close();
  }
}

function isVolatile(node: Node): boolean {
  const name = functionOf(node);
  // `current_date` and its like are column names in the tree.
  const word = node.column_names?.length === 1 ? fold(node.column_names[0]!) : '';
  const isClock = CLOCK.test(name) || (/^(current_|local)/.test(word) && CLOCK.test(word));
  return isClock || RANDOM.test(name) || (name === 'age' && node.children!.length === 1);
}

/** In other databases such a cast keeps every digit. */
function checkDecimals(root: Node, text: string): void {
  const unsized = UNSIZED_DECIMAL.exec(text);
  const isDefault = ({ cast_type }: Node): boolean =>
    cast_type?.type_info?.width === 18 && cast_type.type_info.scale === 3;
  if (unsized === null || ![...nodesIn(root)].some(isDefault)) return;
  const place = placeOf(text, Buffer.byteLength(text.slice(0, unsized.index)));
  throw new FaucetError('CONFIG_INVALID', `a cast to ${unsized[0]} would round to 3 places${place}`, {
    hint: 'Give the digits in all and those after the point, as in decimal(18, 2).',
  });
}
