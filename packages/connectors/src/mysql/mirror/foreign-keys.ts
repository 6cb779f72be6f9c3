// InnoDB carries out ON DELETE and ON UPDATE by itself, and the binary log has none of the rows that they change.
import type { QualifiedName } from '../binlog/statements.ts';

/** A table as `SHOW CREATE TABLE` gives it. */
export interface Definition extends QualifiedName {
  readonly sql: string;
}

/** Changes to `parent` that may change the rows of a mirrored table. */
export interface Cascade {
  readonly parent: QualifiedName;
  readonly onDelete: boolean;
  /** The places of the parent's columns whose update does. */
  readonly onUpdate: readonly number[];
}

const NAME = '`(?:``|[^`])+`';
const NAMES = `\\(((?:${NAME}|, ?)+)\\)`;
const COLUMN = new RegExp(`^  (${NAME}) (.*)`, 'gm');
const FOREIGN_KEY = new RegExp(
  `^  CONSTRAINT ${NAME} FOREIGN KEY ${NAMES} REFERENCES ((?:${NAME}|\\.)+) ${NAMES}(.*)`,
  'gm',
);

const namesIn = (text: string): string[] =>
  Array.from(text.matchAll(new RegExp(NAME, 'g')), ([name]) => name.slice(1, -1).replaceAll('``', '`'));

/** What follows each column's name, in their order. */
export function columnDefinitions(sql: string): Map<string, string> {
  return new Map(Array.from(sql.matchAll(COLUMN), ([, name, rest]) => [namesIn(name!)[0]!, rest!]));
}

/**
 * Through any number of tables, whether or not they are mirrored. `definitionOf` gives undefined for a table
 * that does not exist.
 */
export async function cascadesInto(
  table: Definition,
  definitionOf: (name: QualifiedName) => Promise<Definition | undefined>,
): Promise<Cascade[]> {
  const cascades = new Map<string, Cascade>();

  /** Finds what deletes rows of `child`, if `deletes` matter, or changes its `columns`. Without those, any. */
  async function visit(child: Definition, deletes: boolean, columns?: readonly string[]): Promise<void> {
    for (const [, own, target, referred, actions = ''] of child.sql.matchAll(FOREIGN_KEY)) {
      const setsColumns = namesIn(own!).some((name) => columns?.includes(name.toLowerCase()) ?? true);
      const onDelete =
        (deletes && /DELETE CASCADE/.test(actions)) || (setsColumns && /DELETE SET/.test(actions));
      const followsUpdates = setsColumns && /UPDATE (CASCADE|SET)/.test(actions);
      if (!onDelete && !followsUpdates) continue;
      const [name, schema = child.schema] = namesIn(target!).reverse();
      const parent = await definitionOf({ schema, name: name! });
      if (parent === undefined) continue;
      const watched = followsUpdates ? namesIn(referred!.toLowerCase()) : [];
      const all = Array.from(columnDefinitions(parent.sql).keys(), (column) => column.toLowerCase());
      const cascade = {
        parent: { schema, name: name! },
        onDelete,
        onUpdate: watched.map((each) => all.indexOf(each)),
      };
      if (cascades.has(JSON.stringify(cascade))) continue;
      cascades.set(JSON.stringify(cascade), cascade);
      await visit(parent, onDelete, watched);
    }
  }

  await visit(table, true);
  return [...cascades.values()];
}
