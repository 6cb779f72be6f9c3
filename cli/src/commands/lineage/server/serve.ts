import { once } from 'node:events';
import { type ServerSettings, startServer } from '@faucet/collector/server/start.ts';
import { watchForCancellation } from '../../../cancellation.ts';
import { EXIT } from '../../../exit-codes.ts';
import type { Session } from '../../../session.ts';

export async function serve({ log }: Session, flags: ServerSettings): Promise<number> {
  const { signal } = watchForCancellation();
  const server = await startServer(flags, log);
  log.result(`listening on ${server.url}`);
  if (!signal.aborted) await once(signal, 'abort');
  await server.stop();
  return EXIT.ok;
}
