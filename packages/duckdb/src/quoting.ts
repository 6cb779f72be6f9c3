export function quoteName(name: string): string {
  return `"${name.replaceAll('"', '""')}"`;
}

/** A NUL would end the statement on its way to DuckDB, so it is spelt as a call. */
export function quoteText(text: string): string {
  const literal = `'${text.replaceAll("'", "''")}'`;
  return text.includes('\0') ? `(${literal.replaceAll('\0', "' || chr(0) || '")})` : literal;
}
