// The commands of the docs that test/interop/docs.test.ts does not run, each with its reason. It runs the rest, and every config.

/** Of these, it only parses a `faucet` command. */
export const COMMANDS_NOT_RUN = [
  [/^docs\/reference\/install\.md: /, 'test/interop/install.test.ts runs this page, in a fresh install.'],
  [/^docs\/guide\//, 'test/interop/guide.test.ts follows each page, and compares what it prints.'],
  [/^examples\/airflow-dbt\//, 'It needs Airflow and dbt. test/airflow runs the example with them.'],
  [/: npm (run|test)\b/, '.ci/run or test/interop/npm-scripts.test.ts runs each, which the latter checks.'],
  [/: FAUCET_TEST_MARQUEZ_URL=\S+ npm /, 'It needs the Marquez that docker starts.'],
  [/: faucet lineage serve /, 'It does not end. cli/test/lineage-serve.test.ts runs it.'],
  [/: (docker|kubectl) /, 'The suites have no container engine and no cluster.'],
];

export const isRun = (page, command) =>
  !COMMANDS_NOT_RUN.some(([pattern]) => pattern.test(`${page}: ${command}`));

/** The others may only call faucet, ask Marquez, call the fake gh and set up the shell, so that no new one can reach out of the test. */
export const RUNNABLE =
  /^(faucet |alias faucet=|node \S*dist\/faucet\.js |\.\/run\.sh$|curl "\$MARQUEZ_URL\/[^"]*"$|test [^|]*\|\| gh |cd |export |\w+=("[^"]*"|\S*)$)/;

/** Blocks that are neither configs nor commands. */
export const OTHER_LANGUAGES = {
  csv: 'A file that the guide has its reader save.',
  sql: 'The same.',
  json: 'Output. It is only checked to be JSON.',
  jsonl: "Output. test/interop/install.test.ts compares the library page's.",
  js: 'A module, which the config beside it loads.',
  ts: "test/interop/install.test.ts runs the library page's, and tests in cli/test those of docs/contributing.",
  text: 'Output.',
};
