import { fileURLToPath } from 'node:url';
import { defineConfig } from 'vitest/config';
import { BaseSequencer, type TestSpecification } from 'vitest/node';

const LONGEST = /\/(connectors|bookmarks|mirror-crash|mysql-histories)\.test\.ts$/;

/** With no times from an earlier run, vitest starts the largest files first. These are small, and would end long after the rest. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number => (LONGEST.test(moduleId) ? 0 : 1);
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}

/** Each runs the CLI many times. With them, `npm test` would pass its four minutes. */
const LONG_TESTS = [
  'alerts',
  'bookmarks',
  'canaries',
  'dlq-privacy',
  'dlq-replay',
  'duckdb',
  'file-type',
  'late-commits',
  'lineage-server-answers',
  'mirror-runs',
  'partition-nulls',
  'pending-children',
  'proxy',
  'repeated-runs',
  'rest-end',
  'side-channels',
  'singer',
  'sql',
  'write-modes',
].map((name) => `cli/test/${name}.test.ts`);

/** These run only in `test:crash`. The other crash tests run in `npm test` too, with a few kills. */
const SLOW_CRASH_TESTS = ['children', 'duckdb', 'file', 'lineage-server', 'threads'].map(
  (name) => `cli/test/${name}-crash.test.ts`,
);

const shared = {
  setupFiles: ['test/support/seed.ts'],
  // Cloud clients would otherwise probe a metadata address for credentials.
  env: {
    METADATA_SERVER_DETECTION: 'none',
    AWS_EC2_METADATA_DISABLED: 'true',
    // DuckDB would otherwise fetch a missing extension from its own repository.
    FAUCET_DUCKDB_EXTENSION_REPOSITORY: '/nonexistent',
    // A developer's proxy would catch the requests to loopback.
    ...Object.fromEntries(
      ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'].map((name) => [name, '']),
    ),
  },
  // Loading the source once for each worker, and not for each file, saves a fifth of the time.
  isolate: false,
  testTimeout: 60_000,
  hookTimeout: 60_000,
};

// The root package.json cannot depend on workspace packages, and test/support needs this one.
const resolve = {
  alias: [
    {
      find: /^@faucet\/core$/,
      replacement: fileURLToPath(new URL('packages/core/src/index.ts', import.meta.url)),
    },
  ],
};

export default defineConfig({
  test: {
    maxWorkers: 3,
    sequence: { sequencer: LongestFirst },
    projects: [
      {
        resolve,
        test: { ...shared, name: 'unit', include: ['packages/*/test/**/*.test.ts'] },
      },
      {
        resolve,
        test: {
          ...shared,
          name: 'system',
          include: ['cli/test/**/*.test.ts'],
          exclude: [...LONG_TESTS, ...SLOW_CRASH_TESTS],
          globalSetup: ['test/support/system-setup.ts'],
        },
      },
      {
        resolve,
        test: { ...shared, name: 'long', include: LONG_TESTS, globalSetup: ['test/support/system-setup.ts'] },
      },
      {
        resolve,
        test: {
          ...shared,
          name: 'crash',
          include: ['cli/test/*crash*.test.ts'],
          globalSetup: ['test/support/system-setup.ts'],
        },
      },
      {
        resolve,
        test: {
          ...shared,
          name: 'interop',
          include: ['test/interop/**/*.test.ts'],
          globalSetup: ['test/support/interop-setup.ts'],
          testTimeout: 300_000,
        },
      },
      {
        resolve,
        test: {
          ...shared,
          name: 'airflow',
          include: ['test/airflow/**/*.test.ts'],
          globalSetup: ['test/support/system-setup.ts'],
          testTimeout: 1_200_000,
        },
      },
    ],
  },
});
