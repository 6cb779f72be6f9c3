import { nameList, quoteName, type Session } from './session.ts';
import { DELETION, STAGE, type StagedRows, sameKey } from './staged-rows.ts';

/**
 * Leaves one staged row for each key, and gives how many others there were. With `folds`, that row has
 * the effect of all of them in order; without, it is simply the last.
 */
export async function collapseRepeatedKeys(
  session: Session,
  rows: StagedRows,
  keyNames: readonly string[],
  folds: boolean,
): Promise<number> {
  const isMixed = folds && rows.shapes.length + Number(rows.hasDeletions) > 1;
  const dropped = isMixed && rows.hasDeletions ? await dropRowsBeforeDeletions(session, keyNames) : 0;
  if (isMixed) await foldIntoLast(session, rows, keyNames);
  return dropped + (await dropAllButLast(session, keyNames));
}

/** Gives the last row of a key the fields that only its earlier rows have. */
async function foldIntoLast(session: Session, rows: StagedRows, keyNames: readonly string[]): Promise<void> {
  const key = nameList(keyNames);
  const mixed = `select max(faucet_order) as faucet_last, array_agg(distinct faucet_shape order by faucet_shape) as faucet_shapes, ${key}
      from ${STAGE} group by ${key} having min(faucet_shape) < max(faucet_shape)`;
  const mixes = await session.query<{ ids: number[] }>(
    `select distinct faucet_shapes as ids from (${mixed}) m`,
  );
  if (mixes.length === 0) return;
  const { shapes } = rows;
  const unions = mixes.map(({ ids }) => {
    const names = new Set(ids.flatMap((id) => (id === DELETION ? [] : shapes[id - 1]!.names)));
    return `(array[${ids}], ${rows.idOf([...names], ids.includes(DELETION))})`;
  });
  const names = [...new Set(shapes.flatMap((shape) => shape.names))].filter((name) =>
    shapes.some((shape) => !shape.names.includes(name)),
  );
  const latest = names.map((name) => {
    const having = shapes.flatMap((shape, index) => (shape.names.includes(name) ? [index + 1] : []));
    return `first_value(t.${quoteName(name)}) over (partition by faucet_last order by faucet_shape in (${having}) desc, faucet_order desc) as ${quoteName(name)}`;
  });
  const assignments = [...names, 'faucet_shape'].map((name) => `${quoteName(name)} = f.${quoteName(name)}`);
  await session.query(`
      update ${STAGE} w set ${assignments.join(', ')}
      from (select ${[...latest, 'faucet_order', 'faucet_last', 'faucet_union as faucet_shape'].join(', ')}
            from ${STAGE} t join (${mixed}) s on ${sameKey(keyNames)}
            join (values ${unions.join(', ')}) u (faucet_shapes, faucet_union) using (faucet_shapes)) f
      where f.faucet_order = f.faucet_last and w.faucet_order = f.faucet_last`);
}

async function dropRowsBeforeDeletions(session: Session, keyNames: readonly string[]): Promise<number> {
  const key = nameList(keyNames);
  const [gone] = await session.query<{ count: number }>(`
      with s as (select max(faucet_order) as faucet_last, ${key} from ${STAGE} where faucet_shape = ${DELETION} group by ${key}),
           gone as (delete from ${STAGE} t using s where ${sameKey(keyNames)} and t.faucet_order < s.faucet_last returning 1)
      select count(*)::int from gone`);
  return gone!.count;
}

async function dropAllButLast(session: Session, keyNames: readonly string[]): Promise<number> {
  const [gone] = await session.query<{ count: number }>(`
      with ranked as (select ctid as place, row_number() over (partition by ${nameList(keyNames)} order by faucet_order desc) as rank from ${STAGE}),
           gone as (delete from ${STAGE} where ctid = any(array(select place from ranked where rank > 1)) returning 1)
      select count(*)::int from gone`);
  return gone!.count;
}
