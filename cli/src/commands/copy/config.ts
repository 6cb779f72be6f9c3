// The config that a `faucet copy` command line stands for.

import { existsSync, statSync } from 'node:fs';
import { asText } from '@faucet/config';
import { FORMATS, formatOfPath } from '@faucet/files/formats/all/index.ts';
import { hasWildcard } from '@faucet/tables/mirror/patterns.ts';
import { UsageError } from '../../exit-codes.ts';
import type { End, Options } from './ends.ts';

export interface ConfigFlags {
  readonly table?: readonly string[];
  readonly query?: string;
  readonly into?: string;
  readonly mode?: 'append' | 'overwrite' | 'upsert';
  readonly key?: readonly string[];
  readonly from?: string;
  readonly to?: string;
  readonly sheet?: string;
  readonly delimiter?: string;
  readonly encoding?: string;
  readonly skipRows?: string;
  readonly skipFooter?: string;
  readonly repeatedHeader?: string;
  readonly anonymous?: boolean;
  /** False with --no-infer-types. */
  readonly inferTypes: boolean;
  readonly metadataColumns?: readonly string[];
  readonly lineage?: string;
}

interface Copy {
  readonly source: End;
  readonly target: End;
  readonly flags: ConfigFlags;
  /** It runs as a mirror. */
  readonly isMany: boolean;
  /** --sheet is for the target. */
  readonly namesTargetSheet: boolean;
}

const STANDARD_STREAM = '-';
const TABLE_TOKEN = /\$(\$\{table(?:_schema)?\})/g;
const LONGEST_TABLE_NAME = 63;

export function configOf(source: End, target: End, flags: ConfigFlags): Options {
  const { table = [], metadataColumns, lineage } = flags;
  const hasTableToken = !target.database && target.path.includes('${table}');
  const isMany = table.length > 1 || table.some(hasWildcard) || (table.length > 0 && hasTableToken);
  const isWorkbook = ({ database, path }: End, format: string | undefined): boolean =>
    !database && (format ?? formatOfPath(path)) === 'xlsx';
  const namesTargetSheet = isWorkbook(target, flags.to) && !isWorkbook(source, flags.from);
  const copy = { source, target, flags, isMany, namesTargetSheet };
  const from = source.database ? tableSource(copy) : fileSource(copy);
  const into = target.database ? tableSink(copy) : fileSink(copy);
  const targetName = target.database
    ? `${target.database.type} ${flags.into ?? sourceName(copy) ?? ''}`
    : stemOf(target.path);
  return {
    name: plainName(`copy ${sourceName(copy) ?? source.database?.type ?? ''} to ${targetName || 'stdout'}`),
    pipeline: {
      source: { type: source.database?.type ?? 'file', config: from },
      sink: { type: target.database?.type ?? 'file', config: into },
    },
    metadata_columns: metadataColumns && { columns: metadataColumns.map(asText) },
    lineage: lineage && {
      namespace: '${env:OPENLINEAGE_NAMESPACE:-faucet}',
      mode: 'full',
      transport: { type: 'file', config: { path: asText(lineage) } },
    },
  };
}

/** Throws for the first of these flags that was given. */
function refuse(given: Readonly<Record<string, unknown>>, reason: string, hint = 'Leave it out.'): void {
  const [flag] = Object.entries(given).find(([, value]) => value !== undefined && value !== false) ?? [];
  if (flag !== undefined) throw new UsageError(`--${flag} ${reason}`, hint);
}

function tableSource({ source, flags, isMany, namesTargetSheet }: Copy): Options {
  const { table = [], query, from, sheet, delimiter, anonymous, inferTypes } = flags;
  const ofText = {
    delimiter,
    encoding: flags.encoding,
    'repeated-header': flags.repeatedHeader,
    ...skipFlags(flags),
  };
  refuse(
    { from, ...ofText, anonymous, sheet: !namesTargetSheet && sheet, 'no-infer-types': !inferTypes },
    'is for a source that is a file',
  );
  const database = source.database!;
  const reach = database.options(source.text, 'source');
  if (query !== undefined) return { ...reach, query: asText(query) };
  refuse(
    { table: isMany && database.readsOneTable },
    `names many tables, and ${database.type} is read one at a time`,
    'Name one.',
  );
  if (isMany) return { ...reach, tables: table.map(asText) };
  if (table.length === 0)
    throw new UsageError(
      'the source is a database, and nothing says what to read',
      "Give --table NAME, --table '*' for every table, or --query SQL.",
    );
  const name = asText(table[0]!);
  return { ...reach, table: database.sourceTable?.(source.text, name) ?? name };
}

function skipFlags({ skipRows, skipFooter }: ConfigFlags): Record<string, string | undefined> {
  return { 'skip-rows': skipRows, 'skip-footer': skipFooter };
}

/** Undefined if none of them is set. */
function blockOf(options: Options): Options | undefined {
  return Object.values(options).some((value) => value !== undefined) ? options : undefined;
}

function fileSource({ source, flags, namesTargetSheet }: Copy): Options {
  const { table, query, from, sheet, delimiter, encoding, anonymous, inferTypes } = flags;
  refuse({ table, query }, 'is for a source that is a database', '--into names the target table.');
  if (source.path === STANDARD_STREAM && from === undefined)
    throw new UsageError('stdin has no extension that names its format', 'Give --from, such as --from csv.');
  const [skip_rows, skip_footer] = Object.entries(skipFlags(flags)).map(([flag, count]) => {
    refuse({ [flag]: !/^\d+$/.test(count ?? '0') }, 'takes a whole number', 'Give a count of lines.');
    return count === undefined ? undefined : Number(count);
  });
  // A folder or a zip may hold files of either kind.
  const format = from ?? formatOfPath(source.path);
  const [mayBeCsv, mayBeSheet] = [/^[ct]sv$/.test(format ?? 'csv'), (format ?? 'xlsx') === 'xlsx'];
  if (!mayBeCsv && !mayBeSheet) refuse(skipFlags(flags), 'is for CSV, TSV and xlsx');
  if (!mayBeCsv) refuse({ 'repeated-header': flags.repeatedHeader }, 'is for CSV and TSV');
  return {
    path: source.text,
    format: from,
    excel: blockOf({
      sheet: sheet === undefined || namesTargetSheet ? undefined : asText(sheet),
      ...(mayBeSheet && { skip_rows, skip_footer }),
    }),
    csv: blockOf({
      delimiter: delimiter === '\\t' ? '\t' : delimiter,
      ...(mayBeCsv && { skip_rows, skip_footer, repeated_header: flags.repeatedHeader }),
    }),
    encoding: encoding && asText(encoding),
    anonymous,
    infer_types: inferTypes,
  };
}

function tableSink(copy: Copy): Options {
  const { target, flags, isMany } = copy;
  const { into, mode, key, to } = flags;
  const database = target.database!;
  refuse({ to }, 'is for a target that is a file');
  const reach = database.options(target.text, 'target');
  if (isMany) {
    refuse({ key }, 'is for one table', 'With many, each goes by its primary key.');
    const schema = database.hasSchemas ? /^(.+)\.\*$/s.exec(into ?? '')?.[1] : undefined;
    const hint = database.hasSchemas ? "For a schema, write --into 'NAME.*'." : 'Each keeps its name.';
    refuse({ into: schema === undefined && into }, 'names one table, and --table names many', hint);
    return { ...reach, schema: schema && asText(schema), write_mode: mode };
  }
  refuse({ key: mode !== 'upsert' && key }, 'goes with --mode upsert', 'Add that, or leave it out.');
  refuse({ mode: mode === 'upsert' && !key }, 'upsert needs a key', 'Give its columns, as in --key id.');
  const name = into?.replace(/(?<=\.)\*$/, () => sourceName(copy) ?? '') ?? sourceName(copy);
  if (!name || name.endsWith('.'))
    throw new UsageError('the source has no name to give the table', 'Name the table with --into.');
  return { ...reach, [database.tableKey]: asText(name), write_mode: mode ?? 'append', key: key?.map(asText) };
}

function fileSink({ target, flags, isMany, namesTargetSheet }: Copy): Options {
  const { into, key, mode, to, sheet } = flags;
  refuse({ into, key, 'mode upsert': mode === 'upsert' }, 'is for a target that is a database');
  if (target.path === STANDARD_STREAM) {
    refuse({ mode }, 'does not apply to stdout');
    refuse({ table: isMany }, 'names many tables, and stdout takes one', 'Copy them into a folder.');
    return { path: STANDARD_STREAM, format: to ?? 'json_lines' };
  }
  const isFolder = target.isUrl
    ? /(^|\/)$/.test(target.path)
    : target.path.endsWith('/') || (existsSync(target.path) && statSync(target.path).isDirectory());
  if (to === undefined && (isFolder || formatOfPath(target.path) === undefined))
    throw new UsageError(
      'the target has no extension that names a format',
      'Give --to, such as --to csv or --to parquet. For a database, write sqlite:PATH or a URL such as postgres://HOST/NAME.',
    );
  const format = Object.entries(FORMATS).find(([name]) => name === (to ?? formatOfPath(target.path)))?.[1];
  let path = isFolder ? target.text.replace(/\/?$/, '/') : target.text;
  if (isMany) {
    path = path.replace(TABLE_TOKEN, '$1');
    const extension = format?.extensions[0] ?? '';
    if (isFolder && !target.path.includes('${table}')) path += `\${table}${extension}`;
    refuse(
      { table: !isFolder && !target.path.includes('${table}') },
      'names many tables, and the target is one file',
      "Give a folder, or a path such as 'out/${table}.csv'.",
    );
  }
  refuse(
    { 'mode overwrite': mode === 'overwrite' && path.endsWith('/') },
    'cannot replace a folder in one step',
    'Name one file, or a new folder.',
  );
  refuse(
    {
      'mode append':
        mode === 'append' && !path.endsWith('/') && (target.isUrl || (format && !format.appends)),
    },
    'cannot add to this file: only to local CSV, TSV and JSON Lines',
    'Name a folder, ending in /, to add a new file to it.',
  );
  return {
    path,
    format: to,
    excel: sheet !== undefined && namesTargetSheet ? { sheet: asText(sheet) } : undefined,
    if_exists: mode === 'overwrite' ? 'replace' : mode,
  };
}

/** The name of the one table, or one made from that of the file. */
function sourceName({ source, flags, isMany }: Copy): string | undefined {
  if (source.database === undefined) {
    const name = plainName(stemOf(source.path)).replace(/^\d/, '_$&');
    return name === '' ? undefined : shortened(name);
  }
  const [table] = isMany ? [] : (flags.table ?? []);
  const [last, inQuotes] = /"((?:[^"]|"")*)"$|[^.]*$/.exec(table ?? '')!;
  return inQuotes?.replaceAll('""', '"') ?? (last || undefined);
}

/** The last part of a path that says something: `orders` for `in/orders.csv.gz`, `orders/` and `orders/*.csv`. */
function stemOf(path: string): string {
  const parts = (existsSync(path) ? path : path.replace(/\$?[*?[{].*/s, '')).split('/');
  const stems = parts.map((part) => part.replace(/(\.[a-z][a-z\d]{1,6})?(\.(gz|zst|zip))?$/i, ''));
  return stems.findLast((stem) => plainName(stem) !== '') ?? '';
}

/** One that SQL takes without quotes. */
function plainName(text: string): string {
  const words = text
    .normalize()
    .toLowerCase()
    .match(/[\p{L}\p{M}\p{N}]+/gu);
  return words?.join('_') ?? '';
}

function shortened(name: string): string {
  const { read } = new TextEncoder().encodeInto(name, new Uint8Array(LONGEST_TABLE_NAME));
  return name.slice(0, read);
}
