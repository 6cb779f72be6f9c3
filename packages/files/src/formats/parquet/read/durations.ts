// Parquet has no type for a duration. Arrow's writers and pandas store a count, and say what it is in the metadata.

import type { SchemaTree } from 'hyparquet';

/** By Arrow's TimeUnit: the digits after the second. */
const UNIT_DIGITS = [0, 3, 6, 9];
const DURATION_TYPE = 18;
const MILLISECOND = 1;
const CONTINUATION = -1;

/** The places of the members that are read here, in Arrow's Message, Schema, Field and Duration. */
const SLOTS = {
  messageHeader: 2,
  schemaFields: 1,
  fieldKind: 2,
  fieldType: 3,
  fieldChildren: 5,
  durationUnit: 0,
};

/** For each leaf of the schema that is a duration, how many digits after the second it counts. */
export function durationsOf(
  root: SchemaTree,
  metadata: ReadonlyMap<string, string | undefined>,
): Map<SchemaTree, number> {
  const durations = new Map<SchemaTree, number>();
  const arrow = metadata.get('ARROW:schema');
  const columns = arrow === undefined ? [] : arrowColumns(Buffer.from(arrow, 'base64'));
  const inPandas = pandasDurations(metadata.get('pandas'));
  for (const [index, column] of root.children.entries()) {
    const leaves = leavesOf(column);
    const digits = columns[index]?.length === leaves.length ? columns[index] : [];
    for (const [at, leaf] of leaves.entries()) {
      // fastparquet marks a duration as a time of day.
      const isMarked = leaf.element.converted_type === 'TIME_MICROS' && inPandas.includes(leaf.element.name);
      const found = isMarked ? 6 : digits[at];
      if (found !== undefined && leaf.element.type === 'INT64') durations.set(leaf, found);
    }
  }
  return durations;
}

function leavesOf(node: SchemaTree): SchemaTree[] {
  return node.children.length === 0 ? [node] : node.children.flatMap(leavesOf);
}

function pandasDurations(json: string | undefined): string[] {
  if (!json?.includes('timedelta')) return [];
  const { columns } = JSON.parse(json) as { columns: { name: string; numpy_type?: string }[] };
  return columns.filter(({ numpy_type }) => numpy_type?.startsWith('timedelta')).map(({ name }) => name);
}

/** For each column and each of its leaves, the digits of a duration. The schema is a FlatBuffer. */
function arrowColumns(bytes: Buffer): (number | undefined)[][] {
  const follow = (at: number): number => at + bytes.readUInt32LE(at);
  function member(table: number, slot: number): number | undefined {
    const layout = table - bytes.readInt32LE(table);
    const entry = 4 + 2 * slot;
    const offset = entry < bytes.readUInt16LE(layout) ? bytes.readUInt16LE(layout + entry) : 0;
    return offset === 0 ? undefined : table + offset;
  }
  function tables(table: number, slot: number): number[] {
    const at = member(table, slot);
    if (at === undefined) return [];
    const list = follow(at);
    return Array.from({ length: bytes.readUInt32LE(list) }, (_, index) => follow(list + 4 + 4 * index));
  }
  function leaves(field: number): (number | undefined)[] {
    const children = tables(field, SLOTS.fieldChildren);
    if (children.length > 0) return children.flatMap(leaves);
    if (bytes[member(field, SLOTS.fieldKind)!] !== DURATION_TYPE) return [undefined];
    const unit = member(follow(member(field, SLOTS.fieldType)!), SLOTS.durationUnit);
    return [UNIT_DIGITS[unit === undefined ? MILLISECOND : bytes.readInt16LE(unit)]];
  }
  // Its length comes first, and in all but the oldest files a mark before that.
  const message = follow(bytes.readInt32LE(0) === CONTINUATION ? 8 : 4);
  return tables(follow(member(message, SLOTS.messageHeader)!), SLOTS.schemaFields).map(leaves);
}
