import { type Field, isDated, isNumeric, Numeral, textOf } from '@faucet/core';
import { type Lookback, unsuitedLookback } from '@faucet/tables/incremental/options.ts';
import { replaceLexemes } from '@faucet/tables/read/sql-text.ts';
import type { BoundSql, CursorSql, Dialect, Stored } from '@faucet/tables/sql/engine.ts';
import { quoteName } from '@faucet/tables/sql/quoting.ts';
import type { Flavour } from '../types/column-types.ts';
import { candidatesFor, EXACT_COLLATION, widerThan } from '../types/new-types.ts';

const LARGEST_UNSIGNED = 2n ** 64n - 1n;
const PRIMARY_KEY = `select column_name from information_schema.statistics
  where table_schema = coalesce(?, database()) and table_name = ? and index_name = 'PRIMARY' order by seq_in_index`;

/** A load's session has NO_BACKSLASH_ESCAPES, in which a doubled quote is the only escape. */
function literal(value: Stored): string {
  if (typeof value === 'string') return `'${value.replaceAll("'", "''")}'`;
  if (typeof value === 'number') return value.toExponential();
  if (value === null || typeof value === 'bigint') return String(value);
  return 'digits' in value ? value.digits : `x'${value.toString('hex')}'`;
}

/**
 * MySQL updates whichever row any unique index finds. If that has another key, the sum overflows and the
 * statement fails. It mentions a column so that it is not worked out in advance.
 */
function onConflict(key: readonly string[], updated: readonly string[]): string {
  const [first] = key;
  const isSameKey = key.map((name) => `${name} <=> values(${name})`).join(' and ');
  const guard = `${first} = if(${isSameKey} or ${LARGEST_UNSIGNED} + (1 + (${first} is null)), ${first}, ${first})`;
  return `on duplicate key update ${[guard, ...updated.map((name) => `${name} = values(${name})`)].join(', ')}`;
}

export function mysqlDialect(flavour: Flavour): Dialect {
  const exactly = `collate ${EXACT_COLLATION[flavour]}`;
  return {
    ddlCommits: true,
    insert: 'insert into',
    defaultRow: '() values ()',
    latest: 'for update',
    bookmarkColumns: `(\`key\` varchar(512) ${exactly} primary key, value longtext ${exactly} not null, updated_at datetime not null) engine = InnoDB`,
    placeholder: literal,
    onConflict,
    candidatesFor: (type, keyWidth) => candidatesFor(type, keyWidth, flavour),
    widerThan: (type) => widerThan(type, flavour),
    primaryKey: ({ schema = null, name }) => ({ sql: PRIMARY_KEY, values: [schema, name] }),
  };
}

/** The driver would bind a number as a double, so its digits go into the text. Everything else that could be text is bound. */
export function withNumbersInline({ sql, values }: BoundSql): [sql: string, texts: string[]] {
  const texts: string[] = [];
  let index = 0;
  const inlined = replaceLexemes(sql, 'mysql', (lexeme) => {
    if (lexeme !== '?' || index === values.length) return lexeme;
    const value = values[index++]!;
    if (value === null || typeof value === 'boolean' || value instanceof Numeral) return ` ${textOf(value)} `;
    texts.push(textOf(value));
    return lexeme;
  });
  return [inlined, texts];
}

export function cursorSql(
  { name, type: { kind, native } }: Field,
  lookback: Lookback | undefined,
): CursorSql {
  const column = quoteName(name);
  const isNumber = isNumeric(kind);
  if (lookback !== undefined && !isDated(kind) && (!isNumber || lookback.hasUnit))
    throw unsuitedLookback(name);
  // Rows tie only if they are the same, whatever the collation takes for equal.
  const order = kind === 'text' ? `cast(convert(${column} using utf8mb4) as binary)` : column;
  return {
    order,
    isMissing: isDated(kind) ? `${column} is null or ${column} < '0001-01-01'` : `${column} is null`,
    from(start) {
      if (isNumber) {
        const number =
          native?.name === 'float'
            ? Numeral.parse(Math.fround(Number(start)).toExponential())
            : Numeral.parse(start);
        // As a decimal, since an unsigned integer cannot go below zero.
        return {
          sql: `${column} >= ?${lookback ? ` + 0.0 - ${lookback.amount}` : ''}`,
          values: [number ?? start],
        };
      }
      if (!isDated(kind))
        return { sql: `${order} >= ${kind === 'time' ? 'cast(? as time(6))' : '?'}`, values: [start] };
      const behind = lookback ? ` - interval ${lookback.amount} second` : '';
      return {
        sql: `${column} >= cast(? as datetime(6))${behind}`,
        values: [start.replace('T', ' ').replace(/Z$/, '')],
      };
    },
  };
}
