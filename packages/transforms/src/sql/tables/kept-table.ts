import {
  type Batch,
  type Column,
  checkColumnCount,
  FaucetError,
  type Field,
  mergeOrigins,
  quoted,
  TEXT,
} from '@faucet/core';
import type { Connection } from '@faucet/duckdb/connection.ts';
import { type DuckType, JSON_TYPE, VARCHAR } from '@faucet/duckdb/types/type.ts';
import { Appender } from '@faucet/duckdb/write/appender.ts';
import { encodeRows, type TargetColumn } from '@faucet/duckdb/write/encode.ts';
import { commonType } from '../../columns/merge.ts';
import type { ColumnUses } from '../analysis/column-uses.ts';
import { asJsonText, type Slot } from './slots.ts';
import {
  checkDepth,
  type Reading,
  type Shape,
  shapeOfType,
  shapesOf,
  typeOfShapes,
  typingOf,
} from './value-types.ts';

type Typing = DuckType | Reading | 'carried';

/** A stored column. A field has several if its type has differed between batches. */
interface Part extends TargetColumn {
  readonly typing: Typing;
  readonly shapes: Set<Shape>;
}

interface Kept {
  field: Field;
  readonly parts: Map<string, Part>;
}

/** All the rows of a run or of a relation, in DuckDB. Values with no declared type stay text until the last has come. */
export class KeptTable {
  readonly #kept = new Map<string, Kept>();
  /** The first is always NULL, since a table must have a column. */
  readonly #columns: TargetColumn[] = [{ name: 'c0', type: VARCHAR }];
  #createdCount = 0;
  #appender: Appender | undefined;

  constructor(
    private readonly connection: Connection,
    readonly name: string,
    private readonly uses: ColumnUses,
  ) {}

  /** Keeps all of the rows or, if it throws a RowError, none. */
  async add(batch: Batch): Promise<void> {
    const columns = batch.columns.map((column) => ({ column, part: this.#partOf(column.field) }));
    if (batch.rowCount === 0) return;
    const stored = columns.flatMap(({ column, part }) => (part ? [{ column, part }] : []));
    const shapes = stored.map(({ column, part: { typing } }) => {
      if (typeof typing === 'object') checkDepth(column, typing, batch);
      return typeof typing === 'object' || typing === 'carried' ? [] : shapesOf(column, typing, batch);
    });
    const own = new Map(stored.map(({ column, part }) => [part.name, storedForm(column, part)]));
    // An error names the field, so each column is encoded under its field's name.
    const targets = this.#columns.map(({ name, type }) => ({
      name: own.get(name)?.field.name ?? '\0',
      type,
    }));
    const rows = encodeRows({ ...batch, columns: [...own.values()] }, targets);
    for (const [index, { part }] of stored.entries()) addDistinct(part.shapes, shapes[index]!);
    if (this.#createdCount < this.#columns.length) await this.flush();
    this.#appender ??= await Appender.open(this.connection, { name: this.name });
    await this.#appender.append(rows);
  }

  /** Gives the stored table every column and row so far. */
  async flush(): Promise<void> {
    await this.#appender?.close();
    this.#appender = undefined;
    const added = this.#columns.slice(this.#createdCount).map(({ name, type }) => `${name} ${type.sql}`);
    if (this.#createdCount === 0)
      await this.connection.run(`create or replace table ${this.name} (${added})`);
    else for (const column of added) await this.connection.run(`alter table ${this.name} add ${column}`);
    this.#createdCount = this.#columns.length;
  }

  /** Throws for a column whose values have no one type. */
  get slots(): Slot[] {
    return Array.from(this.#kept.values(), ({ field, parts }) => slotOf(field, [...parts.values()]));
  }

  /** Undefined for a field that the query does not read. */
  #partOf(field: Field): Part | undefined {
    const kept = this.#kept.get(field.name) ?? { field, parts: new Map<string, Part>() };
    checkColumnCount(this.#kept.set(field.name, kept).size);
    if (kept.field !== field) {
      const origins = mergeOrigins(kept.field.origins, field.origins);
      kept.field = { name: field.name, type: commonType(kept.field.type, field.type), origins };
    }
    if (!this.uses.reads(field.name)) return undefined;
    const typing: Typing = this.uses.computes(field.name) ? typingOf(field, this.uses) : 'carried';
    const key = typeof typing === 'string' ? typing : typing.sql;
    if (!kept.parts.has(key)) {
      const type = typeof typing === 'string' ? VARCHAR : typing;
      const part: Part = { name: `c${this.#columns.length}`, type, typing, shapes: new Set<Shape>() };
      kept.parts.set(key, part);
      this.#columns.push(part);
    }
    return kept.parts.get(key);
  }
}

function addDistinct(set: Set<Shape>, shapes: ArrayLike<Shape>): void {
  for (let row = 0; row < shapes.length; row++) if (shapes[row] !== shapes[row - 1]) set.add(shapes[row]!);
}

function storedForm(column: Column, { typing }: Part): Column {
  if (typing !== 'carried' && typing !== 'json') return column;
  return { field: { ...column.field, type: TEXT }, cells: asJsonText(column.cells) };
}

function slotOf(field: Field, parts: readonly Part[]): Slot {
  if (parts.length === 0) return { field };
  if (parts[0]!.typing === 'carried') return { field, sql: parts[0]!.name, isCarried: true };
  const reading = parts.map(({ typing }) => typing).find((typing) => typeof typing === 'string') as
    | Reading
    | undefined;
  const typed = parts.flatMap((part) => {
    const type = typeOfPart(part, field);
    return type === undefined ? [] : [{ part, type }];
  });
  if (typed.length === 0) return { field, reading };
  let { type } = typed[0]!;
  if (typed.some((each) => each.type.sql !== type.sql)) {
    const areExact = typed.every((each) => each.type.precision !== undefined);
    const common = areExact ? typeOfShapes(typed.map((each) => shapeOfType(each.type))) : undefined;
    type = typeof common === 'object' ? common : noOneType(field, common ?? 'values of several types');
  }
  return { field, reading, sql: `coalesce(${typed.map(({ part }) => expressionOf(part, type))})` };
}

function typeOfPart({ typing, shapes }: Part, field: Field): DuckType | undefined {
  if (typeof typing === 'object') return typing;
  const type = typeOfShapes(shapes);
  if (typing === 'ordered')
    return typeof type === 'object' || shapes.size === 0 ? (type as DuckType | undefined) : VARCHAR;
  if (typeof type !== 'string') return type;
  return typing === 'json' && type === 'values of several types' ? JSON_TYPE : noOneType(field, type);
}

function expressionOf({ name, typing }: Part, type: DuckType): string {
  if (typing === 'json')
    return type.name === 'VARCHAR' ? `${name} ->> '$'` : `nullif(${name}, 'null')::${type.sql}`;
  const isAsStored = typeof typing === 'object' || type.name === 'VARCHAR';
  return `${isAsStored ? name : `nullif(trim(${name}), '')`}::${type.sql}`;
}

function noOneType({ name }: Field, what: string): never {
  throw new FaucetError('TRANSFORM_FAILED', `sql cannot compute with ${quoted(name)}, which has ${what}`, {
    hint: 'Give it one type with a cast step before the query.',
  });
}
