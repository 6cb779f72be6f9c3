import { hash } from 'node:crypto';
import type { CatalogTable } from '@faucet/tables/mirror/database.ts';
import type { TableRow } from './catalog.ts';

const digest = (facts: unknown): string => hash('sha256', JSON.stringify(facts), 'base64url').slice(0, 10);

/**
 * The log says nothing of DDL, so the catalog has to. A shape is a few digests, each of a list that can grow
 * without a change to the old rows, so that an earlier shape can be checked against the start of each list.
 */
export function shapeOf(
  table: TableRow,
  isLogged: boolean,
): Pick<CatalogTable, 'shape' | 'keepsRows' | 'addsColumns'> {
  const { columns, labels, filenode } = table;
  const partitions = table.partitions ?? [];
  // Leaving a publication and joining it again leaves a gap, and gives the membership another id.
  // While a key is off, rows may repeat it, and the delete of one would take the other from the target.
  const identity = [table.oid, isLogged, table.membership, table.key_oid];
  const lists = (columnCount: number, labelCount: number, partitionCount: number): string =>
    digest([
      identity,
      columns
        .slice(0, columnCount)
        .map((each) => [each.name, each.oid, each.modifier, each.parts, each.is_generated && each.version]),
      labels.slice(0, labelCount),
      // The log has no TRUNCATE of one partition, but that gives it a new file.
      partitions.slice(0, partitionCount).map((each) => [each.oid, each.version, each.filenode]),
    ]);
  const versions = (columnCount: number): string =>
    digest(columns.slice(0, columnCount).map(({ version }) => version));
  const counts = [columns.length, labels.length, partitions.length] as const;

  return {
    shape: [...counts, filenode, lists(...counts), versions(columns.length)].join('.'),
    addsColumns: (earlier) => Number.parseInt(earlier, 10) < columns.length,
    keepsRows(earlier) {
      const parts = earlier.split('.');
      const [columnCount = 0, labelCount = 0, partitionCount = 0, earlierFile] = parts.map(Number);
      if (parts[4] !== lists(columnCount, labelCount, partitionCount)) return false;
      const added = columns.slice(columnCount);
      // TRUNCATE and VACUUM FULL make a new file too. A rewrite that changes values also touches a column.
      const isRewritten =
        earlierFile !== filenode && (added.length > 0 || parts[5] !== versions(columnCount));
      return (
        !isRewritten &&
        added.every((column) => !(column.is_dropped || column.has_missing || column.is_generated)) &&
        partitions.slice(partitionCount).every(({ is_in_log }) => is_in_log)
      );
    },
  };
}
