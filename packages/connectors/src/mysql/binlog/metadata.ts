// The columns as a table map describes them, with `binlog_row_metadata=FULL`.

import type { DeclaredColumn } from '../connection/results.ts';
import type { Flavour } from '../types/column-types.ts';
import { Bytes } from './bytes.ts';
import type { Charsets } from './charsets.ts';
import { Stored, type StoredColumn } from './table-map.ts';

/** All that is needed to read a column's cells, from the catalog or from the log. */
export interface LoggedColumn extends DeclaredColumn {
  /** `binary` if it has none. */
  readonly charset: string;
  /** Of an enum or a set. One is undefined if its spelling is not known. */
  readonly members?: readonly (string | undefined)[];
}

const Kind = { signs: 1, charsets: 2, names: 4, setMembers: 5, enumMembers: 6, memberCharsets: 10 } as const;

const NUMBERS: readonly number[] = [
  ...[Stored.tiny, Stored.short, Stored.int24, Stored.long, Stored.longLong],
  ...[Stored.float, Stored.double, Stored.decimal, Stored.year],
];
const STRINGS: readonly number[] = [
  ...[Stored.char, Stored.varchar, Stored.blob],
  ...[Stored.compressedVarchar, Stored.compressedBlob, Stored.vector],
];
const WITH_MEMBERS: readonly number[] = [Stored.enum, Stored.set];

/** How each type of the catalog is stored. The first name of a kind is the one that a table map is given. */
const STORAGE: readonly [stored: number, name: string, others?: RegExp][] = [
  [Stored.tiny, 'tinyint'],
  [Stored.short, 'smallint'],
  [Stored.int24, 'mediumint'],
  [Stored.long, 'int'],
  [Stored.longLong, 'bigint'],
  ...(['float', 'double', 'decimal', 'bit', 'year', 'date', 'datetime', 'timestamp', 'time'] as const).map(
    (name): [number, string] => [Stored[name], name],
  ),
  [Stored.enum, 'enum'],
  [Stored.set, 'set'],
  [Stored.json, 'json'],
  [Stored.vector, 'vector'],
  [Stored.geometry, 'geometry', /geom|point|linestring|polygon/],
  // MariaDB's json is any string with a constraint.
  [Stored.char, 'char', /^(binary|uuid|inet[46]|json)$/],
  [Stored.varchar, 'varchar', /^(varbinary|vector|json)$/],
  [Stored.compressedVarchar, 'varchar', /^(varbinary|json)$/],
  [Stored.blob, 'blob', /blob|text|json/],
  [Stored.compressedBlob, 'blob', /blob|text|json/],
];

export function isStoredAs({ type }: DeclaredColumn, stored: StoredColumn): boolean {
  const [, name, others] = STORAGE.find(([number]) => number === stored.type)!;
  return type === name || (others?.test(type) ?? false);
}

/** Undefined unless the map has their names. */
export async function columnsInMap(
  columns: readonly StoredColumn[],
  metadata: ReadonlyMap<number, Buffer>,
  flavour: Flavour,
  charsets: Charsets,
): Promise<LoggedColumn[] | undefined> {
  if (!metadata.has(Kind.names)) return undefined;
  const part = (kind: number): Bytes => new Bytes(metadata.get(kind) ?? Buffer.alloc(0));

  /** Gives each next column's collation. There is a default with exceptions, or else a plain list. */
  function collations(kind: number): () => number {
    const [bytes, list] = [part(kind), part(kind + 1)];
    if (bytes.isDone) return () => list.packed();
    const usual = bytes.packed();
    const exceptions = new Map<number, number>();
    while (!bytes.isDone) exceptions.set(bytes.packed(), bytes.packed());
    let index = 0;
    return () => exceptions.get(index++) ?? usual;
  }

  const [names, signs] = [part(Kind.names), part(Kind.signs).buffer];
  const [sets, enums] = [part(Kind.setMembers), part(Kind.enumMembers)];
  const [ofString, ofMembers] = [collations(Kind.charsets), collations(Kind.memberCharsets)];
  const described: LoggedColumn[] = [];
  let numbers = 0;
  for (const { type, length, scale } of columns) {
    const isUnsigned = NUMBERS.includes(type) && (signs[numbers >> 3]! & (128 >> (numbers++ & 7))) !== 0;
    const isString = STRINGS.includes(type) || (type === Stored.geometry && flavour === 'mariadb');
    const hasMembers = WITH_MEMBERS.includes(type);
    const charset =
      isString || hasMembers ? await charsets.ofCollation(isString ? ofString() : ofMembers()) : 'binary';
    const decode = await charsets.decoder(charset);
    const list = type === Stored.set ? sets : enums;
    const members = Array.from({ length: hasMembers ? list.packed() : 0 }, () => {
      const bytes = list.counted();
      return decode?.(bytes, 0, bytes.length) ?? bytes.toString('latin1');
    });
    described.push({
      name: names.counted().toString('utf8'),
      type: STORAGE.find(([number]) => number === type)![1],
      ...{ length, scale, isUnsigned, charset, members },
      isText: charset !== 'binary',
    });
  }
  return described;
}
