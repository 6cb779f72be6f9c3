// What the docs show and test/interop/docs.test.ts does not run, each with its reason. It runs everything else.

/** These are only validated. Each is the page and the heading above the block. */
export const CONFIGS_NOT_RUN = {
  'docs/bigquery.md: Reading': 'It signs in to Google.',
  'docs/http.md: HTTP APIs': 'Its API does not exist.',
  'docs/kafka.md: Kafka': 'It names a broker that is not ours.',
  'docs/kafka.md: Writing': 'It names a broker that is not ours.',
  'docs/s3.md: S3': 'Its bucket would be at Amazon.',
};

/** Of these, a `faucet` command is only parsed, and the script of an `npm run` only looked up. */
export const COMMANDS_NOT_RUN = [
  [/^docs\/install\.md: /, 'test/interop/install.test.ts runs this page, in a fresh install.'],
  [/^examples\/airflow-dbt\//, 'It needs Airflow and dbt. test/airflow runs the example with them.'],
  [/: (\w+=\S+ )*npm (run|test)\b/, 'These build faucet, or are the suites themselves. .ci/run runs most.'],
  [/: (docker|kubectl) /, 'The suites have no container engine and no cluster.'],
  [/: curl /, 'test/interop/marquez-example.test.ts makes this request without curl.'],
  [/\| gh pr comment /, 'It writes to GitHub.'],
];

export const isRun = (page, command) =>
  !COMMANDS_NOT_RUN.some(([pattern]) => pattern.test(`${page}: ${command}`));

/** The others may call only faucet and set up the shell, so that no new one can reach out of the test. */
export const RUNNABLE =
  /^(faucet |alias faucet=|node \S*dist\/faucet\.js |\.\/run\.sh$|cd |export |\w+=("[^"]*"|\S*)$)/;

/** Blocks that are neither configs nor commands. */
export const OTHER_LANGUAGES = {
  json: 'Output. It is only checked to be JSON.',
  jsonl: "Output. test/interop/install.test.ts compares the library page's.",
  js: 'A module, which the config beside it loads.',
  ts: "test/interop/install.test.ts runs the library page's, and cli/test/docs.test.ts the architecture page's.",
  text: 'Output.',
};
