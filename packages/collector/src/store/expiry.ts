import type { Database } from './database.ts';
import type { Removal } from './event-store.ts';
import { HEAD } from './schema.ts';

const MOST_FOUND = 200_000;
const EVENTS_PER_COMMIT = 500;

/**
 * The events of the old runs that add nothing to the graph, since a later run of the job had the same shapes of event.
 * Each run's events are together, the earliest first.
 */
const REPEATED = `
  with runs as (
    select subject, run, max(event_time) as ended, max(position) as last, sum(distinct shape) as shape
    from faucet_lineage_events group by subject, run
  ), ranked as (
    select subject, run, ended, last, max(ended) over (partition by subject, shape) as latest from runs
  )
  select position, run from ranked join faucet_lineage_events using (subject, run)
  where ended < $1 and ended < latest and last <= $2 and run > $3
  order by run, event_time limit ${MOST_FOUND}`;

export async function removeExpired(
  database: Database,
  removal: Removal,
  signal: AbortSignal,
): Promise<number> {
  const { runsBefore, deadLettersBefore, through } = removal;
  await database.write(({ query }) =>
    query('delete from faucet_lineage_dead_letters where received_at < $1', [deadLettersBefore]),
  );
  const old = await database.read('select 1 from faucet_lineage_events where event_time < $1 limit 1', [
    runsBefore,
  ]);
  let removed = 0;
  let spared: ReadonlySet<number> | undefined;
  let after = '';
  for (let hasMore = old.length > 0; hasMore && !signal.aborted; ) {
    signal.addEventListener('abort', database.stopScan);
    let found = await database
      .scan<[number, string]>(REPEATED, [runsBefore, through, after])
      .finally(() => signal.removeEventListener('abort', database.stopScan));
    hasMore = found.length === MOST_FOUND;
    // A run goes whole: half of one would have a shape of its own, and stay.
    if (hasMore) found.length = found.findIndex(([, run]) => run === found.at(-1)![1]) || found.length;
    if (found.length === 0) break;
    after = found.at(-1)![1];
    spared ??= await removal.spared?.();
    const staying = new Set(
      found.filter(([position]) => spared?.has(Number(position))).map(([, run]) => run),
    );
    found = found.filter(([, run]) => !staying.has(run));
    for (let start = 0; start < found.length && !signal.aborted; ) {
      let end = start + EVENTS_PER_COMMIT;
      while (end < found.length && found[end]![1] === found[end - 1]![1]) end++;
      const positions = found.slice(start, end).map(([position]) => Number(position));
      await database.write(async ({ query }) => {
        await query(`update faucet_lineage_store set head = (${HEAD}), removed = removed + $1`, [
          positions.length,
        ]);
        await query(`delete from faucet_lineage_events where position in (${positions.join()})`);
      });
      removed += positions.length;
      start = end;
    }
  }
  return removed;
}
