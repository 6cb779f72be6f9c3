import { installPython, pythonIn } from '../../scripts/services/python.ts';
import { type Comparison, toFile, use } from '../contenders.ts';
import type { Workbench } from '../workbench.ts';

/** With shared strings, as Excel saves it: faucet must hold those in memory. */
const SEED = `
import csv, datetime, xlsxwriter
book = xlsxwriter.Workbook('orders.xlsx', {'default_date_format': 'yyyy-mm-dd hh:mm:ss'})
sheet = book.add_worksheet()
rows = csv.reader(open('orders.csv', newline=''))
sheet.write_row(0, 0, next(rows))
for number, (id, email, note, amount, at, paid, payload) in enumerate(rows, 1):
    moment = datetime.datetime.fromisoformat(at[:19])
    sheet.write_row(number, 0, [int(id), email, note or None, float(amount), moment, paid == 't', payload])
book.close()
`;

/** It only reads, and writes down enough to show that it saw every row. */
const OPENPYXL = `
import openpyxl
rows = openpyxl.load_workbook('orders.xlsx', read_only=True).active.iter_rows(min_row=2, values_only=True)
open('output', 'w').write(str(sum(row[0] + len(row[1]) + row[4].second for row in rows)))
`;

const SUM_OF_LINES = `
import json
rows = map(json.loads, open('output'))
print(sum(row['id'] + len(row['customer_email']) + int(row['created_at'][17:]) for row in rows), end='')
`;

export default async function xlsx(bench: Workbench): Promise<Comparison[]> {
  const python = pythonIn(await installPython('formats'));
  bench.run([python, '-c', SEED]);
  const faucet = bench.faucet('xlsx-jsonl', {
    source: use('file', { path: 'orders.xlsx', infer_types: true }),
    sink: use('jsonl', { path: 'output' }),
  });
  return [
    {
      subject: toFile(bench, 'xlsx -> JSONL, infer_types', faucet, () =>
        bench.run([python, '-c', SUM_OF_LINES]),
      ),
      yardstick: toFile(bench, 'openpyxl, read-only', [python, '-c', OPENPYXL], () =>
        bench.run(['cat', 'output']),
      ),
      target: 0.33,
    },
  ];
}
