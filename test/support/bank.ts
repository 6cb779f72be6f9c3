// A seeded workload in SQL that PostgreSQL and MySQL both take, for the tests of a mirror's convergence.
import { createHash } from 'node:crypto';
import fc from 'fast-check';

const ROWS = 30;
const NOTES = ['null', "''", "'plain'", "'Zoë ''said'', \"hi\"'", "'two\nlines\tand a tab'"];

const DIALECTS = {
  postgres: { largeText: 'text', retype: 'alter column $1 type bigint' },
  mysql: { largeText: 'longtext', retype: 'modify $1 bigint' },
};

/** `setup` makes 20 tables, or fewer, and each `next()` gives one transaction or one piece of DDL, which is one in `ddlEvery`. */
export function bank(type, { ddlEvery, mostOfKind = Infinity }) {
  const [accounts, docs, pairs, shapes] = Object.entries({ accounts: 8, docs: 3, pairs: 4, shapes: 4 }).map(
    ([kind, count]) => Array.from({ length: Math.min(count, mostOfKind) }, (_, at) => `${kind}_${at}`),
  );
  const { largeText, retype } = DIALECTS[type];
  const draws = fc.sample(fc.noBias(fc.nat(2 ** 30)), 10_007);
  let [drawn, serial] = [0, 1000];
  const below = (limit) => (draws[drawn++ % draws.length] + Math.floor(drawn / draws.length)) % limit;
  const pick = (list) => list[below(list.length)];
  const ids = new Map(
    [...accounts, ...docs, ...shapes].map((name) => [
      name,
      Array.from({ length: docs.includes(name) ? 3 : ROWS }, (_, at) => at),
    ]),
  );
  const added = new Map([...accounts, ...shapes].map((name) => [name, []]));
  const tables = [...ids.keys(), ...pairs, 'keyless'];
  /** 64 KB that do not compress, so that PostgreSQL leaves them out of an update's log record. */
  const large = () =>
    `'${createHash('shake128', { outputLength: 48_000 }).update(String(++serial)).digest('base64')}'`;
  const filled = (name, columns, rest) =>
    `create table ${name} (id int primary key, ${columns}); insert into ${name} values ${ids.get(name).map((id) => `(${id}, ${rest()})`)}`;
  const someRow = (name) => `where id = ${pick(ids.get(name))}`;

  function transfer() {
    const [from, to, amount] = [pick(accounts), pick(accounts), 1 + below(500)];
    return `update ${from} set balance = balance - ${amount} ${someRow(from)};
      update ${to} set balance = balance + ${amount}, note = ${pick(NOTES)} ${someRow(to)}`;
  }

  /** Takes an id away from its table, and gives it with a new one for another table, or the same. */
  function moveId(from, to = from) {
    const [old] = ids.get(from).splice(below(ids.get(from).length), 1);
    ids.get(to).push(++serial);
    return [old, serial];
  }

  function changeKey(name) {
    const [old, id] = moveId(name);
    return `update ${name} set id = ${id} where id = ${old}`;
  }

  function moveAccount() {
    const [from, to] = [pick(accounts), pick(accounts)];
    if (ids.get(from).length === 1) return transfer();
    const [old, id] = moveId(from, to);
    return `insert into ${to} (id, balance, note) select ${id}, balance, note from ${from} where id = ${old};
      delete from ${from} where id = ${old}`;
  }

  const changes = [
    transfer,
    transfer,
    moveAccount,
    () => changeKey(pick([...ids.keys()])),
    (name = pick(docs)) =>
      `update ${name} set ${below(4) === 0 ? `body = ${large()}` : `note = ${pick(NOTES)}`} ${someRow(name)}`,
    (name = pick(pairs)) =>
      `insert into ${name} values (${below(5)}, 'k${++serial}', ${pick(NOTES)}), (${below(5)}, 'k${++serial}', null);
      update ${name} set a = a + 1 where a = ${below(5)}; delete from ${name} where a = ${below(7)}`,
    (name = pick(shapes)) =>
      `update ${name} set ${pick(['v', ...added.get(name)])} = ${below(1000)} ${someRow(name)}`,
    () =>
      `insert into keyless values (${below(3)}), (${below(3)}); delete from keyless where v = ${below(9)}`,
  ];

  function ddl() {
    const name = pick([...added.keys()]);
    const columns = added.get(name);
    const [kind, fresh] = [below(7), `c${++serial}`];
    if (kind === 0) return `truncate table ${pick(pairs)}`;
    if (kind <= 2 || columns.length === 0) {
      columns.push(fresh);
      return `alter table ${name} add ${fresh} int${kind % 2 === 0 ? ' default 7' : ''}`;
    }
    if (kind === 3) return `alter table ${name} drop column ${columns.pop()}`;
    if (kind === 4) return `alter table ${name} rename column ${columns.splice(0, 1, fresh)} to ${fresh}`;
    return `alter table ${name} ${retype.replace('$1', pick(columns))}`;
  }

  let steps = 0;
  return {
    tables,
    total: accounts.length * ROWS * 1000,
    /** The query for the total, in a schema or dataset that ends in a dot. */
    sumIn: (place) =>
      `select sum(balance) as total from (${accounts.map((name) => `select balance from ${place}${name}`).join(' union all ')}) balances`,
    setup: [
      ...accounts.map((name) => filled(name, 'balance int, note varchar(40)', () => '1000, null')),
      ...docs.map((name) => filled(name, `note varchar(40), body ${largeText}`, () => `null, ${large()}`)),
      ...shapes.map((name) => filled(name, 'v int', () => below(1000))),
      ...pairs.map(
        (name) => `create table ${name} (a int, b varchar(20), note varchar(40), primary key (a, b))`,
      ),
      'create table keyless (v int)',
    ].join(';\n'),
    next: () =>
      ++steps % ddlEvery === 0
        ? ddl()
        : `begin; ${Array.from({ length: 1 + below(3) }, () => pick(changes)()).join('; ')}; commit`,
  };
}
