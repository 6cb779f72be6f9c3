/** The statements that add a table of the connector suite to `t`. `textOf` makes text of a hex literal. */
export function seedSql({ kinds, rows }, types, textOf) {
  const columns = Object.entries(kinds);
  const hex = (text, encoding) => `x'${Buffer.from(text, encoding).toString('hex')}'`;
  function literal(text, kind) {
    if (text === null || text === undefined) return 'null';
    if (kind === 'bytes') return hex(text, 'base64');
    return ['integer', 'float', 'boolean'].includes(kind) ? text : textOf(hex(text), kind);
  }
  const inserts = rows.map(
    (row) => `insert into t values (${columns.map(([name, kind]) => literal(row[name], kind))});`,
  );
  const definitions = columns.map(([name, kind]) => `\`${name}\` ${types[kind] ?? kind}`);
  return `create table if not exists t (${definitions}); begin; ${inserts.join('\n')} commit;`;
}

/** Rows from lines of cells, each the hex of its value or a dash for null. */
export function rowsFromHex(lines, names, isBytes) {
  const cell = (hex, name) =>
    hex === '-' ? null : Buffer.from(hex, 'hex').toString(isBytes(name) ? 'base64' : 'utf8');
  return lines.map((line) =>
    Object.fromEntries(line.split(/[|\t]/).map((hex, index) => [names[index], cell(hex, names[index])])),
  );
}
