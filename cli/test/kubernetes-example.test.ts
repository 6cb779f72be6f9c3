import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { parse } from 'yaml';
import { ROOT } from '../../scripts/bundle.ts';
import { project } from '../../test/support/cli.ts';

const read = (path) => readFileSync(join(ROOT, path), 'utf8');
const dockerfile = read('examples/kubernetes/Dockerfile');
const { spec } = parse(read('examples/kubernetes/job.yaml'));
const [container] = spec.template.spec.containers;
const matches = (text, pattern) => Array.from(text.matchAll(pattern), ([, found]) => found);

it('has a Dockerfile that agrees with the package and the Job', () => {
  const { name, scripts, bin, engines } = JSON.parse(read('package.json'));
  const majors = matches(dockerfile, /^FROM node:(\d+)/gm).map(Number);
  expect(majors.map((major) => major > Number(/\d+/.exec(engines.node)))).toEqual([true, true]);
  expect(matches(dockerfile, /^COPY (\S+)/gm).map((path) => existsSync(join(ROOT, path)))).toEqual([
    true,
    true,
  ]);
  expect([dockerfile, scripts.prepare]).toEqual([
    expect.stringMatching(/^RUN npm pack /m),
    expect.stringContaining('build'),
  ]);
  expect(dockerfile).toMatch(new RegExp(`npm install --global \\S+/${name}-\\*\\.tgz`));
  expect(JSON.parse(matches(dockerfile, /^ENTRYPOINT (.*)/gm)[0])).toEqual(Object.keys(bin));
  // runAsNonRoot refuses a user that is given by name.
  expect(dockerfile).toMatch(/^USER [1-9]\d*$/m);
  expect(dockerfile).toContain(`--tag ${container.image} `);
});

it('has an Indexed Job whose last pod gets a valid command line, config and variables', async () => {
  const [command, ...flags] = container.args;
  expect([spec.completionMode, command, flags.at(-1)]).toEqual([
    'Indexed',
    'run',
    `auto/${spec.completions}`,
  ]);
  const secrets = container.env.filter(
    ({ valueFrom }) => valueFrom?.secretKeyRef && !valueFrom.secretKeyRef.optional,
  );
  const env = {
    ...Object.fromEntries(secrets.map(({ name }) => [name, 'postgres://127.0.0.1/shop'])),
    JOB_COMPLETION_INDEX: String(spec.completions - 1),
  };
  const { stdout } = await project(read('examples/kubernetes/faucet.yaml')).start(
    ['validate', '--json', ...flags],
    { env },
  ).done;
  expect(JSON.parse(stdout).files).toMatchObject([
    { errors: [], rows: [{ guarantee: { level: 'exactly_once' } }] },
  ]);
});
