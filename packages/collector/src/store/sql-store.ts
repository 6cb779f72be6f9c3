import { randomUUID } from 'node:crypto';
import type { Database } from './database.ts';
import type {
  DeadLetter,
  DeadLetterCount,
  EventStore,
  LogEntry,
  NewDeadLetter,
  NewEvent,
  Removal,
} from './event-store.ts';
import { removeExpired } from './expiry.ts';
import { GroupCommit } from './group-commit.ts';
import { lookalikesAmong } from './lookalikes.ts';
import { RecentEntries } from './recent-entries.ts';
import { HEAD } from './schema.ts';

/** Other replicas' events are found by asking, since LISTEN does not pass through a pooler. */
const POLL_MS = 250;
const EVENTS_PER_LOOKUP = 50;
const MOST_READ_SIZE = 2 * 1024 * 1024;

/** Up to 500 events, and fewer if they are large. */
const NEXT_EVENTS = `
  select position, received_at, event from faucet_lineage_events
  where position > $1 and position <= (
    select max(position) from (
      select position, sum(size) over (order by position) - size as earlier
      from (select position, size from faucet_lineage_events where position > $1 order by position limit 500) as next
    ) as sized where earlier < ${MOST_READ_SIZE})
  order by position`;

const NEXT_DEAD_LETTERS = `
  select id, received_at, fault, namespace, sender, body from faucet_lineage_dead_letters
  where (received_at, id) > ($1, $2) order by received_at, id limit 4`;

type DeadLetterRow = [string, number, string, string | null, string | null, Uint8Array];

const namespaceIn = (json: string | null): string | undefined =>
  json === null ? undefined : JSON.parse(json);

export class SqlStore implements EventStore {
  readonly #holder = randomUUID();
  readonly #listeners = new Set<(head: number) => void>();
  readonly #recent = new RecentEntries();
  readonly #commits: GroupCommit;
  readonly #poll: NodeJS.Timeout;
  #announced = 0;
  #isPolling = false;
  #hasClaimed = false;

  constructor(private readonly database: Database) {
    let committed = 0;
    this.#commits = new GroupCommit(database, {
      onCommit: (after, entries) => {
        this.#recent.add(after, entries);
        committed = entries.at(-1)!.position;
      },
      onLull: () => this.#announce(committed),
    });
    this.#poll = setInterval(() => void this.#lookForEvents(), POLL_MS).unref();
  }

  async append(events: readonly NewEvent[], deadLetters: readonly NewDeadLetter[] = []): Promise<number> {
    const skipped = await this.#commits.add(events, deadLetters);
    if (skipped.length === 0) return events.length;
    const lookalikes = await lookalikesAmong(this.database, skipped);
    const repeats = lookalikes.length === 0 ? [] : await this.#commits.add(lookalikes, []);
    return events.length - skipped.length + lookalikes.length - repeats.length;
  }

  async head(): Promise<number> {
    return Number((await this.database.read(HEAD))[0]![0]);
  }

  async read(after: number): Promise<LogEntry[]> {
    const recent = this.#recent.after(after);
    if (recent.length > 0) return recent;
    const rows = await this.database.read<[number, number, string]>(NEXT_EVENTS, [after]);
    return rows.map(([position, at, text]) => ({ position: Number(position), receivedAt: Number(at), text }));
  }

  async positionsOf(subjects: readonly string[], most: number): Promise<number[]> {
    if (subjects.length === 0) return [];
    // A subject is base64url. With the sum, SQLite sorts, and so does all the work before its first row, off this thread.
    const rows = await this.database.scan<[number]>(
      `select position from faucet_lineage_events where subject in ('${subjects.join("','")}')
       order by position + 0 limit ${most}`,
    );
    return rows.map(([position]) => Number(position));
  }

  async *entriesAt(positions: readonly number[]): AsyncIterable<LogEntry> {
    for (let at = 0; at < positions.length; at += EVENTS_PER_LOOKUP) {
      const rows = await this.database.read<[number, number, string]>(
        `select position, received_at, event from faucet_lineage_events
         where position in (${positions.slice(at, at + EVENTS_PER_LOOKUP).join()}) order by position`,
      );
      for (const [position, time, text] of rows)
        yield { position: Number(position), receivedAt: Number(time), text };
    }
  }

  onAppend(listener: (head: number) => void): () => void {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async deadLetterCounts(): Promise<DeadLetterCount[]> {
    const rows = await this.database.read<[string | null, string, number, number]>(
      `select namespace, fault, count(*), max(received_at) from faucet_lineage_dead_letters
       group by namespace, fault order by 4 desc, fault`,
    );
    return rows.map(([namespace, fault, count, last]) => ({
      namespace: namespaceIn(namespace),
      fault,
      count: Number(count),
      lastReceivedAt: Number(last),
    }));
  }

  async *deadLetters(): AsyncIterable<DeadLetter> {
    for (let after: [number, string] = [0, '']; ; ) {
      const rows: DeadLetterRow[] = await this.database.read<DeadLetterRow>(NEXT_DEAD_LETTERS, after);
      if (rows.length === 0) return;
      for (const [id, at, fault, namespace, sender, body] of rows) {
        after = [Number(at), id];
        yield {
          id,
          receivedAt: Number(at),
          fault,
          namespace: namespaceIn(namespace),
          sender: sender ?? undefined,
          body: Buffer.from(body),
        };
      }
    }
  }

  async load(name: string, version: number): Promise<Buffer | undefined> {
    const sql = 'select content from faucet_lineage_slots where name = $1 and version = $2';
    const [row] = await this.database.read<[Buffer | ArrayBuffer]>(sql, [name, version]);
    return row && (Buffer.isBuffer(row[0]) ? row[0] : Buffer.from(row[0]));
  }

  async save(name: string, version: number, bytes: Buffer): Promise<void> {
    const sql = `
      insert into faucet_lineage_slots values ($1, $2, $3)
      on conflict (name) do update set version = excluded.version, content = excluded.content`;
    await this.database.write(({ query }) => query(sql, [name, version, bytes]));
  }

  async swap(name: string, version: number, expected: Buffer | undefined, bytes: Buffer): Promise<boolean> {
    const sql = `
      insert into faucet_lineage_slots as held values ($1, $2, $3)
      on conflict (name) do update set version = excluded.version, content = excluded.content
      where ${expected === undefined ? 'held.version <> $2' : 'held.version = $2 and held.content = $4'} returning 1`;
    const values = [name, version, bytes, ...(expected === undefined ? [] : [expected])];
    return (await this.database.write(({ query }) => query(sql, values))).length > 0;
  }

  async claim(task: string, forMs: number): Promise<boolean> {
    this.#hasClaimed = true;
    const { now } = this.database;
    const sql = `
      insert into faucet_lineage_claims as held values ($1, $2, ${now} + $3)
      on conflict (task) do update set holder = excluded.holder, expires_at = excluded.expires_at
      where held.holder = excluded.holder or held.expires_at < ${now} returning 1`;
    return (await this.database.write(({ query }) => query(sql, [task, this.#holder, forMs]))).length > 0;
  }

  removeExpired(removal: Removal, signal: AbortSignal): Promise<number> {
    return removeExpired(this.database, removal, signal).finally(() => this.#recent.clear());
  }

  async removedCount(): Promise<number> {
    return Number((await this.database.read('select removed from faucet_lineage_store'))[0]![0]);
  }

  async close(): Promise<void> {
    clearInterval(this.#poll);
    await this.#commits.settled();
    // If the database is away, the claims run out by themselves.
    const release = 'delete from faucet_lineage_claims where holder = $1';
    if (this.#hasClaimed)
      await this.database.write(({ query }) => query(release, [this.#holder])).catch(() => {});
    await this.database.close();
  }

  #announce(head: number): void {
    if (head <= this.#announced) return;
    this.#announced = head;
    for (const listener of this.#listeners) listener(head);
  }

  async #lookForEvents(): Promise<void> {
    if (this.#isPolling || this.#listeners.size === 0) return;
    this.#isPolling = true;
    // Whoever needs the database reports its faults.
    this.#announce(await this.head().catch(() => 0));
    this.#isPolling = false;
  }
}
