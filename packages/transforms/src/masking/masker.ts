import {
  type Batch,
  type Cell,
  type Cells,
  type Column,
  computedFrom,
  DecodedCells,
  extractedFrom,
  FaucetError,
  type FieldType,
  firstPresentRow,
  foldedName,
  type Logger,
  maskedFrom,
  mayBeNested,
  mergeOrigins,
  partlyMaskedFrom,
  quoted,
  rowError,
  type Transform,
  type UnmatchedField,
  type Value,
} from '@faucet/core';
import { withoutNative } from '../columns/columns.ts';
import { overlay } from '../columns/merge.ts';
import { onMeantFields } from './meant-fields.ts';
import type { FieldChoice } from './options.ts';
import { type Alias, aliasesOf, Pattern, Position } from './position.ts';
import { type Visitor, walk } from './walk.ts';

/** What takes the place of a value. */
export interface Mask {
  readonly type: FieldType;
  ofValue(value: Value): Value;
  /** As `ofValue` on each cell, and faster. */
  ofColumn(cells: Cells, batch: Batch): Cells;
}

/** Finds the fields that a masking step names, under any spelling, and masks them. With no mask, it removes them. */
export class Masker implements Transform {
  readonly expectedFields = [];
  readonly apply = this.onItsFields((batch) => this.#applyToAll(batch));
  readonly #patterns: readonly Pattern[];
  #record: Position;
  #aliases = new Map<string, Alias[]>();
  readonly #innerKeys = new Map<string, readonly string[]>();
  /** The patterns for which a column has come that could hold them. */
  readonly #rooted = new Set<Pattern>();
  readonly #warned = new Set<string>();

  constructor(
    private readonly step: string,
    private readonly choice: FieldChoice,
    private readonly log: Logger,
    private readonly mask?: Mask,
  ) {
    this.#patterns = Array.from(new Set(choice.fields), (text) => new Pattern(text));
    this.#record = Position.ofRecord(this.#patterns, choice.keep, this.#innerKeys);
  }

  unmatchedFields(): UnmatchedField[] {
    if (this.choice.optional) return [];
    return this.#patterns
      .filter(({ hasMatched }) => !hasMatched)
      .map((pattern) => ({ name: pattern.text, mayBeInside: this.#rooted.has(pattern), slip: pattern.slip }));
  }

  /** As `onNamedFields`, for the fields that its patterns may mean, and one more. */
  onItsFields(apply: (batch: Batch) => Batch, other?: string): (batch: Batch) => Batch {
    const isMeant = (name: string, aliases?: readonly Alias[]): boolean =>
      this.#record.belowAny(name, aliases) !== undefined || name === other;
    const chosen = onMeantFields(isMeant, apply);
    return (batch) => (this.#innerKeys.size === 0 ? chosen : apply)(batch);
  }

  #applyToAll(batch: Batch): Batch {
    this.#follow(batch);
    const columns: Column[] = [];
    for (const column of batch.columns) {
      const results = this.#byAliases(column, batch).flatMap(([part, aliases]) => {
        const position = this.#positionOf(part, batch, aliases);
        return position === undefined ? part : (this.#masked(part, position, batch) ?? []);
      });
      if (results.length > 0) columns.push(results.reduce((over, under) => overlay(batch, over, under)));
    }
    return { ...batch, columns };
  }

  /** The values of the only field, as a column for each spelling of it. The one that the config has comes last. */
  pick(batch: Batch): Column[] {
    this.#follow(batch);
    const picked: Column[] = [];
    // By name, since the order of the columns depends on where a batch starts.
    for (const column of batch.columns.toSorted((a, b) => (a.field.name < b.field.name ? -1 : 1))) {
      const position = this.#positionOf(column, batch, this.#aliases.get(column.field.name));
      if (position === undefined) continue;
      const { name } = column.field;
      const isPart = this.#aliases.get(name)?.some(({ path }) => path.length > 1);
      if (isPart && position.ending.length > 0 && this.#record.below(name) === undefined)
        throw new FaucetError(
          'TRANSFORM_FAILED',
          `${this.step} names ${quoted(this.choice.fields[0]!)}, which an earlier step took apart`,
          { hint: `\`into\` takes one value. Name a part, such as ${quoted(name)}, or move this step up.` },
        );
      const values = isWhole(position, column) ? column : this.#picked(column, position, batch);
      if ((position.ending[0] ?? position.open[0])!.isLookalike) picked.unshift(values);
      else picked.push(values);
    }
    return picked;
  }

  /** Learns what the steps before this one did to the names. */
  #follow({ namings = [] }: Batch): void {
    this.#aliases = aliasesOf(namings);
    const known = this.#innerKeys.size;
    for (const { innerKeys = [] } of namings)
      for (const [key, path] of innerKeys) this.#innerKeys.set(foldedName(key), path);
    // A position remembers where each key leads.
    if (this.#innerKeys.size > known)
      this.#record = Position.ofRecord(this.#patterns, this.choice.keep, this.#innerKeys);
  }

  /** Splits a column that is a part of an object in some records, and a field of its own in others. */
  #byAliases(column: Column, { places, rowCount }: Batch): [Column, readonly Alias[] | undefined][] {
    const aliases = this.#aliases.get(column.field.name);
    if (rowCount === 0 || !aliases?.some(({ records }) => records)) return [[column, aliases]];
    const groups = new Map<string, { cells: Cell[]; own: Alias[] }>();
    for (let row = 0; row < rowCount; row++) {
      const holds = aliases.map(({ records }) => records?.has(places.numbers[row]!) ?? true);
      const group = groups.get(holds.join()) ?? {
        cells: new Array<Cell>(rowCount).fill(undefined),
        own: aliases.filter((_, at) => holds[at]),
      };
      group.cells[row] = column.cells.at(row);
      groups.set(holds.join(), group);
    }
    return Array.from(groups.values(), ({ cells, own }) => [
      { ...column, cells: new DecodedCells(cells) },
      own,
    ]);
  }

  /** Undefined for a column that is no business of this step. */
  #positionOf(column: Column, batch: Batch, aliases: readonly Alias[] | undefined): Position | undefined {
    const position = this.#record.belowAny(column.field.name, aliases);
    if (position === undefined) return undefined;
    if (position.ending.length === 0) {
      if (!mayHoldFields(column.field.type, position)) return undefined;
      for (const { pattern } of position.open) this.#rooted.add(pattern);
    } else if (batch.rowCount === 0 || firstPresentRow(batch, column) >= 0) {
      this.#matched(position, this.#record, () =>
        batch.columns.filter((other) => sharesRow(batch, column, other)).map(({ field }) => field.name),
      );
    }
    return position;
  }

  #matched(position: Position, parent: Position | undefined, siblings: () => Iterable<string>): void {
    const { ending, open, path } = position;
    for (const { pattern } of ending) pattern.hasMatched = true;
    // What lies below a masked value is masked with it.
    for (const { pattern } of open) pattern.hasMatched = true;
    if (!ending.every(({ isLookalike }) => isLookalike)) return;
    const { pattern } = ending[0]!;
    const [named, found] = [pattern.text, path?.at(-1) ?? pattern.keys.at(-1)!].map(quoted);
    const isNamed = (key: string): boolean =>
      parent?.below(key)?.ending.some((each) => each.pattern === pattern && !each.isLookalike) ?? false;
    // A record with both, such as `_id` and `id`, has two fields, and a guess would lose one or leak it.
    if (this.mask === undefined && [...siblings()].some(isNamed))
      throw new FaucetError(
        'TRANSFORM_FAILED',
        `${this.step} names ${named}, and a record also has ${found}`,
        {
          hint: `Add ${found} to \`fields\` to drop it too, or to \`keep\` to store it.`,
        },
      );
    const warning = `${this.step} takes ${found} for ${named}. If it is another field, list it under \`keep\`.`;
    if (!this.#warned.has(warning)) this.log.warn(warning);
    this.#warned.add(warning);
  }

  #masked(column: Column, position: Position, batch: Batch): Column | undefined {
    const { mask } = this;
    const { name, type, origins } = column.field;
    if (isWhole(position, column)) {
      if (mask === undefined) return undefined;
      const field = { name, type: mask.type, origins: maskedFrom(origins) };
      return { field, cells: mask.ofColumn(column.cells, batch) };
    }
    const paths = new Set<readonly string[] | undefined>();
    const cells = this.#walked(column, position, batch, (value, { path }) => {
      paths.add(path);
      return mask?.ofValue(value);
    });
    if (position.ending.length > 0) {
      const element = type.element && (mask?.type ?? withoutNative(type.element));
      return {
        field: { name, type: { kind: type.kind, ...(element && { element }) }, origins: maskedFrom(origins) },
        cells,
      };
    }
    const parts = Array.from(paths, (path) => path?.slice(1) ?? []);
    const field = {
      name,
      type: type.kind === 'array' && position.hasIndex ? ({ kind: 'json' } as const) : withoutNative(type),
      origins: paths.has(undefined) ? computedFrom(origins) : partlyMaskedFrom(origins, parts),
    };
    return { field, cells };
  }

  #picked(column: Column, position: Position, batch: Batch): Column {
    const { name, origins } = column.field;
    const picked = new Array<Cell>(batch.rowCount).fill(undefined);
    const paths = new Set<readonly string[] | undefined>();
    this.#walked(column, position, batch, (value, { path }, row) => {
      if (picked[row] !== undefined) {
        const problem = `${this.step} finds several values at ${quoted(this.choice.fields[0]!)}`;
        const hint =
          '`into` takes one. Leave it out to hash each where it stands, or `explode` the list first.';
        throw rowError('TRANSFORM_FAILED', { places: batch.places, row, column: name, problem, hint });
      }
      picked[row] = value;
      paths.add(path);
      return value;
    });
    const routes = Array.from(paths, (path) => extractedFrom(origins, path?.slice(1) ?? []));
    const field = { ...column.field, origins: paths.size === 0 ? origins : mergeOrigins(...routes) };
    return { field, cells: new DecodedCells(picked) };
  }

  #walked(
    { field, cells }: Column,
    position: Position,
    { places, rowCount }: Batch,
    replace: (value: Value, position: Position, row: number) => Cell,
  ): Cells {
    let row = 0;
    const visitor: Visitor = {
      replace: (value, at) => replace(value, at, row),
      matched: (at, holder, parent) => this.#matched(at, parent, () => holder?.keys() ?? []),
      unreadable: (pattern) => {
        const problem = `${this.step} cannot reach ${quoted(pattern)} in text that is not JSON`;
        const hint = `Name the field that holds the text, to ${this.step} all of it.`;
        throw rowError('TRANSFORM_FAILED', { places, row, column: field.name, problem, hint });
      },
    };
    const results = new Array<Cell>(rowCount);
    for (; row < rowCount; row++) {
      const cell = cells.at(row);
      results[row] = cell === undefined ? cell : walk(cell, position, visitor);
    }
    return new DecodedCells(results);
  }
}

function isWhole({ ending, meansElements }: Position, { field }: Column): boolean {
  return ending.length > 0 && !(meansElements && mayBeNested(field.type));
}

function mayHoldFields(type: FieldType, position: Position): boolean {
  if (type.element !== undefined) return position.hasIndex || mayHoldFields(type.element, position);
  return type.kind === 'text' || mayBeNested(type);
}

function sharesRow({ rowCount }: Batch, one: Column, other: Column): boolean {
  for (let row = 0; row < rowCount; row++)
    if (!one.cells.isAbsent(row) && !other.cells.isAbsent(row)) return true;
  return rowCount === 0;
}
