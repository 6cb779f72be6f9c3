import { ANY, emptyBatch, sourceField, TEXT } from '@faucet/core';
import { batchOf, create, jsonLinesOf } from '../support.ts';

export const INTEGER = { kind: 'integer' };
export const MONEY = { kind: 'decimal', precision: 9, scale: 2 };
export const NUMERIC = { kind: 'decimal' };

export const values = (name, columns, rows) => ({
  name,
  source: { type: 'values', config: { columns, rows } },
});

/** Runs a query on records, `size` at a time, as a run would. With `types`, the fields are declared first. */
export async function batchesOf(query, records, { types, size = Infinity, ...config } = {}) {
  const step = await create('sql', { query, threads: 1, ...config });
  try {
    const fields = Object.entries(types ?? {}).map(([name, type]) => sourceField(name, type ?? ANY));
    const batches = [await step.apply(emptyBatch(fields), { knowsFields: types !== undefined })];
    for (let start = 0; start < records.length; start += size) {
      const batch = batchOf(records.slice(start, start + size), types);
      const numbers = batch.places.numbers.map((number) => number + start);
      batches.push(await step.apply({ ...batch, places: { numbers } }));
    }
    for await (const batch of step.finish?.() ?? []) batches.push(batch);
    return batches;
  } finally {
    await step.close();
  }
}

export const linesOf = async (...given) => (await batchesOf(...given)).flatMap(jsonLinesOf);

export const faultOf = (...given) =>
  linesOf(...given).then(
    (lines) => Promise.reject(new Error(`the query gave ${lines}`)),
    (error) => error,
  );

/** As a CSV file has its columns. */
export const texts = (...names) => Object.fromEntries(names.map((name) => [name, TEXT]));
