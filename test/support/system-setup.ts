import { mkdtemp, rm, symlink, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { bundle, ROOT } from '../../scripts/bundle.ts';
import { POSTGRES_INSTALL_HINT, postgresBinaries, startPostgres } from '../../scripts/services/postgres.ts';

async function findPostgres() {
  if (process.env.FAUCET_TEST_PG_URL) return { url: process.env.FAUCET_TEST_PG_URL };
  if (postgresBinaries() !== undefined) return startPostgres();
  if (process.env.CI === 'true')
    throw new Error(`CI may not skip the PostgreSQL tests. ${POSTGRES_INSTALL_HINT}`);
  console.warn(`Skipping the PostgreSQL tests. ${POSTGRES_INSTALL_HINT}`);
  return {};
}

/** Builds the CLI away from dist/, so that a build elsewhere cannot disturb the tests. Gives its remover. */
export async function provideCli(project) {
  const folder = await mkdtemp(join(tmpdir(), 'faucet-cli-'));
  await writeFile(join(folder, 'package.json'), '{"type": "module"}');
  await symlink(join(ROOT, 'node_modules'), join(folder, 'node_modules'));
  project.provide('cli', await bundle(join(folder, 'dist'), join(folder, 'metafile.json')));
  return () => rm(folder, { recursive: true, force: true });
}

export default async function setup(project) {
  const removeCli = await provideCli(project);
  const postgres = await findPostgres();
  project.provide('postgresUrl', postgres.url ?? '');
  project.provide('services', {});
  return async () => {
    await postgres.stop?.();
    await removeCli();
  };
}
