import type { SqlName } from '@faucet/core';
import { wordSet } from '@faucet/core/basics/sql-tokens.ts';
import type { Overload } from '../translation/steps.ts';

// Neither engine has a catalog of its built-in functions. One that is not listed here could be an aggregate,
// or take a keyword that looks like a column, so a query that calls it gets no column edges.

const AGGREGATES = wordSet(`avg bit_and bit_or bit_xor count group_concat json_arrayagg json_group_array
  json_group_object json_objectagg max min std stddev stddev_pop stddev_samp string_agg sum total var_pop var_samp
  variance`);

const OTHERS = wordSet(`cume_dist dense_rank first_value lag last_value lead nth_value ntile percent_rank rank
  row_number cast extract coalesce ifnull nullif greatest least abs acos asin atan atan2 ceil ceiling cos exp floor
  ln log log10 log2 mod pi pow power rand random round sign sin sqrt tan trunc truncate ascii char_length
  character_length concat concat_ws format from_base64 hex instr lcase left length locate lower lpad ltrim
  octet_length printf quote regexp_replace regexp_substr repeat replace reverse right rpad rtrim substr substring
  substring_index to_base64 trim typeof ucase unhex unicode upper crc32 md5 sha sha1 sha2 uuid adddate convert_tz
  curdate curtime date date_add date_format date_sub datediff datetime day dayname dayofmonth dayofweek dayofyear
  from_unixtime hour julianday last_day minute month monthname now quarter second str_to_date strftime subdate time
  timediff timestamp to_days unix_timestamp unixepoch utc_timestamp week weekday year yearweek json json_array
  json_array_length json_contains json_extract json_length json_object json_quote json_set json_type json_unquote
  json_valid json_value addtime aes_decrypt aes_encrypt any_value bin bit_length char conv convert cot
  current_date current_time current_timestamp degrees elt field find_in_set from_days get_format inet_aton inet_ntoa
  insert isnull json_insert json_keys json_patch json_remove json_replace json_search makedate maketime microsecond mid
  position radians regexp_instr regexp_like sec_to_time soundex space strcmp subtime sysdate time_format time_to_sec
  timestampadd timestampdiff utc_date weekofyear`);

const JSON_ROWS = {
  aggregate: false,
  returnsRows: true,
  fields: 'key value type atom id parent fullkey path'.split(' '),
};

/** SQLite's functions that stand where a table does, and read nothing but their arguments. */
export const isTableFunction = (name: string): boolean => /^json_(each|tree)$/i.test(name);

export function builtInOverloads({ schema, name }: SqlName): Overload[] {
  if (schema === undefined && isTableFunction(name)) return [JSON_ROWS];
  const aggregate = AGGREGATES.has(name);
  if (schema !== undefined || !(aggregate || OTHERS.has(name))) return [];
  // With more than one argument, SQLite's are what others call greatest and least.
  return name === 'max' || name === 'min'
    ? [
        { aggregate, maxArguments: 1 },
        { aggregate: false, minArguments: 2 },
      ]
    : [{ aggregate }];
}
