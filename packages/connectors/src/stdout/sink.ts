import {
  Ascii,
  type Batch,
  type ByteWriter,
  type Column,
  defineSink,
  emptyBatch,
  everyField,
  option,
  type ProbeResult,
  presentColumns,
  sliceRows,
  textOf,
} from '@faucet/core';
import { CsvRowWriter } from '../csv/row-writer.ts';
import { standardOutput } from '../files/byte-output.ts';
import { type RecordEncoder, TextWriter } from '../files/text-writer.ts';
import { JSON_LINES, PRETTY_JSON } from '../json/encoder.ts';
import { escapeCopyText } from '../shared/copy-text.ts';
import { rowsPerWriteOption } from '../shared/options.ts';

/** With no header to go by, each record gives the cells that it has, in the order of their names. */
function bySortedKeys(writeRow: (out: ByteWriter, columns: Column[], row: Batch) => void): RecordEncoder {
  return {
    encode(batch, out) {
      const sorted = {
        ...batch,
        columns: batch.columns.toSorted((a, b) => (a.field.name < b.field.name ? -1 : 1)),
      };
      for (let index = 0; index < batch.rowCount; index++) {
        const row = sliceRows(sorted, index, index + 1);
        writeRow(out, [...presentColumns(row)], row);
      }
      return everyField(batch);
    },
  };
}

const csvRows = new CsvRowWriter({ delimiter: Ascii.Comma, escapeFormulas: false });

const ENCODERS = {
  json_lines: JSON_LINES,
  pretty_json: PRETTY_JSON,
  tsv: bySortedKeys((out, columns) => {
    out.text(`${columns.map(({ cells }) => escapeCopyText(textOf(cells.at(0) ?? ''))).join('\t')}\n`);
  }),
  csv: bySortedKeys((out, columns, row) => csvRows.writeRows(out, columns, row.places)),
};

export const stdoutSink = defineSink({
  type: 'stdout',
  summary: 'Prints records. A failed run cannot take them back.',
  capabilities: { canRollBack: false, exactlyOnce: false },
  options: option.object('', {
    destination: option.choice('The stream to print to.', ['stdout', 'stderr']).default('stdout'),
    format: option
      .choice('tsv and csv have no header, and sort the keys.', ['json_lines', 'pretty_json', 'tsv', 'csv'])
      .default('json_lines'),
    flush_per_record: option.boolean('Print each record with a write of its own.').default(false),
    max_records: option.integer('Stop after this many records.', { minimum: 0 }).optional().example(100),
    batch_size: rowsPerWriteOption,
  }),
  create: ({ destination, format, flush_per_record, max_records, batch_size }) => ({
    uri: `${destination}://`,
    dataset: {
      namespace: 'file',
      name: `/dev/${destination}`,
      plan: (fields) => everyField(emptyBatch(fields)),
    },
    rowsPerWrite: flush_per_record ? 1 : batch_size,
    rowLimit: max_records,
    open: async (signal) =>
      new TextWriter(destination, ENCODERS[format], standardOutput(process[destination]), signal),
    async *probe(): AsyncGenerator<ProbeResult> {
      yield { name: 'stream', status: 'ok', message: `records go to ${destination}` };
    },
  }),
});
