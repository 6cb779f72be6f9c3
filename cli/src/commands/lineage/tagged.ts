import { tagged as findTagged } from '@faucet/graph';
import { EXIT } from '../../exit-codes.ts';
import type { Session } from '../../session.ts';
import { openGraph, type QueryFlags } from './events/graph-source.ts';
import { exposureLines } from './text/exposure-text.ts';
import { printAnswer } from './text/wording.ts';

export async function tagged(session: Session, tag: string, flags: QueryFlags): Promise<number> {
  const { graph } = await openGraph(session, flags);
  printAnswer(findTagged(graph, tag), flags.json, (found) => [`Where ${tag} goes`, ...exposureLines(found)]);
  return EXIT.ok;
}
