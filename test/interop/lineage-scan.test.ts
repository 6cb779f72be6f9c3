import { expect, test } from 'vitest';
import { project } from '../support/cli.ts';
import { tracesOf } from '../support/full-lineage.ts';
import { freshMysql } from '../support/mysql.ts';

test("scan traces MySQL's views as the server spells them", async () => {
  const db = freshMysql(`
    create table people (id int, contact varchar(50), born date, seen datetime, host varchar(50) as (upper(contact)));
    insert into people (id, contact) values (1, 'canary@example.com'); commit;
    create function mail_of(n int) returns text reads sql data return (select contact from people where id = n);
    create view v1 as select substring(contact from 1 for 2) as 'a b', trim(leading 'x' from contact) as t,
      convert(host using latin1) as h, timestampdiff(day, born, seen) as days, seen + interval id + 1 day as later,
      cast(id as char) as c from people;
    create view v2 as select t, count(days), group_concat(distinct h order by c separator ';') as hs from v1 group by t with rollup;
    create view v3 as select mail_of(id) as mail from people`);
  const { code, stdout, stderr } = await project().faucet('lineage', 'scan', db.url, '--json');
  expect(code, stderr).toBe(0);
  const { events, personal, unknowns } = JSON.parse(stdout);
  expect(unknowns.at(-1)).toMatch(/v3.*mail_of" is not known, at line 1, column 8/);
  const columnsOf = (event) =>
    Object.entries(tracesOf(event) ?? {}).map(
      ([name, edges]) => `${name}: ${edges.match(/(?<=^|, )\w+\.\w+(?= [A-Z])/g).join(' ')}`,
    );
  expect(events.map(columnsOf)).toEqual([
    [
      'a b: people.contact',
      't: people.contact',
      'h: people.contact people.host',
      'days: people.born people.seen',
      'later: people.id people.seen',
      'c: people.id',
    ],
    ['t: v1.t', 'count(days): v1.days', 'hs: v1.h', '*: v1.c v1.t'],
    [],
  ]);
  expect(personal.map(({ column, by }) => `${column} ${by}`)).toEqual(['contact values', 'host values']);
  expect(stdout).not.toMatch(/canary/i);
});
