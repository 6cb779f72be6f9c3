import { deadLetterLines, eventLines } from '@faucet/collector/store/export.ts';
import { openStore } from '@faucet/collector/store/open.ts';
import { secretsInUrl } from '@faucet/core';
import { EXIT } from '../../../exit-codes.ts';
import type { Session } from '../../../session.ts';

interface DumpFlags {
  readonly store: string;
  readonly deadLetters?: boolean;
}

export async function dump({ secrets }: Session, flags: DumpFlags): Promise<number> {
  for (const secret of secretsInUrl(flags.store)) secrets.add(secret);
  const store = await openStore(flags.store, false);
  try {
    const lines = flags.deadLetters ? deadLetterLines(store) : eventLines(store, 0, await store.head());
    // The program reports a fault of stdout as it ends.
    for await (const text of lines) if (await new Promise((done) => process.stdout.write(text, done))) break;
    return EXIT.ok;
  } finally {
    await store.close();
  }
}
