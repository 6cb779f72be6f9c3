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
import { checkJsonNumbers } from './json-numbers.ts';
import { asJsonText, type Slot } from './slots.ts';
import {
  checkDepth,
  leastPlaces,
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
  /** A second column for the field, with its values as they came. */
  readonly isOriginal: boolean;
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
    /** Whether the query may give this column as it came, though it computes with it. */
    private readonly isCopied: (name: string) => boolean = () => false,
  ) {}

  /** Keeps all of the rows or, if it throws a RowError, none. */
  async add(batch: Batch): Promise<void> {
    const stored = batch.columns.flatMap((column) =>
      this.#partsOf(column.field).map((part) => ({ column, part })),
    );
    if (batch.rowCount === 0) return;
    const shapes = stored.map(({ column, part: { typing } }) => {
      if (typing !== 'carried') checkJsonNumbers(column, this.uses, batch);
      if (typeof typing === 'object') checkDepth(column, typing, batch);
      return typeof typing === 'object' || typing === 'carried' ? [] : shapesOf(column, typing, batch);
    });
    const own = new Map(stored.map(({ column, part }) => [part.name, storedForm(column, part)]));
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
    return Array.from(this.#kept.values(), ({ field, parts }) => {
      const all = [...parts.values()];
      const slot = slotOf(
        field,
        all.filter(({ isOriginal }) => !isOriginal),
        this.uses,
      );
      return { ...slot, original: all.find(({ isOriginal }) => isOriginal)?.name };
    });
  }

  /** None for a field that the query does not read. */
  #partsOf(field: Field): Part[] {
    const kept = this.#kept.get(field.name) ?? { field, parts: new Map<string, Part>() };
    checkColumnCount(this.#kept.set(field.name, kept).size);
    if (kept.field !== field) {
      const origins = mergeOrigins(kept.field.origins, field.origins);
      kept.field = { name: field.name, type: commonType(kept.field.type, field.type), origins };
    }
    if (!this.uses.reads(field.name)) return [];
    const typing: Typing = this.uses.computes(field.name) ? typingOf(field, this.uses) : 'carried';
    const part = this.#partOf(kept, typing, false);
    return typing !== 'carried' && this.isCopied(field.name)
      ? [part, this.#partOf(kept, 'carried', true)]
      : [part];
  }

  #partOf(kept: Kept, typing: Typing, isOriginal: boolean): Part {
    const key = typeof typing === 'string' ? typing : typing.sql;
    if (!kept.parts.has(key)) {
      const type = typeof typing === 'string' ? VARCHAR : typing;
      const part: Part = {
        name: `c${this.#columns.length}`,
        type,
        typing,
        isOriginal,
        shapes: new Set<Shape>(),
      };
      kept.parts.set(key, part);
      this.#columns.push(part);
    }
    return kept.parts.get(key)!;
  }
}

function addDistinct(set: Set<Shape>, shapes: ArrayLike<Shape>): void {
  for (let row = 0; row < shapes.length; row++) if (shapes[row] !== shapes[row - 1]) set.add(shapes[row]!);
}

function storedForm(column: Column, { typing, isOriginal }: Part): Column {
  if (typing !== 'carried' && typing !== 'json') return column;
  // An error names the field, so each column is encoded under its field's name. No original can fail.
  const name = isOriginal ? `\0${column.field.name}` : column.field.name;
  return { field: { ...column.field, name, type: TEXT }, cells: asJsonText(column.cells) };
}

function slotOf(field: Field, parts: readonly Part[], uses: ColumnUses): Slot {
  if (parts.length === 0) return { field };
  if (parts[0]!.typing === 'carried') return { field, sql: parts[0]!.name, isCarried: true };
  if (parts.length === 1 && parts[0]!.typing === 'ordered' && uses.staysText(field.name)) {
    const type = typeOfPart(parts[0]!, field);
    return { field, sql: parts[0]!.name, orderedAs: type?.name === 'VARCHAR' ? undefined : type };
  }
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
  // DuckDB orders JSON by its text, so 10 would come before 9.
  const isMixed = typed.some(
    ({ part }) => part.typing === 'json' && typeof typeOfShapes(part.shapes) === 'string',
  );
  if (isMixed && uses.ordersByValue(field.name)) noOneType(field, 'values of several types');
  const isSpelt = type.precision !== undefined && typed.every(({ part }) => typeof part.typing === 'string');
  const spelling = isSpelt
    ? {
        sql: `coalesce(${typed.map(({ part }) => part.name)})`,
        leastPlaces: leastPlaces(typed.flatMap(({ part }) => [...part.shapes])),
      }
    : undefined;
  const sql = `coalesce(${typed.map(({ part }) => expressionOf(part, type))})`;
  return { field, reading, sql, spelling, isMixed };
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

export function noOneType({ name }: Field, what: string): never {
  throw new FaucetError('TRANSFORM_FAILED', `sql cannot compute with ${quoted(name)}, which has ${what}`, {
    hint: 'Give it one type with a cast step before the query.',
  });
}
