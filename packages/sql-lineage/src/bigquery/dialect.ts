import type { SqlName } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import type { ColumnRef } from 'libpg-query';
import { stringsOf } from '../trace/nodes.ts';
import {
  allColumns,
  columnIn,
  type Dialect,
  fieldOf,
  nearest,
  rangeIn,
  read,
  type Scope,
  wholeRange,
} from '../trace/scope.ts';
import { type Column, columnOf, fieldsOf, noColumn, type Value } from '../trace/values.ts';
import { implicitName, type Overload } from '../translation/steps.ts';
import type { Exceptions } from '../translation/translate.ts';

/** A path starts at a table's alias or else at a column, and goes on through struct fields. */
function valueAt(path: readonly string[], scope: Scope): Value {
  const [name, next] = path as [string, string | undefined];
  const start = nearest(scope, (level): [Value, number] | undefined => {
    const range = rangeIn(level, { name });
    if (range === undefined) {
      const column = columnIn(level, name);
      return column && [read(column, scope), 1];
    }
    if (next === undefined || range.isScalar) return [wholeRange(range), 1];
    return [read(columnOf(range.columns, next), scope), 2];
  });
  const [value, used] = start ?? noColumn(name);
  return path.slice(used).reduce((whole, field) => fieldOf(whole, field, scope), value);
}

function expand({ fields = [] }: ColumnRef, scope: Scope, exceptions: Exceptions): Column[] | undefined {
  const last = fields.at(-1)!;
  const star = 'String' in last ? last.String.sval! : '*';
  if (!star.startsWith('*')) return undefined;
  const columns =
    fields.length === 1 ? allColumns(scope) : fieldsOf(valueAt(stringsOf(fields.slice(0, -1)), scope));
  const excepted = new Set(star === '*' ? [] : exceptions[Number(star.slice(1))]);
  return columns.filter((column) => !excepted.has(column.name));
}

export function bigQueryDialect(exceptions: Exceptions): Dialect {
  return {
    fold: (name) => name.toLowerCase(),
    systemColumns: ['_partitiontime', '_partitiondate', '_table_suffix', '_file_name'],
    masks: wordSet('count countif approx_count_distinct md5 sha1 sha256 sha512 farm_fingerprint'),
    aliasesComeFirst: true,
    valueOf: (reference, scope) => valueAt(stringsOf(reference.fields), scope),
    expand: (reference, scope) => expand(reference, scope, exceptions),
    nameOf: implicitName,
  };
}

// BigQuery has no catalog of its built-in functions. One that is not listed here could be an aggregate,
// or take a keyword that looks like a column, so a query that calls it gets no column edges.

const AGGREGATES = wordSet(`any_value approx_count_distinct approx_quantiles array_agg array_concat_agg avg
  bit_and bit_or bit_xor corr count countif covar_pop covar_samp logical_and logical_or max max_by min min_by
  percentile_cont percentile_disc stddev stddev_pop stddev_samp string_agg sum var_pop var_samp variance`);

const OTHERS =
  wordSet(`unnest cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank
  rank row_number coalesce ifnull nullif greatest least cast safe_cast extract offset ordinal safe_offset
  safe_ordinal abs acos asin atan atan2 cbrt ceil ceiling cos div exp floor ieee_divide is_inf is_nan ln log
  log10 mod pow power rand range_bucket round safe_add safe_divide safe_multiply safe_negate safe_subtract sign
  sin sqrt tan trunc ascii byte_length char_length character_length chr concat contains_substr edit_distance
  ends_with format from_base32 from_base64 from_hex initcap instr left length lower lpad ltrim normalize
  normalize_and_casefold regexp_contains regexp_extract regexp_extract_all regexp_instr regexp_replace
  regexp_substr repeat replace reverse right rpad rtrim soundex split starts_with strpos substr substring
  to_base32 to_base64 to_hex translate trim unicode upper farm_fingerprint md5 sha1 sha256 sha512 generate_uuid
  session_user current_date current_datetime current_time current_timestamp date date_add date_diff
  date_from_unix_date date_sub date_trunc datetime datetime_add datetime_diff datetime_sub datetime_trunc
  format_date format_datetime format_time format_timestamp last_day parse_date parse_datetime parse_time
  parse_timestamp time time_add time_diff time_sub time_trunc timestamp timestamp_add timestamp_diff
  timestamp_micros timestamp_millis timestamp_seconds timestamp_sub timestamp_trunc unix_date unix_micros
  unix_millis unix_seconds array_concat array_first array_last array_length array_reverse array_to_string
  generate_array generate_date_array generate_timestamp_array bool float64 int64 string json_array json_extract
  json_extract_array json_extract_scalar json_extract_string_array json_object json_query json_query_array
  json_type json_value json_value_array parse_bignumeric parse_json parse_numeric to_json to_json_string`);

/** Those that give a struct when they are given one. */
const KEEP_TYPE = wordSet(`any_value array_agg array_concat array_concat_agg array_first array_last
  array_reverse coalesce first_value ifnull lag last_value lead max_by min_by nth_value nullif unnest`);

export function builtInOverloads({ schema, name }: SqlName): Overload[] {
  const aggregate = AGGREGATES.has(name);
  if ((schema !== undefined && schema !== 'safe') || !(aggregate || OTHERS.has(name))) return [];
  return [{ type: KEEP_TYPE.has(name) ? 'anyelement' : 'scalar', aggregate, returnsRows: name === 'unnest' }];
}
