import { counted, type PlannedRow } from '@faucet/core';
import {
  type MirrorTable,
  preflight,
  prepareInvocations,
  problemsOf,
  Share,
  type SurveyedPartition,
  surveyPartitions,
  tablesOf,
} from '@faucet/runtime';
import { watchForCancellation } from '../cancellation.ts';
import { EXIT } from '../exit-codes.ts';
import type { ShardFlags } from '../flags.ts';
import { print, printable, printJson } from '../output/style.ts';
import { invocationId, partitionJson } from '../output/summary.ts';
import { type LoadFlags, load, type Session } from '../session.ts';
import { sideFilesOf } from '../side-files.ts';
import { orderOf } from './validate.ts';

interface Entry {
  readonly row: PlannedRow;
  readonly surveyed?: SurveyedPartition;
  readonly tables?: readonly MirrorTable[];
}

export async function plan(
  session: Session,
  path: string | undefined,
  flags: LoadFlags & ShardFlags & { readonly json?: boolean },
): Promise<number> {
  const { signal } = watchForCancellation();
  const pipeline = await load(path, flags, session);
  const { name, rows } = pipeline.plan;
  const { shard } = flags;
  const invocations = await prepareInvocations(pipeline.plan, session);
  const [fault] = await preflight(invocations, session, { shard, sideFiles: sideFilesOf(pipeline) });
  if (fault !== undefined) throw fault;

  const share = new Share(rows, shard);
  const entries: Entry[] = [];
  for (const invocation of invocations.filter(({ row }) => share.hasRow(row))) {
    const { row } = invocation;
    const tables = invocation.source.hasTables
      ? await tablesOf(invocation, { context: session, signal, shard })
      : undefined;
    if (row.partition === undefined) entries.push({ row, tables });
    for (const surveyed of row.partition
      ? (await surveyPartitions(name, invocation, { context: session, signal, dryRun: true })).partitions
      : [])
      if (share.hasPartition(row, surveyed.whole.index)) entries.push({ row, surveyed });
  }
  if (flags.json) printJson({ pipeline: name, shard, invocations: entries.map(jsonEntry) });
  else
    print(
      [
        ...entries.flatMap((entry) => [textEntry(entry), ...(entry.tables ?? []).flatMap(tableLines)]),
        `${name}: ${counted(entries.length, 'invocation')}`,
      ]
        .map(printable)
        .join('\n'),
    );
  return EXIT.ok;
}

/** Programs depend on these keys. */
function jsonEntry({ row, surveyed, tables }: Entry): object {
  return {
    id: invocationId(row, surveyed?.whole),
    row_id: row.id,
    source: row.source.definition.type,
    sink: row.sink.definition.type,
    depends_on: row.dependsOn,
    parent: row.parent?.rowId,
    partition: surveyed && partitionJson(surveyed.whole),
    status: surveyed?.status ?? 'pending',
    tables: tables?.map((table) => ({
      table: table.stream.id,
      target: table.invocation.sink.uri,
      key: table.target.key,
      cursor_field: table.stream.table.incremental?.cursor_field,
      lacks: problemsOf(table),
    })),
  };
}

function textEntry({ row, surveyed }: Entry): string {
  if (surveyed === undefined) return `${row.id}${orderOf(row)}`;
  const { start, end, offset, limit } = partitionJson(surveyed.whole);
  const range = start === undefined ? `offset ${offset}, limit ${limit}` : `${start} to ${end}`;
  return `${invocationId(row, surveyed.whole)}: ${range}, ${surveyed.status}${orderOf(row)}`;
}

function tableLines(table: MirrorTable): string[] {
  const { stream, target, invocation } = table;
  const cursor = stream.table.incremental?.cursor_field;
  const key = target.key.length === 0 ? 'no key' : `key ${target.key.join(', ')}`;
  return [
    `  ${stream.id} -> ${invocation.sink.uri} (${key}${cursor === undefined ? '' : `; cursor ${cursor}`})`,
    ...problemsOf(table).map(
      ({ status, message, hint }) => `    ${status}: ${message}${hint ? `. ${hint}` : ''}`,
    ),
  ];
}
