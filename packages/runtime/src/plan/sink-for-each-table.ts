import type {
  Batch,
  CommitReport,
  ComponentContext,
  Load,
  LoadOptions,
  PlannedRow,
  Sink,
  SinkTables,
  StreamWriter,
} from '@faucet/core';

/** Each holds a file or a connection, and its buffers. */
const MOST_OPEN_LOADS = 32;

/** A sink with `${table}` in its options, as one sink of many tables. `template` has the token as text. */
export function sinkForEachTable(row: PlannedRow, template: Sink, context: ComponentContext): Sink {
  const sinkFor: SinkTables['sinkFor'] = async ({ name, sourceSchema }) =>
    (await row.sinkOfTable!(name, sourceSchema)).create(context);
  return {
    ...template,
    takesOneStream: false,
    states: undefined,
    tables: { copiesAtOnce: 1, sinkFor },
    begin: async (signal, options) => loadInTurn(sinkFor, signal, options),
  };
}

interface Part {
  readonly open: () => Promise<StreamWriter>;
  load?: Load;
  writer?: StreamWriter;
  declared?: Batch;
  isWhole?: boolean;
  report?: CommitReport;
}

/** A load for each table. They commit one after another at the end, or sooner when too many are open. */
function loadInTurn(
  sinkFor: SinkTables['sinkFor'],
  signal: AbortSignal,
  options: LoadOptions | undefined,
): Load {
  const waiting = new Set<Part>();
  let valuesAdjusted = 0;

  async function commit(part: Part): Promise<void> {
    if (part.writer === undefined) await (await part.open()).write(part.declared!);
    part.report = await part.load!.commit();
    valuesAdjusted += part.report.valuesAdjusted ?? 0;
    part.load = part.writer = undefined;
    waiting.delete(part);
  }

  return {
    async writer(stream, target): Promise<StreamWriter> {
      const part: Part = {
        async open() {
          part.load = await (await sinkFor(target!)).begin(signal, options);
          part.writer = await part.load.writer(stream);
          return part.writer;
        },
      };
      waiting.add(part);
      return {
        async write(batch, reject) {
          if (part.writer === undefined) {
            const open = [...waiting].filter(({ writer, isWhole }) => writer && isWhole);
            if (open.length >= MOST_OPEN_LOADS) await commit(open[0]!);
          }
          return (part.writer ?? (await part.open())).write(batch, reject);
        },
        async truncate(declared) {
          part.declared = declared;
        },
        async copied() {
          part.isWhole = true;
        },
        get report() {
          return part.report;
        },
      };
    },
    async commit(): Promise<CommitReport> {
      for (const part of waiting) await commit(part);
      return { valuesAdjusted };
    },
    async abort(): Promise<void> {
      for (const { load } of waiting) await load?.abort();
    },
  };
}
