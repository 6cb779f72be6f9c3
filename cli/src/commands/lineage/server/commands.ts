import { type Command, InvalidArgumentError, Option } from 'commander';
import type { Action } from '../../../session.ts';

const LISTEN = '127.0.0.1:5000';

function address(text: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:(?:\[(.+)\]|([^:]+)):)?(\d{1,5})$/.exec(text) ?? [];
  if (Number(port) <= 65_535) return { host: bracketed ?? plain ?? '127.0.0.1', port: Number(port) };
  throw new InvalidArgumentError('Write it as HOST:PORT, such as 0.0.0.0:5000 or [::1]:5000.');
}

export function addServerCommands(lineage: Command, action: Action): void {
  lineage
    .command('serve')
    .description('collect OpenLineage events from any client, and serve the lineage page')
    .requiredOption('--store <path|url>', 'a SQLite file, made if missing, or a postgres:// URL')
    .addOption(
      new Option('--listen <host:port>', 'where to listen; port 0 takes a free one')
        .argParser(address)
        .default(address(LISTEN), LISTEN),
    )
    .option('--keys <file>', 'the keys that may read and write; without them, only loopback is served')
    .action(action(async () => (await import('./serve.ts')).serve));
}
