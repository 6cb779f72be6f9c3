import { ANY, FaucetError, type FieldType, isDated, type QueryLineage, quoted } from '@faucet/core';
import { quoteText } from '@faucet/duckdb/quoting.ts';
import { Query, type ResultColumn } from '@faucet/duckdb/read/query.ts';
import { type DuckType, fieldTypeOf, MOST_DECIMAL_DIGITS } from '@faucet/duckdb/types/type.ts';
import { fold } from '../analysis/names.ts';
import { copiedColumns, type Route, rowColumn } from '../analysis/route.ts';
import type { Session } from '../tables/session.ts';
import { carriedBy, carrierOf, columnNames, type Slot, type Table } from '../tables/slots.ts';
import { checkRounding } from './exactness.ts';
import { fit } from './fit.ts';
import { checkOrders } from './mixed-order.ts';
import { type SlotEdge, trace, withSlots } from './origins.ts';
import { type Padded, placesSql } from './places.ts';
import { QUOTIENT_PLACES } from './quotients.ts';
import { rewrite } from './rewrite.ts';

/** A column of the result. */
export interface Output {
  readonly name: string;
  /** Set if it is that column as it came. */
  readonly copyOf?: Slot;
  /** Its place among the columns that DuckDB gives. Unset for a copy that stays in the batch. */
  readonly index?: number;
  /** Of a column that is no copy. */
  readonly type: FieldType;
  readonly edges: readonly SlotEdge[];
}

/** A query that is ready to run on tables with these columns and types. */
export interface Binding {
  readonly records: Table;
  /** Must be run first if other views have been defined since. */
  readonly views: string;
  /** For a query that works row by row and may drop, repeat or move rows, the last column has each row's record. */
  readonly query: Query;
  readonly outputs: readonly Output[];
  /** The query's columns whose places come from a division. */
  readonly quotients: readonly number[];
  /** Only in a whole run. */
  readonly padded: readonly Padded[];
  /** Undefined if the query could not be traced. */
  readonly influences: readonly SlotEdge[] | undefined;
}

const MOST_TRACES = 1000;

export class Binder {
  readonly #traces = new Map<string, QueryLineage | undefined>();
  readonly #missing = new Map<string, string>();
  readonly #present = new Map<string, string>();
  /** The aliases that have been taken for one, as no field had their name. */
  readonly #aliases = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly route?: Route,
  ) {}

  /** The fields that the query names, as far as the records so far have shown. */
  get expectedFields(): string[] {
    return [...new Map([...this.#missing, ...this.#present]).values()];
  }

  noteFields(names: readonly string[]): void {
    const { mentioned } = this.session.analysis.uses;
    for (const name of names) if (mentioned.has(fold(name))) this.#present.set(fold(name), name);
  }

  /** Throws Misfit, or another FaucetError for a query whose result would be wrong. */
  async bind(records: Table, hasRows: boolean): Promise<Binding> {
    const { session, route } = this;
    const { connection, analysis } = session;
    // In a whole run, a record takes along the values whose types could change their spelling.
    const originals = records.slots.flatMap(({ original }) => (original ? `${original} := ${original}` : []));
    const followed = route ?? (originals.length > 0 ? analysis.wholeRoute : undefined);
    const passed = route ? 'rowid' : `struct_pack(${originals})`;
    const fitted = await fit(session, records, followed ? [`${passed} as "${rowColumn(0)}"`] : []);
    const { tables, plan, views } = fitted;
    this.#checkNames(tables, hasRows);
    if (plan !== undefined) checkRounding(plan, analysis);
    const written = await Query.prepare(connection, analysis.text).catch(explainNamesakes);
    const isOwn = ({ name }: ResultColumn): boolean => !name.startsWith('faucet row ');
    const columns = written.columns.filter(isOwn);
    const resultNames = columns.map(({ name }) => name);
    checkOrders(analysis.root, tables, analysis.uses, resultNames);
    const text = await rewrite(session, fitted, followed, resultNames);
    const given =
      text === analysis.text ? written.columns : (await Query.prepare(connection, `from (${text})`)).columns;
    const positions = given.flatMap((column, position) => (isOwn(column) ? position : []));
    const lineage = await this.#trace(tables, columns.length);

    const names = tables.map(({ slots }) => columnNames(slots));
    const copied = followed && copiedColumns(followed, names[0]!.map(fold));
    const selected: string[] = [];
    const quotients: number[] = [];
    const padded: Padded[] = [];
    const outputs = columns.flatMap(({ name: resultName, type: writtenType }, at): Output[] => {
      const { type } = given[positions[at]!]!;
      const carried = carriedBy(type);
      const copiedAt = names[0]!.findIndex((each) => fold(each) === copied?.get(fold(resultName)));
      const [table, slot] = carried ?? [0, copiedAt];
      const source = tables[table]!.slots[slot];
      const copyOf = route || carried || source?.original ? source : undefined;
      if (copyOf?.isMissing) return [];
      const name = /^faucet column \d+$/.test(resultName)
        ? fieldName(resultName, tables[table]!)
        : resultName;
      const edges = withSlots(lineage?.columns?.[at] ?? [], tables);
      if (copyOf !== undefined && route && table === 0) return [{ name, copyOf, type: ANY, edges }];
      const column = `c${carried || !copyOf ? positions[at] : given.length - 1}`;
      const member = carried ? carrierOf(...carried) : copyOf?.original;
      // An outer join makes the whole struct null.
      const index = selected.push(member ? `if(${column} is null, 'null', ${column}.${member})` : column) - 1;
      if (!member && writtenType.kind === 'float' && (type.scale ?? 0) >= QUOTIENT_PLACES)
        quotients.push(index);
      const places =
        !route && !member && type.name === 'DECIMAL' && placesSql(column, type.scale!, edges, tables);
      if (places) padded.push({ index, placesIndex: selected.push(places) - 1 });
      const inputs = lineage
        ? edges.filter((edge) => edge.type === 'DIRECT').map(({ slot }) => slot)
        : tables.flatMap(({ slots }) => slots);
      return [
        {
          name,
          copyOf,
          index,
          edges,
          type: steadyType(type, analysis.uses.settled.has(fold(name)) ? [] : inputs),
        },
      ];
    });
    if (route?.keepsRows === false) selected.push(`c${given.length - 1}`);
    const list = selected.map((sql, index) => `${sql} as r${index}`).join() || 'true';
    const from = `query(${quoteText(text)}) as result(${given.map((_, position) => `c${position}`)})`;
    // DuckDB looks the places up by a join, which keeps no order.
    const rows =
      padded.length > 0 ? `(select *, row_number() over () as n from ${from}) as result order by n` : from;
    const query = await Query.prepare(connection, `select ${list} from ${rows}`);
    return {
      records: tables[0]!,
      views,
      query,
      outputs,
      quotients,
      padded,
      influences: lineage && withSlots(lineage.dataset, tables),
    };
  }

  async #trace(tables: readonly Table[], columnCount: number): Promise<QueryLineage | undefined> {
    const key = JSON.stringify(tables.map(({ slots }) => columnNames(slots)));
    if (this.#traces.size > MOST_TRACES) this.#traces.clear();
    if (!this.#traces.has(key)) this.#traces.set(key, await trace(this.session, tables));
    const lineage = this.#traces.get(key);
    return lineage?.columns?.length === columnCount ? lineage : undefined;
  }

  /** Throws for a name that could mean two things. */
  #checkNames(tables: readonly Table[], hasRows: boolean): void {
    const { mentioned, aliases } = this.session.analysis.uses;
    const refuse = (name: string, problem: string, hint: string): never => {
      throw new FaucetError('TRANSFORM_FAILED', `sql names ${quoted(name)}, which ${problem}`, { hint });
    };
    for (const { slots } of tables)
      for (const [name, spelt] of mentioned)
        if (slots.filter(({ field }) => fold(field.name) === name).length > 1)
          refuse(spelt, 'two fields have but for case', 'Rename one in a step before the query.');
    if (!hasRows) return;
    const { slots } = tables[0]!;
    for (const { field, isMissing } of slots)
      if (isMissing && field.name) this.#missing.set(fold(field.name), field.name);
    for (const name of aliases) {
      if (!mentioned.has(name)) continue;
      if (!slots.some(({ field }) => fold(field.name) === name)) this.#aliases.add(name);
      if (this.#aliases.has(name) && this.#present.has(name))
        refuse(mentioned.get(name)!, 'is both an alias and a field of some records', 'Choose another alias.');
    }
  }
}

function fieldName(columnName: string, { slots }: Table): string {
  return slots[Number(/\d+/.exec(columnName))]?.field.name ?? columnName;
}

function explainNamesakes(thrown: unknown): never {
  if (!(thrown instanceof FaucetError) || !thrown.message.includes('two columns named')) throw thrown;
  throw new FaucetError('TRANSFORM_FAILED', thrown.message, {
    hint: 'Rename one with AS. To change a column, write select * replace (price * 2 as price).',
  });
}

/** A sink makes its columns for good, so a type does not say more than other values of these inputs would bear out. */
function steadyType(type: DuckType, inputs: readonly Slot[]): FieldType {
  const own = fieldTypeOf(type);
  const readings = inputs.flatMap(({ reading, isCarried }) => (isCarried ? [] : (reading ?? [])));
  if (readings.length === 0)
    return type.name === 'HUGEINT' ? { kind: 'decimal', precision: MOST_DECIMAL_DIGITS, scale: 0 } : own;
  const { kind } = own;
  if (isDated(kind) || kind === 'time' || kind === 'bytes') return { kind };
  if (kind === 'array' || inputs.some(({ field }) => field.type.kind === 'any')) return ANY;
  return { kind: kind === 'integer' ? 'decimal' : kind };
}
