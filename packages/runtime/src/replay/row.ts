import {
  type Configured,
  isMap,
  isMirror,
  type Plan,
  type PlannedRow,
  quoted,
  type Sink,
} from '@faucet/core';
import type { Letter } from './letter.ts';

/** The row that a letter came from. */
export function rowOf({ rowId }: Letter, { rows }: Plan): PlannedRow | undefined {
  return rowId === undefined && rows.length === 1 ? rows[0] : rows.find(({ id }) => id === rowId);
}

/** Why a letter cannot be replayed with this plan, if it cannot. */
export function obstacleTo(letter: Letter, plan: Plan): string | undefined {
  const { pipeline = plan.name, rowId = '', payload } = letter;
  if (pipeline !== plan.name)
    return `it is from the pipeline ${quoted(pipeline)}, and this config's name is ${quoted(plan.name)}`;
  const row = rowOf(letter, plan);
  if (row === undefined) return `the config has no row ${quoted(rowId)}`;
  if (isMirror(row))
    return 'it is from a mirror, whose source may have changed the row since; mend the row there, or run with --full-refresh';
  if (row.parent?.varies.sink)
    return `the sink of row ${quoted(row.id)} depends on a parent record, which is not kept`;
  if (row.partition?.tokens.sink.length)
    return `the sink of row ${quoted(row.id)} depends on a partition, which is not kept`;
  if (payload === null) return 'it has no payload';
  return isMap(payload) ? undefined : 'its payload is not a record; edit it into a JSON object';
}

export function adding(sink: Configured<Sink>): Configured<Sink> {
  const { write_mode } = sink.options as { write_mode?: string };
  const changes = {
    append: true,
    max_records: undefined,
    write_mode: write_mode === 'overwrite' ? 'append' : write_mode,
  };
  return { ...sink, create: (context) => sink.create(context, changes) };
}
