import { exceedsMicroseconds, type FieldType, type TypeKind } from '@faucet/core';
import type { Candidate, ColumnType, Present } from '@faucet/tables/sql/engine.ts';
import { candidate, digitsOf, isNumber } from '@faucet/tables/sql/result-batches.ts';
import { holds } from '@faucet/tables/write/fit-values.ts';
import { columnType, type Flavour, INTEGER_BITS, MYSQL } from './column-types.ts';

/** InnoDB's 3,072 bytes for a key, at four for each character, less room for numbers beside them. */
const CHARACTERS_IN_KEY = 750;
const MOST_PRECISION = 65;
const MOST_SCALE = 30;
const WIDEST_DECIMAL = `decimal(${MOST_PRECISION},${MOST_SCALE})`;
const WIDEST_INTEGER = `decimal(${MOST_PRECISION},0)`;
/** They tell apart any two different strings. The usual ones ignore case, accents and spaces at the end. */
export const EXACT_COLLATION = { mysql: 'utf8mb4_0900_bin', mariadb: 'utf8mb4_nopad_bin' };

/** An instant is kept in UTC. A timestamp column would end in 2038. */
const TYPE_BY_KIND: Partial<Record<TypeKind, string>> = {
  boolean: 'tinyint(1)',
  float: 'double',
  date: 'date',
  time: 'time(6)',
  timestamp: 'datetime(6)',
  timestamptz: 'datetime(6)',
};

export function candidatesFor(type: FieldType, keyWidth: number, flavour: Flavour): Candidate[] {
  const typeOf = (sql: string): ColumnType => columnType(sql, flavour);
  const ifItHolds = (sql: string, isOfKind: (value: Present) => boolean): Candidate => {
    const column = typeOf(sql);
    return candidate(column, (value, from) => isOfKind(value) && holds(column, value, from));
  };
  const keyLength = Math.floor(CHARACTERS_IN_KEY / keyWidth);
  const text = typeOf(
    keyWidth > 0
      ? `varchar(${keyLength}) collate ${EXACT_COLLATION[flavour]}`
      : 'longtext character set utf8mb4',
  );
  const documents = keyWidth > 0 ? [] : [ifItHolds('json', () => true)];
  const [isAnyNumber, isInteger] = [isNumber(() => true), isNumber((number) => number.isInteger)];
  const integers = ['bigint', 'bigint unsigned', WIDEST_INTEGER].map((sql) => ifItHolds(sql, isInteger));
  const declared = (sql: string): Candidate[] => [
    candidate(typeOf(sql), (_, from) => from.kind === type.kind),
    ...documents,
    candidate(text),
  ];

  if (type.kind === 'any') {
    return [
      candidate(text, (value) => typeof value === 'string'),
      ifItHolds(TYPE_BY_KIND.boolean!, (value) => typeof value === 'boolean'),
      ...integers,
      ...['double', WIDEST_DECIMAL].map((sql) => ifItHolds(sql, isAnyNumber)),
      ...documents,
      candidate(text),
    ];
  }
  const own = type.native?.system === MYSQL ? type.native.name : '';
  if (/^(var)?binary\(\d+\)$/.test(own)) return declared(own);
  if (/^(var)?char\(\d+\)$/.test(own))
    return declared(
      `${own} ${keyWidth > 0 ? `collate ${EXACT_COLLATION[flavour]}` : 'character set utf8mb4'}`,
    );
  if (type.kind === 'text' || exceedsMicroseconds(type)) return [candidate(text)];
  if (type.kind === 'bytes') return declared(keyWidth > 0 ? `varbinary(${keyLength})` : 'longblob');
  if (type.kind === 'json' || type.kind === 'array') return [...documents, candidate(text)];
  if (type.kind === 'decimal') {
    // The next file may have finer and larger numbers than those that a type was inferred from.
    const [precision, scale] = type.isInferred
      ? [type.precision! + 12, Math.min(type.scale! + 4, MOST_SCALE)]
      : (digitsOf(type) ?? [Infinity, 0]);
    if (precision <= MOST_PRECISION && scale <= MOST_SCALE) return declared(`decimal(${precision},${scale})`);
    return [ifItHolds(WIDEST_DECIMAL, isAnyNumber), candidate(text)];
  }
  if (type.native?.system === MYSQL) return declared(type.native.name);
  return type.kind === 'integer'
    ? [...integers, ...documents, candidate(text)]
    : declared(TYPE_BY_KIND[type.kind]!);
}

export function widerThan({ sql }: ColumnType, flavour: Flavour): ColumnType[] {
  const base = /^\w+/.exec(sql)![0];
  const [precision, scale] = digitsOf({ kind: 'decimal', native: { system: MYSQL, name: sql } }) ?? [];
  const sign = sql.includes('unsigned') ? ' unsigned' : '';
  const bits = INTEGER_BITS[base];
  const largerIntegers = Object.keys(INTEGER_BITS).filter(
    (name) => INTEGER_BITS[name]! > (bits ?? Infinity) && name !== 'mediumint',
  );
  const rules: [applies: boolean, wider: string[]][] = [
    [bits !== undefined, [...largerIntegers.map((name) => name + sign), WIDEST_DECIMAL]],
    [
      precision !== undefined && precision - scale! <= MOST_PRECISION - MOST_SCALE && scale! <= MOST_SCALE,
      [WIDEST_DECIMAL],
    ],
    [/^(varchar|(tiny|medium)?text)$/.test(base), ['longtext']],
    [/^(varbinary|(tiny|medium)?blob)$/.test(base), ['longblob']],
    [/^(datetime|time)$/.test(base), [`${base}(6)`]],
  ];
  return (rules.find(([applies]) => applies)?.[1] ?? []).map((wider) => columnType(wider, flavour));
}
