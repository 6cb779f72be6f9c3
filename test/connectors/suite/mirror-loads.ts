// Gives a table sink the loads of a mirror, as the runtime would.
import { emptyBatch, Operation, sourceField } from '@faucet/core';
import { onTestFinished } from 'vitest';
import { batchOf } from '../../support/batches.ts';
import { use } from '../../support/cli.ts';
import { created, NEVER } from './ends.ts';

const typesOf = (kinds) =>
  Object.fromEntries(
    Object.entries(kinds).map(([name, type]) => [name, typeof type === 'string' ? { kind: type } : type]),
  );

/** A table of the source. A column is given by its kind or its whole type. */
export function table(name, kinds, key = ['id']) {
  const types = typesOf(kinds);
  const declared = emptyBatch(Object.entries(types).map(([column, type]) => sourceField(column, type)));
  const on = (act) => ({ target: { name, key }, act });
  const rowsOf = (rows) => {
    const batch = batchOf(rows, types);
    const lacking = declared.columns.filter(
      ({ field }) => !batch.columns.some((column) => column.field.name === field.name),
    );
    const absent = lacking.map(({ field, cells }) => ({ field, cells: cells.take(rows.map(() => 0)) }));
    return { ...batch, columns: [...batch.columns, ...absent] };
  };
  const rows = (given) => on((writer) => given.length > 0 && writer.write(rowsOf(given)));
  const start = (standsAlone = true) =>
    on((writer) => writer.truncate(declared, { startsCopy: true, standsAlone }));
  const end = on((writer) => writer.copied());
  return {
    name,
    rows,
    start,
    end,
    copy: (given, standsAlone) => [start(standsAlone), rows(given), end],
    truncate: on((writer) => writer.truncate(declared, { startsCopy: false, standsAlone: false })),
    /** Each is an operation's name and a row. */
    changes: (...changes) =>
      on((writer) =>
        writer.write({
          ...rowsOf(changes.map(([, row]) => row)),
          operations: changes.map(([operation]) => Operation[operation]),
        }),
      ),
  };
}

/** `load` takes what `table` gives, functions to call between those, and `{state}`. */
export async function mirrorInto(type, config) {
  const sink = await created('sink', use(type, config));
  onTestFinished(() => sink.tables.close());
  async function load(...given) {
    const steps = given.flat(2);
    const state = steps.find((step) => step.state)?.state;
    const opened = await sink.begin(NEVER, { commitsState: state !== undefined });
    const writers = new Map();
    try {
      for (const step of steps.filter((each) => !each.state)) {
        if (typeof step === 'function') await step();
        else {
          const { name } = step.target;
          if (!writers.has(name)) writers.set(name, await opened.writer({ id: name }, step.target));
          await step.act(writers.get(name));
        }
      }
      return await opened.commit(state);
    } catch (thrown) {
      await opened.abort();
      throw thrown;
    }
  }
  return { sink, load };
}
