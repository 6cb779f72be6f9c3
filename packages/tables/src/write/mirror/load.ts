import { FaucetError, type Load, type LoadOptions, quoted } from '@faucet/core';
import { BOOKMARKS_TABLE } from '@faucet/core/components/sink-bookmarks.ts';
import { type ColumnType, writingTo } from '../dialect.ts';
import type { MirrorDialect } from './dialect.ts';
import type { MirrorSettings } from './options.ts';
import { MirrorWriter } from './writer.ts';

const RENAME_HINT = 'Give it another table_name under per_table.';
const REFUSED_HINT =
  'Change the constraint or the type in the target, or keep such rows out with a quality check under per_table. A dlq takes a row that the server refuses only from Postgres, and not for a delete or a deferred constraint.';

/** One load of many tables, with one state. */
export async function beginLoad<Type extends ColumnType>(
  dialect: MirrorDialect<Type>,
  settings: MirrorSettings,
  signal: AbortSignal,
  options: LoadOptions,
): Promise<Load> {
  const session = await dialect.begin(signal, options);
  const load = {
    dialect,
    session,
    settings,
    replaces: Boolean(options.replaces),
    at: new Date().toISOString(),
  };
  const taken = new Set([BOOKMARKS_TABLE]);
  const writers: MirrorWriter<Type>[] = [];
  return {
    async writer(stream, target) {
      if (target === undefined)
        throw new FaucetError('CONFIG_INVALID', 'the sink names no table, and the source has no tables');
      const { name } = target;
      const folded = dialect.ignoresCase ? name.toLowerCase() : name;
      if (taken.has(folded)) {
        const message = `${stream.id} cannot go to ${quoted(name)}, which is in use in ${settings.place}`;
        throw new FaucetError('DESTINATION_CONFLICT', message, { hint: RENAME_HINT });
      }
      taken.add(folded);
      const table = await session.table({ name, label: settings.labelOf(name) });
      writers.push(new MirrorWriter(load, table, target));
      return writers.at(-1)!;
    },
    async commit(state) {
      await session.commit(state);
      return { valuesAdjusted: writers.reduce((sum, { report }) => sum + report.valuesAdjusted!, 0) };
    },
    abort: () => session.abort(),
  };
}

/** Everywhere else in faucet, a dot in a table's name would end the name of its schema. */
export function checkHasNoDot(name: string, hint: string = RENAME_HINT): void {
  if (name.includes('.'))
    throw new FaucetError('NOT_SUPPORTED', `the name of the table ${quoted(name)} has a dot`, { hint });
}

/**
 * Says a server's error of the table that caused it, in place of the schema that `doing` names. Other rows have gone
 * in with the one at fault, so it is no longer a RowError.
 */
export function errorOfTable(thrown: unknown, doing: string, label: string): unknown {
  if (!(thrown instanceof FaucetError) || !thrown.message.includes(doing)) return thrown;
  const { code, message } = thrown;
  const named = message.replace(doing, () => writingTo({ label }));
  if (code !== 'VALUE_REJECTED') return new FaucetError(code, named, thrown);
  const { detail, cause } = thrown;
  return new FaucetError('WRITE_FAILED', named, { detail, cause, hint: REFUSED_HINT });
}
