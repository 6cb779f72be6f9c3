import type { Copies } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { answerTo, type QueryFlags, typed } from './events/graph-source.ts';
import { exposureLines } from './text/exposure-text.ts';
import { placeText, printAnswer } from './text/wording.ts';

export async function copies(
  session: Session,
  name: string,
  flags: QueryFlags & { readonly column?: string },
): Promise<number> {
  const { found } = await answerTo<'copies'>(session, flags, {
    kind: 'copies',
    ...typed(name),
    column: flags.column,
  });
  printAnswer(found, flags.json, copiesLines);
  return EXIT.ok;
}

function copiesLines(found: Copies): string[] {
  const lines = exposureLines(found);
  const start = placeText(found.start);
  return lines.length === 0 ? [`These events show no copy of ${start}.`] : [`Copies of ${start}`, ...lines];
}
