import { expect, test } from 'vitest';
import { project, use } from '../../test/support/cli.ts';
import { describeWithPostgres, useDatabase } from '../../test/support/postgres.ts';

describeWithPostgres('scan and doctor', () => {
  const db = useDatabase(`
    create table people (id int, email text, contact text, phone text, dob date, has_phone boolean);
    insert into people values (1, 'canary@example.com', 'canary@example.org', null, null, true);
    create view v1 as select id, lower(email) as mail from people;
    create function hidden() returns text language plpgsql as 'begin return null; end';
    create schema report;
    create view report.v2 as select mail from v1 where mail <> 'canary';
    create view report.v3 as select hidden();
    create table report.locked (body text, ssn text)`);

  test('add the views that no pipeline reads, and name untagged personal columns without a value', async () => {
    const app = project({
      pipeline: {
        source: {
          ...use('postgres', { connection_url: db.url, table: 'people' }),
          dataset: { columns: { email: { tags: { pii: 'email' } } } },
        },
        transforms: [
          use('select', { fields: ['email', 'contact', 'phone'] }),
          use('redact', { fields: ['phone'] }),
        ],
        sink: use('jsonl', { path: 'out.jsonl' }),
      },
      lineage: { namespace: 'test', mode: 'full', transport: use('file', { path: 'events.jsonl' }) },
    });
    const [, plain, doctor] = await Promise.all([
      app.run(),
      app.faucet('lineage', 'scan', db.url, '--no-sample', '--schema', 'report'),
      app.faucet('doctor', '--json'),
    ]);
    expect(plain.stderr).toContain('report.locked [ssn] looks personal (national_id, by its name)');
    expect(JSON.parse(doctor.stdout).probes.filter(({ status }) => status !== 'ok')).toMatchObject([
      { status: 'warn', message: 'may be in untagged "contact" (email, by its values)' },
    ]);
    app.write('views.jsonl', plain.stdout);
    expect(app.events('views.jsonl')).toHaveLength(3);

    await (await db.connect()).query('begin; lock report.locked');
    const [scanned, tagged] = await Promise.all([
      app.faucet('lineage', 'scan', db.url, '--from', 'events.jsonl', '--json'),
      app.faucet('lineage', 'tagged', 'pii', '--from', 'events.jsonl', '--from', 'views.jsonl', '--json'),
    ]);
    const short = (name) => name.replace(/.*\./, '');
    const { views, personal, unknowns } = JSON.parse(scanned.stdout);
    expect(
      views.map(({ name, inputs }) => [name, ...inputs.map((each) => each.name)].map(short).join(' ')),
    ).toEqual(['v1 people', 'v2 v1', 'v3']);
    expect(personal.map(({ name, column, kind, by }) => `${short(name)}.${column} ${kind} ${by}`)).toEqual([
      'people.contact email values',
      'people.phone phone name',
      'people.dob birth_date name',
      'locked.ssn national_id name',
    ]);
    expect(unknowns).toEqual([
      expect.stringContaining('"hidden" may read tables'),
      expect.stringContaining('locked is judged by its column names alone'),
    ]);
    expect(
      JSON.parse(tagged.stdout).places.map(({ dataset, exposure }) => `${short(dataset)} ${exposure}`),
    ).toEqual(expect.arrayContaining(['v1 clear', 'v2 clear', 'v3 unknown']));
    expect(JSON.stringify([plain, doctor, scanned])).not.toContain('canary');
  });
});
