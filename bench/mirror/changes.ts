import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pg from 'pg';
import { digestInPostgres } from '../digests.ts';
import type { Sample } from '../measure.ts';
import { newOrders } from '../orders.ts';
import { faucetStreamMirror, IDLE_SECONDS } from '../peers/faucet-stream.ts';
import { printRow, verdict } from '../report.ts';
import { printMove, type Servers, spelt, tableNames } from './servers.ts';

const TABLES = tableNames(5);
/** Each transaction inserts four rows of one table, updates four and deletes two. */
const CHANGES_IN_TRANSACTION = 10;
const CHANGES_IN_SECOND = 2000;
const POLL_MS = 10;

/**
 * Makes the tables, copies them, and makes `<schema>.change(n)`, which is transaction number n. It updates scattered old
 * rows, and deletes two rows that the table's last transaction inserted.
 */
function prepare(servers: Servers, schema: string): void {
  const { source } = servers;
  const { rows } = source;
  servers.seed(schema, TABLES, rows);
  const branches = TABLES.map((name, at) => {
    const table = `${schema}.${name}`;
    return `when ${at} then
      insert into ${table} ${newOrders(source, 'top - 3', 'top')};
      update ${table} set amount = amount + 1, paid = not paid where id = any(old);
      delete from ${table} where id = any(gone);`;
  });
  source.sql(`create function ${schema}.change(n bigint) returns void language plpgsql
    set plan_cache_mode = force_generic_plan set enable_seqscan = off as $$
    declare
      top bigint := ${rows} + 4 * n;
      old bigint[] := array(select (4 * n + k) * 7919 % ${rows} + 1 from generate_series(0, 3) k);
      gone bigint[] := array[top - ${4 * TABLES.length + 2}, top - ${4 * TABLES.length + 3}];
    begin case n % ${TABLES.length} ${branches.join('\n')} end case; end $$`);
  source.run(servers.mirror(schema));
}

/** SQL for the number of the last transaction that a schema has. */
function arrivedIn(schema: string, { source }: Servers): string {
  return `(greatest(${TABLES.map((name) => `(select max(id) from ${schema}.${name})`)}) - ${source.rows}) / 4`;
}

/** In each round, faucet and a subscription read the same stretch of the log. There is a change for each five rows. */
export async function catchUp(servers: Servers): Promise<void> {
  const { source, target } = servers;
  prepare(servers, 'behind');
  source.sql(`create publication native for table ${TABLES.map((name) => `behind.${name}`)}`);
  target.sql(`create schema behind;
    ${TABLES.map((name) => `create table behind.${name} (like behind_copy.${name} including all); insert into behind.${name} table behind_copy.${name};`).join('\n')}
    create subscription native connection '${source.url}' publication native with (copy_data = false, enabled = false);
    vacuum analyze`);
  const peer = servers.hasPeer ? await faucetStreamMirror(servers, 'behind') : undefined;
  if (peer !== undefined) source.run(peer);
  const count = Math.ceil(servers.rows / 5 / CHANGES_IN_TRANSACTION);
  const [ours, theirs, peers]: [Sample[], Sample[], Sample[]] = [[], [], []];
  for (let last = count; last <= count * servers.rounds; last += count) {
    source.sql(`set synchronous_commit = off;
      do $$ begin for n in ${last - count + 1}..${last} loop perform behind.change(n); commit; end loop; end $$; checkpoint`);
    const wait = `do $$ begin while ${arrivedIn('behind', servers)} < ${last} loop perform pg_sleep(${POLL_MS / 1000}); commit; end loop; end $$`;
    const commands = ['alter subscription native enable', wait, 'alter subscription native disable'];
    theirs.push(
      servers.time('The subscription', [
        target.psql,
        '-Xq',
        target.url,
        ...commands.flatMap((each) => ['-c', each]),
      ]),
    );
    ours.push(servers.time('Catching up', servers.mirror('behind')));
    if (peer === undefined) continue;
    const sample = servers.time('faucet-stream', peer);
    peers.push({ ...sample, seconds: sample.seconds - IDLE_SECONDS });
  }
  servers.check('behind', TABLES, ['behind', 'behind_copy']);
  printMove(`Catching up on ${spelt(count * CHANGES_IN_TRANSACTION)} changes, ten to a transaction`, ours, {
    name: 'a subscription',
    samples: theirs,
    target: 1,
  });
  if (peer !== undefined) {
    for (const name of TABLES)
      if (digestInPostgres(target, `behind_peer.${name}`) !== digestInPostgres(source, `behind.${name}`))
        throw new Error('faucet-stream wrote the wrong rows');
    printMove('The same, against a peer', ours, { name: 'faucet-stream', samples: peers, target: 0.5 });
    source.sql("select pg_drop_replication_slot('peer')");
  }
  target.sql('drop subscription native');
  servers.retire('behind');
}

/** The time from each commit in the source until a reader of the target sees it. It writes for 20 s at 5M rows. */
export async function follow(servers: Servers): Promise<void> {
  const { source, target } = servers;
  prepare(servers, 'live');
  const gapMs = (1000 * CHANGES_IN_TRANSACTION) / CHANGES_IN_SECOND;
  const count = Math.max(100, Math.ceil(servers.rows / 1250));
  const [program, ...args] = servers.mirror('live');
  const faucet = spawn(program!, [...args, '--follow'], { cwd: source.folder, stdio: 'ignore' });
  const ended = once(faucet, 'close');
  const [writer, reader] = [new pg.Client(source.url), new pg.Client(target.url)];
  const [committedAt, seenAt]: [number[], number[]] = [[], []];
  async function write(last: number): Promise<void> {
    const [first, startedAt] = [committedAt.length, performance.now()];
    while (committedAt.length < last) {
      const early = startedAt + (committedAt.length - first) * gapMs - performance.now();
      if (early > 0) await sleep(early);
      await writer.query('select live.change($1)', [committedAt.length + 1]);
      committedAt.push(performance.now());
    }
  }
  async function watch(last: number): Promise<void> {
    while (seenAt.length < last) {
      if (faucet.exitCode !== null) throw new Error(`faucet run --follow exited ${faucet.exitCode}`);
      await sleep(POLL_MS);
      const { rows } = await reader.query(`select ${arrivedIn('live_copy', servers)} as arrived`);
      while (seenAt.length < Number(rows[0].arrived)) seenAt.push(performance.now());
    }
  }
  try {
    await Promise.all([writer.connect(), reader.connect()]);
    // The first transaction shows that faucet has started, and is not counted.
    for (const last of [1, count + 1]) await Promise.all([write(last), watch(last)]);
  } finally {
    faucet.kill('SIGTERM');
    await Promise.all([writer.end(), reader.end(), ended]);
  }
  servers.check('live', TABLES);
  const delays = seenAt.map((at, index) => (at - committedAt[index]!) / 1000).slice(1);
  const p95 = delays.sort((a, b) => a - b)[Math.ceil(0.95 * count) - 1]!;
  const rate = Math.round(
    (1000 * CHANGES_IN_TRANSACTION * (count - 1)) / (committedAt.at(-1)! - committedAt[1]!),
  );
  const name = `--follow at ${spelt(rate)} changes a second, 95th percentile of the delay`;
  printRow([name, `${p95.toFixed(2)} s`, '', '', '', '', verdict(p95, 1, ' s'), '']);
  servers.retire('live');
}
