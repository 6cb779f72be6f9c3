// Hive's names for the folders of partitions: `column=value`.

const NULL = '__HIVE_DEFAULT_PARTITION__';
/** What Hive escapes, and what Windows refuses in a name. */
const SPECIAL = /[\p{Cc}"#%'*/:=?\\{}[\]^<>|]|[ .]$/gu;

export function isPartition(name: string): boolean {
  return name.indexOf('=') > 0;
}

function percentEncoded(text: string): string {
  return Buffer.from(text).toString('hex').toUpperCase().replace(/../g, '%$&');
}

/** A value stays text: it cannot name another folder, and cannot be taken for null, which DuckDB also spells NULL. */
export function partitionName(column: string, value: string | null): string {
  const escaped = (text: string): string => text.replace(SPECIAL, percentEncoded);
  const spelt =
    value === null
      ? NULL
      : escaped(value).replace(/^(_(?=_HIVE_DEFAULT_PARTITION__$)|n(?=ull$))/i, percentEncoded);
  return `${escaped(column).replace(/^\./, percentEncoded)}=${spelt}`;
}

/** A percent sign that starts no escape stands for itself. */
function unescaped(text: string): string {
  return text.replace(/(%[\da-f]{2})+/gi, (run) => {
    try {
      return decodeURIComponent(run);
    } catch {
      return run;
    }
  });
}

/** The columns and values that the folders of a file's path name, outermost first. */
export function partitionsOf(path: string): [column: string, value: string | null][] {
  return path
    .split('/')
    .slice(0, -1)
    .filter(isPartition)
    .map((name) => {
      const value = name.slice(name.indexOf('=') + 1);
      return [unescaped(name.slice(0, name.indexOf('='))), value === NULL ? null : unescaped(value)];
    });
}
