import { execFileSync } from 'node:child_process';
import { mkdtempSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { ROOT } from '../scripts/bundle.ts';
import { type PostgresService, postgresBinaries, startPostgres } from '../scripts/services/postgres.ts';
import { type OrderColumn, SHAPES } from './orders.ts';

/** Durable, as a real server is. A checkpoint or a vacuum in the middle of one run would skew it. */
const SERVER_SETTINGS = [
  'shared_buffers=1GB',
  'max_wal_size=16GB',
  'checkpoint_timeout=1h',
  'autovacuum=off',
];

/** A scratch folder and a PostgreSQL server, which all contenders share. */
export class Workbench {
  readonly folder: string = mkdtempSync(join(tmpdir(), 'faucet-bench-'));
  readonly psql: string = join(postgresBinaries()!, 'psql');

  private constructor(
    readonly rows: number,
    /** The shape of its orders. */
    readonly columns: readonly OrderColumn[],
    private readonly postgres: PostgresService,
  ) {}

  static async open(
    rows: number,
    settings: readonly string[] = [],
    columns: readonly OrderColumn[] = SHAPES.narrow,
  ): Promise<Workbench> {
    return new Workbench(rows, columns, await startPostgres([...SERVER_SETTINGS, ...settings]));
  }

  get url(): string {
    return this.postgres.url;
  }

  /** Runs a command in the folder, and gives what it printed. */
  run([program, ...args]: readonly string[]): string {
    return execFileSync(program!, args, { cwd: this.folder, encoding: 'utf8', stdio: 'pipe' });
  }

  /** Runs a psql script, and gives what it printed. */
  sql(script: string): string {
    const args = ['-XqAt', '-v', 'ON_ERROR_STOP=1', this.url];
    const input = `set client_min_messages = warning; set timezone = 'UTC';\n${script}`;
    return execFileSync(this.psql, args, { input, cwd: this.folder, encoding: 'utf8' }).trim();
  }

  /** The command that runs this pipeline, with these lineage settings or, given null, with no lineage. */
  faucet(name: string, pipeline: object, lineage: object | null = {}, topLevel: object = {}): string[] {
    const transport = { type: 'file', config: { path: 'lineage.jsonl' } };
    const config = {
      ...topLevel,
      pipeline,
      lineage: lineage && {
        namespace: 'bench',
        include_schema_facet: true,
        include_column_lineage: true,
        transport,
        ...lineage,
      },
    };
    writeFileSync(join(this.folder, `${name}.json`), JSON.stringify(config));
    return [process.execPath, join(ROOT, 'dist/faucet.js'), 'run', `${name}.json`];
  }

  async close(): Promise<void> {
    await this.postgres.stop();
    await rm(this.folder, { recursive: true, force: true });
  }
}
