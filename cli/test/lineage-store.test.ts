// The lineage server's store, on each database.
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { judge } from '../../packages/collector/src/ingest/judge.ts';
import { deadLetterLines, eventLines } from '../../packages/collector/src/store/export.ts';
import { follow } from '../../packages/collector/src/store/follow.ts';
import { openStore } from '../../packages/collector/src/store/open.ts';
import { openHandle } from '../../packages/connectors/src/sqlite/driver.ts';
import { lineageServer, runEvent } from '../../test/support/lineage-server.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';
import { scratchFolder } from '../../test/support/scratch.ts';

const DAY = 86_400_000;
const NEVER = new AbortController().signal;
const judged = (events) =>
  judge(Buffer.from(JSON.stringify(events))).verdicts.map(({ accepted }) => accepted);

async function opened(location) {
  const store = await openStore(location);
  let closed;
  const close = store.close.bind(store);
  store.close = () => (closed ??= close());
  onTestFinished(store.close);
  return store;
}

async function parsed(lines) {
  let text = '';
  for await (const part of lines) text += part;
  return text
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
}
const logOf = async (store) => parsed(eventLines(store, 0, await store.head()));

/** `fresh` gives the location of an empty store, and `execute` runs SQL in it. */
function storeCases(fresh, execute) {
  it('gives each replica the runs of a job, also after retention and a restart', async () => {
    const store = await fresh();
    const [first, second] = [await lineageServer({ store }), await lineageServer({ store })];
    const runsAt = async (server) => {
      const body = { kind: 'runs', name: 'etl:orders', limit: 1 };
      return (await (await server.post(body, { path: '/api/v1/graph/answers' })).json()).answer.total;
    };
    const old = Array.from({ length: 60 }, (_, nth) =>
      runEvent({ eventTime: new Date(nth * DAY).toISOString() }),
    );
    await first.post([...old, runEvent({ job: { namespace: 'etl', name: 'other' } })]);
    expect(await runsAt(second)).toBe(60);
    await Promise.all([first.stop(), second.stop()]);
    const again = await lineageServer({ store });
    await vi.waitFor(async () => expect(await runsAt(again)).toBe(2), 30_000);
    expect(again.logged.filter((line) => !line.startsWith('removed'))).toEqual([]);
  });

  it('takes an event for a repeat only if it is equal, whatever its digest', async () => {
    const store = await opened(await fresh());
    const event = JSON.stringify(runEvent({ n: 0 }));
    const texts = (...numbers) => numbers.map((n) => event.replace('"n":0', `"n":${n}`));
    const batch = (...numbers) =>
      judge(Buffer.from(texts(...numbers).join('\n'))).verdicts.map(({ accepted }) => accepted);
    const unequal = ['9007199254740992', '9007199254740993', '1e400', '2e400', '{"a":1,"b":[2]}'];
    expect(await store.append(batch(...unequal))).toBe(5);
    expect(await store.append(batch(...unequal, '9007199254740993.0', '20e399', '{"b": [2],"a":1}'))).toBe(0);
    const colliding = { ...batch(7)[0], digest: batch('1e400')[0].digest };
    expect([await store.append([colliding, colliding]), await store.append([colliding])]).toEqual([1, 0]);
    expect((await store.read(0)).map(({ text }) => text).sort()).toEqual(texts(...unequal, 7).sort());
  });

  it('keeps events in order and once, and dead letters, whatever they hold', async () => {
    const location = await fresh();
    const store = await opened(location);
    const odd = `\0 \ud800 😀 ' " \\ $1 \n`;
    const events = [
      runEvent({ job: { namespace: odd, name: odd } }),
      ...Array.from({ length: 600 }, () => runEvent()),
    ];
    const letter = { fault: 'broken', namespace: odd, sender: 'airflow', body: Buffer.from([0, 255]) };
    expect(await store.append(judged([events[0], events[0]]))).toBe(1);
    expect(await store.append(judged(events))).toBe(600);
    expect(await store.append([], [letter, letter])).toBe(0);
    await store.close();
    const again = await opened(location);
    expect(await logOf(again)).toEqual(events);
    expect(await again.deadLetterCounts()).toMatchObject([{ namespace: odd, fault: 'broken', count: 1 }]);
    expect(await parsed(deadLetterLines(again))).toMatchObject([{ sender: 'airflow', bodyBase64: 'AP8=' }]);
  });

  it('lets a follower miss nothing that replicas write at once', async () => {
    const location = await fresh();
    const replicas = await Promise.all([1, 2, 3].map(() => opened(location)));
    const ending = new AbortController();
    const seen = [];
    const following = (async () => {
      for await (const entries of follow(replicas[0], 0, ending.signal, console))
        seen.push(...entries.map(({ text }) => JSON.parse(text)));
    })();
    const shared = judged([runEvent()]);
    await Promise.all(
      replicas.map(async (store, at) => {
        // Commits of unlike sizes would overtake one another, if they could.
        for (let round = 0; round < 20; round++)
          await store.append([...judged([runEvent({ padding: 'x'.repeat(at * 50_000) })]), ...shared]);
      }),
    );
    await vi.waitFor(() => expect(seen.length).toBe(61), 20_000);
    ending.abort();
    await following;
    expect(seen).toEqual(await logOf(replicas[1]));
  });

  it('has versioned slots, and gives a claim to one replica', async () => {
    const location = await fresh();
    const [a, b] = [await opened(location), await opened(location)];
    const [one, two] = [Buffer.from([0, 1]), Buffer.from([255])];
    await a.save('graph', 1, two);
    await a.save('graph', 1, one);
    expect([await b.load('graph', 1), await b.load('graph', 2)]).toEqual([one, undefined]);
    expect([await a.swap('note', 1, undefined, one), await b.swap('note', 1, undefined, two)]).toEqual([
      true,
      false,
    ]);
    expect([await b.swap('note', 1, two, two), await b.swap('note', 1, one, two)]).toEqual([false, true]);
    expect([await a.claim('task', DAY), await b.claim('task', DAY), await a.claim('task', -1000)]).toEqual([
      true,
      false,
      true,
    ]);
    expect([await b.claim('task', DAY), await a.claim('task', DAY)]).toEqual([true, false]);
    await b.close();
    expect(await a.claim('task', DAY)).toBe(true);
  });

  it('removes the old runs that a later one repeats, and keeps what the graph rests on', async () => {
    const store = await opened(await fresh());
    const run = (daysAgo, name, changes) => {
      const time = Date.now() - daysAgo * DAY;
      const end = runEvent({
        eventTime: new Date(time).toISOString(),
        job: { namespace: 'etl', name },
        ...changes,
      });
      return [{ ...end, eventType: 'START', eventTime: new Date(time - 2 * DAY).toISOString() }, end];
    };
    const withColumn = (name, _producer) => ({
      outputs: [
        { namespace: 's3://lake', name: 'orders', facets: { schema: { _producer, fields: [{ name }] } } },
      ],
    });
    const kept = [
      run(1, 'daily', withColumn('id', 'v2')),
      run(399, 'daily', withColumn('id', 'v2')),
      run(500, 'daily', withColumn('email', 'v1')),
      run(501, 'daily', { ...withColumn('id', 'v1'), eventType: 'FAIL' }),
      run(502, 'daily', { outputs: [{ namespace: 's3://lake', name: 'elsewhere' }] }),
      run(900, 'retired'),
    ].flat();
    const old = [run(401, 'daily', withColumn('id', 'v1')), run(901, 'retired')].flat();
    await store.append(judged([...kept, ...old]), [{ fault: 'broken', body: Buffer.from('x') }]);
    const head = await store.head();
    const removal = {
      runsBefore: Date.now() - 400 * DAY,
      deadLettersBefore: Date.now() - 30 * DAY,
      through: head,
    };
    expect(await store.removeExpired(removal, NEVER)).toBe(4);
    expect([await logOf(store), await store.removedCount()]).toEqual([kept, 4]);
    expect(await store.deadLetterCounts()).toHaveLength(1);
    expect(await store.removeExpired({ ...removal, deadLettersBefore: Date.now() + 1 }, NEVER)).toBe(0);
    expect(await store.deadLetterCounts()).toEqual([]);
    await store.append(judged([runEvent()]));
    expect(await store.read(head)).toHaveLength(1);
  });

  it('is refused with another format version', async () => {
    const location = await fresh();
    await (await opened(location)).close();
    await execute(location, 'update faucet_lineage_store set format_version = 2');
    await expect(openStore(location)).rejects.toThrow(
      'has format version 2, and this faucet reads version 1',
    );
  });

  it('answers 503 for an event that it cannot store, and takes it later', async () => {
    const location = await fresh();
    const server = await lineageServer({ store: location });
    const event = runEvent();
    await execute(location, 'alter table faucet_lineage_events rename to away');
    expect([(await server.post(event)).status, (await server.request('/healthz')).status]).toEqual([
      503, 503,
    ]);
    await execute(location, 'alter table away rename to faucet_lineage_events');
    expect([(await server.post(event)).status, (await server.request('/healthz')).status]).toEqual([
      200, 200,
    ]);
    expect(await logOf(server.store)).toEqual([event]);
  });
}

describe('on SQLite', () => {
  async function execute(path, sql) {
    const handle = await openHandle(path);
    await handle.exec(`pragma busy_timeout = 10000; ${sql}`).finally(() => handle.close());
  }
  storeCases(() => join(scratchFolder(), 'new/lineage.db'), execute);

  it('leaves alone a file that is something else', async () => {
    const folder = scratchFolder({ 'events.jsonl': `${JSON.stringify(runEvent())}\n` });
    await execute(join(folder, 'shop.db'), 'create table orders (id)');
    await expect(openStore(join(folder, 'shop.db'))).rejects.toThrow('is a database of something else');
    await expect(openStore(join(folder, 'events.jsonl'))).rejects.toThrow('not a database');
    await expect(openStore('mysql://user:secret@db/lineage')).rejects.toThrow('neither the path');
  });
});

describeWithPostgres('on PostgreSQL', () => {
  const database = useDatabase();
  const fresh = () =>
    database.query('drop schema public cascade; create schema public').then(() => database.url);
  storeCases(fresh, (_location, sql) => database.query(sql));

  it('shows no event before an earlier one that commits late', async () => {
    const location = await fresh();
    const [slow, quick, reader] = [await opened(location), await opened(location), await opened(location)];
    await database.query(`
      create function stall() returns trigger language plpgsql as $$ begin perform pg_advisory_xact_lock(7); return null; end $$;
      create trigger stall after insert on faucet_lineage_events for each row when (new.event like '%late%') execute function stall();
      select pg_advisory_lock(7)`);
    const waiting = (count) =>
      vi.waitUntil(
        async () =>
          (await database.value(
            `select count(*)::int from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`,
          )) === count,
        20_000,
      );
    const events = [runEvent({ late: true }), runEvent()];
    const appends = [slow.append(judged([events[0]]))];
    await waiting(1);
    appends.push(quick.append(judged([events[1]])));
    await waiting(2);
    expect(await reader.read(0)).toEqual([]);
    await database.query('select pg_advisory_unlock(7)');
    await Promise.all(appends);
    expect(await logOf(reader)).toEqual(events);
  });

  it('connects again after the server has ended its connections', async () => {
    const store = await opened(await fresh());
    await store.head();
    await database.query(
      'select pg_terminate_backend(pid, 5000) from pg_stat_activity where datname = current_database() and pid <> pg_backend_pid()',
    );
    expect([await store.append(judged([runEvent()])), await store.head()]).toEqual([1, 1]);
  });
});
