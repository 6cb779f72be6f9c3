// The events that hold rows, cut into cells.
import { Bytes, hasBit, Unreadable } from './bytes.ts';
import { type BinlogEvent, EventType, inflated } from './events.ts';
import { Stored, type StoredColumn } from './table-map.ts';

export type ChangeKind = 'insert' | 'update' | 'delete';

const KINDS: readonly ChangeKind[] = ['insert', 'update', 'delete'];
const NO_FOREIGN_KEY_CHECKS = 2;
const HAS_JSON_EDITS = 1;

interface RowsFormat {
  readonly kind: ChangeKind;
  readonly hasExtra: boolean;
  readonly isCompressed?: boolean;
}

const family = (first: number, format: Omit<RowsFormat, 'kind'>): [number, RowsFormat][] =>
  KINDS.map((kind, index) => [first + index, { kind, ...format }]);

/** By the event's type. */
export const ROWS_FORMATS: ReadonlyMap<number, RowsFormat> = new Map([
  ...family(23, { hasExtra: false }),
  ...family(30, { hasExtra: true }),
  ...family(166, { hasExtra: false, isCompressed: true }),
  ...family(169, { hasExtra: true, isCompressed: true }),
  [EventType.partialUpdate, { kind: 'update', hasExtra: true }],
]);

export const [ABSENT, NULL] = [-2, -1];

/** A row before or after a change. */
export interface Image {
  readonly bytes: Buffer;
  /** For each column, where its cell starts and ends. A start may be ABSENT or NULL. */
  readonly bounds: readonly number[];
  readonly size: number;
  /** The JSON columns whose cells are edits of those before. */
  readonly edited?: ReadonlySet<number>;
}

export const tableIdOf = ({ body }: BinlogEvent): number => body.readUIntLE(0, 6);

/** Whether the session had foreign keys on, so that the change may have cascaded. */
export const mayCascade = ({ body }: BinlogEvent): boolean => (body[6]! & NO_FOREIGN_KEY_CHECKS) === 0;

/** Null if it is NULL, and undefined if the log left it out. */
export function cellOf({ bytes, bounds }: Image, column: number): Buffer | null | undefined {
  const start = bounds[2 * column] ?? ABSENT;
  if (start < 0) return start === NULL ? null : undefined;
  return bytes.subarray(start, bounds[2 * column + 1]);
}

/** Whether an update may have changed this column. */
export function differs(before: Image, after: Image, column: number): boolean {
  const [old, now] = [cellOf(before, column), cellOf(after, column)];
  return now !== undefined && (old && now ? !old.equals(now) : old !== now);
}

export function* imagesIn(
  event: BinlogEvent,
  columns: readonly StoredColumn[],
): Generator<{ before?: Image; after?: Image }> {
  const { kind, hasExtra, isCompressed } = ROWS_FORMATS.get(event.type)!;
  const head = new Bytes(event.body, 8);
  if (hasExtra) head.take(head.integer(2) - 2);
  const width = head.packed();
  if (width !== columns.length) throw new Unreadable('its rows in the log do not have its columns');
  const presence = (): number[] => {
    const bitmap = head.bitmap(width);
    return [...columns.keys()].filter((index) => hasBit(bitmap, index));
  };
  const inBefore = kind === 'insert' ? undefined : presence();
  const inAfter = kind === 'delete' ? undefined : presence();
  const rows = isCompressed ? new Bytes(inflated(head.rest())) : head;

  function image(present: readonly number[], edited?: ReadonlySet<number>): Image {
    const first = rows.at;
    const nulls = rows.bitmap(present.length);
    const bounds = new Array<number>(2 * width).fill(ABSENT);
    for (let place = 0; place < present.length; place++) {
      const index = present[place]!;
      if (hasBit(nulls, place)) {
        bounds[2 * index] = NULL;
        continue;
      }
      const { size, isCounted } = columns[index]!;
      const length = isCounted ? rows.integer(size) : size;
      bounds[2 * index] = rows.at;
      rows.at += length;
      bounds[2 * index + 1] = rows.at;
    }
    if (rows.at > rows.buffer.length) throw new Unreadable('a row of it in the log is cut short');
    return { bytes: rows.buffer, bounds, size: rows.at - first, edited };
  }

  function editedColumns(): ReadonlySet<number> | undefined {
    if (event.type !== EventType.partialUpdate || (rows.packed() & HAS_JSON_EDITS) === 0) return undefined;
    const documents = [...columns.keys()].filter((index) => columns[index]!.type === Stored.json);
    const bitmap = rows.bitmap(documents.length);
    return new Set(documents.filter((_, place) => hasBit(bitmap, place)));
  }

  // A row of nothing but defaults may take no bytes.
  if (inAfter?.length === 0 && inBefore === undefined) yield { after: image(inAfter) };
  else
    while (!rows.isDone)
      yield { before: inBefore && image(inBefore), after: inAfter && image(inAfter, editedColumns()) };
}
