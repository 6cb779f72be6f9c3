import { LIMITS } from '@faucet/core';
import { type Command, InvalidArgumentError, Option } from 'commander';
import { orVariable, repeated } from '../../../flags.ts';
import type { Action } from '../../../session.ts';

const LISTEN = '127.0.0.1:5000';

function address(text: string): { host: string; port: number } {
  const [, bracketed, plain, port] = /^(?:(?:\[(.+)\]|([^:]+)):)?(\d{1,5})$/.exec(text) ?? [];
  if (Number(port) <= 65_535) return { host: bracketed ?? plain ?? '127.0.0.1', port: Number(port) };
  throw new InvalidArgumentError('Write it as HOST:PORT, such as 0.0.0.0:5000 or [::1]:5000.');
}

const upTo =
  (most: number) =>
  (text: string): number => {
    if (/^[1-9]\d*$/.test(text) && Number(text) <= most) return Number(text);
    throw new InvalidArgumentError(`It must be a whole number from 1 to ${most}.`);
  };

const storeOption = (description: string): Option =>
  orVariable('FAUCET_LINEAGE_STORE', new Option('--store <path|url>', description).makeOptionMandatory());

function addKeyCommands(lineage: Command, action: Action): void {
  const key = lineage.command('key').description("manage a lineage server's keys");
  const command = (name: string, summary: string): Command =>
    key.command(name).description(summary).requiredOption('--keys <file>', 'the key file');

  command('add', 'print a new key, once, and store its hash')
    .argument('<name>', 'who or what will use it')
    .option('--write <namespace...>', 'it may send the events of jobs in these namespaces; a * may end one')
    .addOption(
      new Option('--read [namespace...]', 'it may read: everything, or only these namespaces').conflicts(
        'write',
      ),
    )
    .action(action(async () => (await import('./keys.ts')).add));

  command('list', 'show the keys, and what each may do')
    .option('--json', 'print them as JSON')
    .action(action(async () => (await import('./keys.ts')).list));

  command('revoke', 'remove a key; a running server refuses it at once')
    .argument('<name>', "the key's name")
    .action(action(async () => (await import('./keys.ts')).revoke));
}

export function addServerCommands(lineage: Command, action: Action): void {
  lineage
    .command('serve')
    .description('collect OpenLineage events from any client, and serve the lineage page')
    .addOption(storeOption('a SQLite file, made if missing, or a postgres:// URL'))
    .addOption(
      new Option('--listen <host:port>', 'where to listen; port 0 takes a free one')
        .argParser(address)
        .default(address(LISTEN), LISTEN),
    )
    .option('--keys <file>', 'the keys that may read and write; without them, only loopback is served')
    .option('--notifications <file>', 'whom to alert when a dataset is overdue, with the keys of a config')
    .option(
      '--kafka <url|file>',
      'also read a topic: kafka://BROKER:PORT/TOPIC, or a file with a kafka transport',
    )
    .option(
      '--forward <url|file>',
      'send the log on to a collector, or by the transport in a file; may be repeated',
      repeated,
    )
    .option(
      '--max-body-mib <size>',
      'the largest request, after gzip is undone',
      upTo(LIMITS.eventBytes / 2 ** 20),
      16,
    )
    .option('--rate-limit <events>', 'the most events a second from one key', upTo(1e9), 20_000)
    .option('--keep-runs-days <days>', 'how long runs are kept; the current graph stays', upTo(100_000), 400)
    .option('--keep-dead-letters-days <days>', 'how long dead letters are kept', upTo(100_000), 30)
    .action(action(async () => (await import('./serve.ts')).serve));

  addKeyCommands(lineage, action);

  lineage
    .command('dump')
    .description("print a lineage server's events as JSON Lines, in the order stored")
    .addOption(storeOption('its SQLite file or postgres:// URL'))
    .option('--dead-letters', 'print its dead letters instead')
    .action(action(async () => (await import('./dump.ts')).dump));
}
