import { join } from 'node:path';
import fc from 'fast-check';
import { expect, it, onTestFinished, vi } from 'vitest';
import { Kernels } from '../../packages/files/src/kernels/instance.ts';
import { RowStatements } from '../../packages/tables/src/sql/row-statements.ts';
import { use } from './cli.ts';
import { move, moveAll } from './in-process.ts';
import { deadLetterFile, records } from './row-blocks.ts';
import { scratchFolder } from './scratch.ts';

const one = (...texts) => fc.constantFrom(...texts);
const joined = (...parts) => fc.tuple(...parts).map((texts) => texts.join(''));
const digits = (most) => fc.string({ unit: one(...'0123456789'), minLength: 1, maxLength: most });
const often = (usual, other) => fc.oneof({ arbitrary: usual, weight: 4 }, other);
const oddNumber = one(
  ...'-0 -0.0 +7 007 .5 5. 1e3 - 127 128 -128 -129 255 256 true 1.2.3 0 1901'.split(' '),
  '',
  ' 1',
);
const longNumber = joined(
  one('', '-'),
  one('922337203685477580', '900719925474099', '1844674407370955161'),
  digits(1),
);
const document = fc.jsonValue({ maxDepth: 2 }).map((value) => JSON.stringify([value], null, 1));
const member = joined(
  one('"a"', '"b"', '"\\u0061"', 'a'),
  one(':', ' : '),
  one('1', '-0.50', '01', '1.', 'nul', 'true', '"é\\n\\/"', '[]', '"\t"'),
);

/** Cells as files spell them, at and just past the edges of what is copied as it is. */
export const SPELLINGS = {
  integer: often(joined(one('', '-'), digits(3)), fc.oneof(oddNumber, longNumber)),
  number: often(
    joined(one('', '-'), digits(5), one('.'), digits(3)),
    fc.oneof(oddNumber, digits(4), longNumber),
  ),
  double: often(
    joined(one('', '-'), digits(1), one('.'), digits(18), one('', '', 'e-9', 'e20', 'e-280', 'e300')).map(
      (text) => String(Number(text)),
    ),
    fc.oneof(digits(3), digits(9), fc.double().map(String)),
  ),
  fraction: joined(one('', '-'), digits(4), one('.'), digits(13)),
  text: often(
    fc.string({ unit: one(...'aN\\\t\n\r"\', é😀'), maxLength: 6 }),
    one('\\N', 'NULL', 'a\0b', '\x1a', ''),
  ),
  bytes: fc.uint8Array({ maxLength: 6 }).map((bytes) => Buffer.from(bytes).toString('base64')),
  json: often(
    fc.oneof(
      document,
      fc.array(member, { maxLength: 2 }).map((members) => `{${members}}`),
    ),
    one('[1] x', '[1,]', '1', '"a"', '["a', '[1e400]', `${'['.repeat(32)}${']'.repeat(32)}`, ''),
  ),
  moment: joined(
    often(one('2024', '2025'), one('0000', '0001', '1970', '2038', '2100')),
    often(one('-02-28', '-02-29', '-12-31'), one('-04-31', '-00-10', '-1-01')),
    often(
      joined(
        one(' ', 'T'),
        often(one('23:59:59', '00:00:00'), one('24:00:00', '23:59:60', '10:30')),
        one('', '.5', '.120', '.1234', '.123456', '.1234567', '.'),
        one('', '', 'Z', '+00', '+00:00', '+00:30', '-05'),
      ),
      one(''),
    ),
  ),
};

export function csv(lines, config) {
  const path = join(scratchFolder({ 'in.csv': `${lines.join('\n')}\n` }), 'in.csv');
  return use('csv', { path, ...config });
}

function insertCalls() {
  const spy = vi.spyOn(RowStatements.prototype, 'apply');
  onTestFinished(() => spy.mockRestore());
  return spy.mock.calls;
}

/**
 * What a bulk load must do as INSERT does, which a write of one row uses. `types` pairs a column's type with its
 * spellings, and `exactly` is SQL that shows all there is to the column `v`. `failLoads` makes each later bulk load seem inexact.
 */
export function bulkCases(fresh, types, exactly, failLoads) {
  it.each(types)('stores in bulk what INSERT does, in %s from %s', async (type, spelling) => {
    const tables = ['bulk', 'kernel', 'plain', 'redone'];
    const db = fresh(tables.map((name) => `create table ${name} (id int, v ${type});`).join(''));
    const cells = fc.sample(SPELLINGS[spelling], 60);
    const lines = cells.map(
      (cell, id) => `${id},${/^[\w.+-]*$/.test(cell) ? cell : `"${cell.replaceAll('"', '""')}"`}`,
    );
    const sources = [
      csv(['id,v', ...lines], { infer_types: false }),
      records(...cells.slice(0, 20).map((v, id) => ({ id: 60 + id, v }))),
    ];
    const calls = insertCalls();
    const load = async (table_name, batch_size) => {
      const adjusted = [];
      for (const source of sources)
        adjusted.push(
          (await moveAll(source, db.use({ table_name, batch_size, on_invalid_value: 'null' })))
            .valuesAdjusted,
        );
      return { adjusted, rows: db.lines(`select id, ${exactly} from ${table_name} order by id`) };
    };
    const inBulk = await load('bulk', 4);
    expect(calls.length).toBeLessThan(15);
    expect(inBulk).toEqual(await load('plain', 1));
    expect(inBulk.rows).toHaveLength(80);
    Kernels.get();
    expect(await load('kernel', 1000)).toEqual(inBulk);
    if (failLoads === undefined) return;
    failLoads();
    expect(await load('redone', 20)).toEqual(inBulk);
  });

  const TABLE = 'create table t (id int primary key, v int not null, check (v < 100));';
  const withRow = (bad) => csv(['id,v', '1,1', '2,2', '3,3', bad, '5,5', '6,6', '7,7', '8,8']);

  it.each(['1,4', '4,', '4,100'])('names the row %s, which a bulk load would skip or change', async (bad) => {
    const db = fresh(TABLE);
    for (const batch_size of [2, 1000]) {
      const { error } = await move(withRow(bad), db.use({ table_name: 't', batch_size }));
      expect([error.code, error.message]).toEqual(['VALUE_REJECTED', expect.stringContaining('line 5')]);
      expect(db.sql('select count(*) from t')).toBe('0');
    }
    const { policy, lines } = deadLetterFile();
    await moveAll(withRow(bad), db.use({ table_name: 't', batch_size: 2 }), { row: { deadLetters: policy } });
    expect([db.sql('select v from t order by id'), lines().length]).toEqual(['1 2 3 5 6 7 8', 1]);
  });

  it('fails a bulk load that leaves out a required column, and gives others their defaults', async () => {
    const db = fresh('create table t (id int not null primary key, v int not null, w int default 9);');
    for (const name of ['id', 'v'])
      expect((await move(csv([name, '1', '2']), db.use({ table_name: 't' }))).error.code).toBe(
        'VALUE_REJECTED',
      );
    await moveAll(csv(['id,v', '1,1', '2,2']), db.use({ table_name: 't' }));
    await moveAll(records({ id: 3, v: 3, w: 3 }, { id: 4, v: 4 }), db.use({ table_name: 't' }));
    expect(db.sql('select w from t order by id')).toBe('9 9 3 9');
  });
}
