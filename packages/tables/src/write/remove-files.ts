import { FaucetError, type ReloadedFiles } from '@faucet/core';
import type { Table } from './dialect.ts';

/** One table, in the load's transaction. */
export interface TableStatements {
  /** Quoted. */
  readonly table: string;
  quoteName(name: string): string;
  /** The SQL that stands for a text. It may add the text to those that are bound. */
  placeholder(text: string, bound: string[]): string;
  hasRow(select: string, values: readonly string[]): Promise<boolean>;
  run(statement: string, values: readonly string[]): Promise<unknown>;
}

/** Deletes the rows that carry the name of a file that is being loaded again. Throws if it cannot tell which they are. */
export async function removeRowsOfFiles(
  { names, fileColumn, runColumn }: ReloadedFiles,
  { columns }: Table<unknown>,
  { table, quoteName, placeholder, hasRow, run }: TableStatements,
): Promise<void> {
  const columnLike = (wanted: string): string | undefined => {
    const found = [...columns.keys()].find((name) => name.toLowerCase() === wanted.toLowerCase());
    return found && quoteName(found);
  };
  const [file, runId] = [columnLike(fileColumn), columnLike(runColumn)];
  for (const name of names) {
    if (file === undefined || runId === undefined)
      throw cannotReplace(name, `the table has no column ${file ? runColumn : fileColumn}`);
    // The rows of a zip carry the names of the files in it.
    const [subject, value] = /\.zip$/i.test(name)
      ? [`substr(${file}, 1, ${[...name].length + 1})`, `${name}/`]
      : [file, name];
    const values: string[] = [];
    const text = (): string => placeholder(value, values);
    // In MySQL, = ignores case and replace does not.
    const ofFile = `from ${table} where ${subject} = ${text()} and replace(${subject}, ${text()}, '') = ''`;
    if (!(await hasRow(`select 1 ${ofFile} limit 1`, values))) {
      if (await hasRow(`select 1 from ${table} where ${file} is null limit 1`, []))
        throw cannotReplace(name, `its rows may be among those with no ${fileColumn}`);
      continue;
    }
    const ofManyRuns = `select 1 from (select count(distinct ${runId}) as n ${ofFile}) runs where n > 1`;
    if (await hasRow(`select 1 ${ofFile} and ${runId} is null limit 1`, values))
      throw cannotReplace(name, `rows with no ${runColumn} carry its name, and may be another pipeline's`);
    if (await hasRow(ofManyRuns, values))
      throw cannotReplace(name, "rows of several runs carry its name, and some may be another pipeline's");
    await run(`delete ${ofFile}`, values);
  }
}

function cannotReplace(name: string, reason: string): FaucetError {
  return new FaucetError('STATE_INVALID', `${name} has changed since it was loaded, and ${reason}`, {
    hint: 'Nothing was changed. Load by key with write_mode: upsert, or run with --full-refresh to load every file afresh.',
  });
}
