/** What a query calls its input. The second is faucet-stream's name. */
export const RECORDS = ['records', 'batch'];

/** DuckDB takes names that differ in the case of ASCII letters for one. */
export function fold(name: string): string {
  return name.replace(/[A-Z]+/g, (letters) => letters.toLowerCase());
}
