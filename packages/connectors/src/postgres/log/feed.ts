import { type ProbeResult, sourceField } from '@faucet/core';
import type { LogEvent } from '@faucet/tables/mirror/database.ts';
import type { FeedDatabase } from '@faucet/tables/mirror/feed.ts';
import { isOwnTable } from '@faucet/tables/mirror/patterns.ts';
import { KeptSession } from '../connection/kept-session.ts';
import type { Session } from '../connection/session.ts';
import { READING } from '../read/read.ts';
import { resolveTypes } from '../types/types.ts';
import type { LoggedTable, Relation } from './pgoutput.ts';
import { probeLog } from './probe.ts';
import { batchOf } from './rows.ts';
import { Slot, type SlotSettings } from './slot.ts';

const TEXT_TYPE = { oid: 25, modifier: -1 };

/** A feed shows rows as they were, so its tables are as the log describes them. A type that has gone is text. */
async function tableOf(session: Session, relation: Relation): Promise<LoggedTable> {
  const present = await session.query<{ oid: number }>(
    'select oid from pg_catalog.pg_type where oid = any ($1::oid[])',
    [relation.columns.map(({ oid }) => oid)],
  );
  const types = await resolveTypes(
    session,
    relation.columns.map((column) => (present.some(({ oid }) => oid === column.oid) ? column : TEXT_TYPE)),
  );
  const fields = relation.columns.map(({ name }, index) => sourceField(name, types[index]!));
  return { ...relation, fields, types, key: [] };
}

export function openFeed(settings: SlotSettings): FeedDatabase<LoggedTable> {
  const kept = new KeptSession(settings.connection_url, READING);
  const slot = new Slot(kept, settings);
  return {
    log: { ...slot.operations, batchOf },
    leavesTrace: async (signal) => !(await slot.isUsable(signal)),
    events(from, signal): AsyncIterable<LogEvent<LoggedTable>[]> {
      const tables = new WeakMap<Relation, LoggedTable>();
      return slot.read(from, signal, {
        tableOf: (relation) => tables.get(relation),
        async prepare(relation) {
          if (isOwnTable(relation)) return;
          tables.set(relation, await kept.run('read only', signal, (session) => tableOf(session, relation)));
        },
      });
    },
    probe: (signal): AsyncIterable<ProbeResult> => probeLog(settings.connection_url, settings.names, signal),
    close: () => kept.close(),
  };
}
