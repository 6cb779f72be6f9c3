import {
  checkDatasetNotes,
  counted,
  type OptionFault,
  type OptionType,
  option,
  quoted,
  type RelationSource,
  relationSourceOption,
} from '@faucet/core';

export const relationsOption = option
  .list(
    'Other tables for the query. Each is read whole, once for each run.',
    option.object('', {
      name: option.string('What the query calls it.').example('countries'),
      source: relationSourceOption(
        'Any source that is not incremental, or `values` with `columns` and `rows`. It may have a `dataset` block.',
      ).example({ type: 'csv', config: { path: './countries.csv' } }),
    }),
  )
  .optional();

/** `reserved` has the names of the query's own tables. SQL takes names that differ in case for one. */
export function relationFaults(
  relations: OptionType<typeof relationsOption>,
  reserved: readonly string[],
): OptionFault[] {
  const taken = new Set(reserved.map((name) => name.toLowerCase()));
  return (relations ?? []).flatMap(({ name, source }, index) => {
    const faults = sourceFaults(source, ['relations', index, 'source']);
    if (taken.has(name.toLowerCase()))
      faults.push({
        path: ['relations', index, 'name'],
        message: `the query already has a table named ${quoted(name)}`,
        hint: 'Give the relation another name.',
      });
    taken.add(name.toLowerCase());
    return faults;
  });
}

/** What the config loader leaves unchecked of the source at this path. */
export function sourceFaults(source: RelationSource, path: OptionFault['path']): OptionFault[] {
  if (!('type' in source))
    return (source.dataset ? checkDatasetNotes(source.dataset) : []).map((fault) => ({
      ...fault,
      path: [...path, 'dataset', ...fault.path],
    }));
  const { columns, rows } = source.config;
  const faults: OptionFault[] = [];
  if ((source as { dataset?: unknown }).dataset !== undefined)
    faults.push({ path: [...path, 'dataset'], message: 'rows in the config are no dataset in lineage' });
  for (const [index, name] of columns.entries())
    if (columns.indexOf(name) < index)
      faults.push({ path: [...path, 'config', 'columns', index], message: `${quoted(name)} is repeated` });
  for (const [index, { length }] of rows.entries())
    if (length !== columns.length)
      faults.push({
        path: [...path, 'config', 'rows', index],
        message: `has ${counted(length, 'value')} for ${counted(columns.length, 'column')}`,
      });
  return faults;
}
