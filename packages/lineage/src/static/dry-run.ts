import {
  asFaucetError,
  type Batch,
  type ComponentContext,
  mayBeNested,
  type PlannedRow,
  peek,
  type SinkDescription,
  type Source,
  type StoredField,
  type Transform,
} from '@faucet/core';
import type { Flow } from '../full/evidence.ts';
import type { Answer } from '../full/survey.ts';

export interface Reach {
  /** Opens no connection. */
  readonly offline: boolean;
  readonly signal: AbortSignal;
}

/** What a row's components say of themselves with no record read or written. */
export interface DryRun {
  readonly flow: Flow;
  /** The declared fields, before and after the transforms. Undefined if the source declares none. */
  readonly batches?: { readonly read: Batch; readonly transformed: Batch };
  /** Undefined if the sink cannot tell. */
  readonly stored?: readonly StoredField[];
  readonly target?: Answer<SinkDescription>;
  /** What only a run or a connection can tell, as sentences. */
  readonly unknowns: readonly string[];
}

/** What is merely not there yet, or cannot be traced, is an answer. Any other fault is thrown. */
export async function answerOf<Found>(asking: Promise<Found>): Promise<Answer<Found>> {
  try {
    return { found: await asking };
  } catch (thrown) {
    const problem = asFaucetError(thrown);
    if (!problem.retryable && ['NOT_FOUND', 'NOT_SUPPORTED', 'LIMIT_EXCEEDED'].includes(problem.code))
      return { problem };
    throw problem;
  }
}

export async function dryRunOf(row: PlannedRow, context: ComponentContext, reach: Reach): Promise<DryRun> {
  const [source, sink] = await Promise.all([row.source.create(context), row.sink.create(context)]);
  const steps: Transform[] = [];
  const relations = { signal: reach.signal, depth: reach.offline ? 'offline' : 'fields' } as const;
  for (const configured of row.transforms) steps.push(await configured.create({ ...context, relations }));
  const deadLetterSink = await row.deadLetters?.sink.create(context);
  const flow = { row, source, sink, deadLetterSink, inputs: steps.flatMap((step) => step.inputs ?? []) };
  const unknowns: string[] = [];

  const { describe, connects } = sink.dataset;
  const isOutOfReach = reach.offline && connects !== undefined;
  const target = describe === undefined || isOutOfReach ? undefined : await answerOf(describe(reach.signal));
  const plan = target?.found?.plan ?? sink.dataset.plan;
  if (isOutOfReach) {
    const name = (row.notes?.sink?.name ?? sink.dataset.name) === undefined ? 'full name, ' : '';
    unknowns.push(
      `Offline, the sink's ${name}${plan === undefined ? 'columns' : 'column types'} and comments are not known.`,
    );
  } else if (target?.found?.table?.columns.length === 0) {
    unknowns.push("The sink's table does not exist yet, so its first run may choose the column types.");
  }

  const read = await declarationOf(source, reach);
  if (typeof read === 'string') return { flow, target, unknowns: [read, ...unknowns] };
  let transformed = read;
  for (const [index, step] of steps.entries()) {
    const before = transformed;
    transformed = await step.apply(before);
    const { type, restructures } = row.transforms[index]!.definition;
    if (restructures && [before, transformed].some(hasOpenShape))
      unknowns.push(
        `What transform ${index + 1} (${type}) makes depends on the data, so a run may have more fields and edges.`,
      );
  }
  const stored = plan?.(transformed.columns.map(({ field }) => field));
  return { flow, batches: { read, transformed }, stored, target, unknowns };
}

function hasOpenShape({ columns }: Batch): boolean {
  return columns.length === 0 || columns.some(({ field }) => mayBeNested(field.type));
}

/** The batch that declares the source's fields, or why there is none. */
async function declarationOf(source: Source, { offline, signal }: Reach): Promise<Batch | string> {
  if (source.readsOnce) return "The source's fields are not known: only a run may read it.";
  if (offline && source.dataset.connects !== undefined)
    return "Offline, the source's tables and fields are not known.";
  const { found, problem } = await answerOf(firstOf(peek(source, signal)));
  if (problem !== undefined) return `The source's fields are not known: ${problem.message}.`;
  return found?.columns.length ? found : "The source's fields are not known: only its records tell them.";
}

async function firstOf(batches: AsyncIterable<Batch>): Promise<Batch | undefined> {
  for await (const batch of batches) return batch;
  return undefined;
}
