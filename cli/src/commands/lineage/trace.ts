import type { Direction } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { answerTo, nowOf, type QueryFlags, typed } from './events/graph-source.ts';
import { staleLines } from './status.ts';
import { traceLines } from './text/trace-text.ts';
import { printAnswer } from './text/wording.ts';

export interface TraceFlags extends QueryFlags {
  readonly column?: string;
  readonly depth?: number;
  readonly maxAge?: number;
}

export async function traceFrom(
  direction: Direction,
  session: Session,
  name: string,
  flags: TraceFlags,
): Promise<number> {
  const { column, depth, maxAge: maxAgeSecs } = flags;
  const question = {
    kind: 'trace',
    direction,
    ...typed(name),
    column,
    depth,
    now: nowOf(flags),
    maxAgeSecs,
  } as const;
  const { found } = await answerTo<'trace'>(session, flags, question);
  printAnswer(found, flags.json, () => [...traceLines(found), ...staleLines(found.stale)]);
  return EXIT.ok;
}
