import { type CatalogRelation, quoted, type SqlCatalog, type SqlName } from '@faucet/core';
import type { FromClauses, Meaning, Path } from '../translation/from-clauses.ts';
import { relationsNamed } from '../translation/steps.ts';

function tableName({ parts, isCall }: Path, defaultProject: string): SqlName | undefined {
  // A domain-scoped project, such as example.com:shop, has dots of its own.
  const project = parts.slice(0, -2).join('.');
  const isMetadata = parts.some((part) => part.toLowerCase() === 'information_schema');
  if (isCall || isMetadata || parts.length < 2 || (parts.length > 3 && !project.includes(':')))
    return undefined;
  return { database: project || defaultProject, schema: parts.at(-2), name: parts.at(-1)! };
}

export async function meaningsOf(
  { paths, aliases, cteNames }: FromClauses,
  catalog: Pick<SqlCatalog, 'relations'>,
  project: string,
): Promise<Map<Path, Meaning>> {
  const names = paths.map((path) => tableName(path, project));
  const relations = await relationsNamed(names, catalog);
  const columns = new Set(
    [...new Set(relations)].flatMap((each) => each?.columns.map((column) => column.name.toLowerCase()) ?? []),
  );

  function meaningOf({ parts, isCall, tokens }: Path, relation: CatalogRelation | undefined): Meaning {
    const written = quoted(parts.join('.'));
    const [head, next] = parts.map((part) => part.toLowerCase()) as [string, string | undefined];
    if (isCall)
      return { kind: 'unknown', gap: `The function ${written} may read tables that are not listed.` };
    if (next === undefined && cteNames.has(head)) return { kind: 'cte' };
    // In `from orders o, o.items`, the second item is an array within the first.
    const mayBeArray = next !== undefined && tokens.length > 1 && aliases.has(head);
    if (relation === undefined) {
      return mayBeArray && columns.has(next)
        ? { kind: 'array' }
        : { kind: 'unknown', gap: `${written} is left out: the catalog does not describe it.` };
    }
    return mayBeArray && columns.has(next)
      ? { kind: 'unknown', gap: `${written} is left out: it could be a table or an array column.` }
      : { kind: 'relation', relation };
  }

  return new Map(paths.map((path, index) => [path, meaningOf(path, relations[index])]));
}
