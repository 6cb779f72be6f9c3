import { EXIT } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { answerTo, type QueryFlags } from './events/graph-source.ts';
import { exposureLines } from './text/exposure-text.ts';
import { printAnswer } from './text/wording.ts';

export async function tagged(session: Session, tag: string, flags: QueryFlags): Promise<number> {
  const { found } = await answerTo<'tagged'>(session, flags, { kind: 'tagged', tag });
  printAnswer(found, flags.json, () => [`Where ${tag} goes`, ...exposureLines(found)]);
  return EXIT.ok;
}
