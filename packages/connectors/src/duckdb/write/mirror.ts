import { stat } from 'node:fs/promises';
import { quoteName } from '@faucet/duckdb/quoting.ts';
import { unlessMissing } from '@faucet/files/bytes/file-errors.ts';
import { during, type TableColumns } from '@faucet/tables/write/dialect.ts';
import type { MirrorDialect, MirrorTable, MirrorTarget, Step } from '@faucet/tables/write/mirror/dialect.ts';
import { errorOfTable } from '@faucet/tables/write/mirror/load.ts';
import type { MirrorSettings } from '@faucet/tables/write/mirror/options.ts';
import { cannotConvert } from '@faucet/tables/write/mirror/shape.ts';
import { missingSchema } from '@faucet/tables/write/mirror/sink.ts';
import { describeTable, hasSchema } from '../database/catalog.ts';
import type { DatabaseFile } from '../database/options.ts';
import { Session } from '../database/session.ts';
import type { Action } from './stage.ts';
import { TableLoad, type Way } from './table-load.ts';
import { checkNames, Transaction } from './transaction.ts';
import { type ColumnType, isSameType, typePicker, widens, widerType } from './types.ts';

export function mirrorDialect(
  file: DatabaseFile,
  schema: string,
  settings: MirrorSettings,
): MirrorDialect<ColumnType> {
  const doing = `cannot write to ${settings.place}`;
  const inspect = (signal: AbortSignal): Promise<boolean> =>
    during(Session.open(file, 'inspect', doing, signal), (session) => hasSchema(session, schema));
  const exists = async (signal: AbortSignal): Promise<boolean> =>
    (await stat(file.path).catch(unlessMissing)) !== undefined && inspect(signal);
  return {
    ignoresCase: true,
    checkNames,
    exists,
    checkMayCreate: async (signal) => void (await inspect(signal)),
    async begin(signal, { commitsState = false }) {
      if (!settings.create_table && !(await exists(signal))) throw missingSchema(settings);
      const session = await Session.open(file, 'write', doing, signal);
      const transaction = new Transaction(session, schema);
      const tables: LoadedTable[] = [];
      await transaction.begin(true, commitsState, signal).catch(async (thrown: unknown) => {
        await session.close();
        throw thrown;
      });
      return {
        typePicker: () => typePicker(),
        widerType,
        isSameType,
        widens,
        async table(target) {
          tables.push(await mirrorTable(session, schema, target));
          return tables.at(-1)!;
        },
        async commit(state) {
          for (const table of tables) await table.finish();
          await transaction.commit(state);
          await session.close();
        },
        abort: () => session.close(),
      };
    },
  };
}

type LoadedTable = MirrorTable<ColumnType> & { finish(): Promise<void> };

function wayOf(action: Step['action'], hasKey: boolean): [Way, Action] {
  if (action === 'insert') return ['insert', 'put'];
  return hasKey ? ['merge', action === 'upsert' ? 'put' : action] : ['deleteEqual', 'put'];
}

async function mirrorTable(
  session: Session,
  schema: string,
  { name, label }: MirrorTarget,
): Promise<LoadedTable> {
  const { connection } = session;
  const existing = await describeTable(session, { schema, name });
  const load = new TableLoad(session, { schema, name }, existing);
  let columns: TableColumns<ColumnType> = existing?.columns ?? new Map();
  let hasOldRows = existing !== undefined;
  const failing = (thrown: unknown): never => {
    throw errorOfTable(thrown, connection.doing, label);
  };
  return {
    existing,
    async create(planned, key) {
      await load.create(planned, key).catch(failing);
      columns = planned;
      return columns;
    },
    async alter(changes, planned) {
      for (const { action, column, from } of changes) {
        if (from === undefined || from.sql === column.type.sql || !existing?.columns.has(column.name))
          continue;
        if (action === 'retype' && hasOldRows)
          throw cannotConvert(label, column, existing.primaryKey.includes(column.name));
      }
      await load.alter(planned).catch(failing);
      columns = planned;
      return columns;
    },
    async empty() {
      await load.empty().catch(failing);
      hasOldRows = false;
    },
    stamp: (column, at) =>
      load
        .change(`update ${load.quoted} set ${quoteName(column)} = $1 where ${quoteName(column)} is null`, [
          at,
        ])
        .catch(failing),
    async apply(steps, rules) {
      const sends = steps.map(({ action, batch }) => {
        const [way, ofRows] = wayOf(action, rules.key.length > 0);
        return load.encode(batch, columns, way, () => ofRows, rules);
      });
      for (const send of sends) await send().catch(failing);
    },
    isEmptied: async () => (await connection.all(`select 1 from ${load.quoted} limit 1`)).length === 0,
    copied: () => load.flush().catch(failing),
    finish: () => load.finish().catch(failing),
  };
}
