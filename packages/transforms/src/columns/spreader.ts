import {
  type Cell,
  type Cells,
  cellsAtRows,
  checkColumnCount,
  HEAP_BYTES,
  isMap,
  MemoryBudget,
  type Value,
} from '@faucet/core';

/** The values at one path of keys. The empty path has those that were not objects. */
export interface Piece {
  readonly path: readonly string[];
  readonly cells: Cells;
}

interface Filling {
  readonly rows: number[];
  readonly values: Value[];
}

interface KeyNode {
  readonly path: readonly string[];
  readonly children: Map<string, KeyNode>;
}

/**
 * Spreads objects into a column for each key. It remembers the order in which a run first showed the
 * keys, so that the order of the columns does not depend on where a batch starts.
 */
export class Spreader {
  readonly #roots = new Map<string, KeyNode>();
  readonly #leaves = new Set<KeyNode>();
  /** The keys of empty objects make no column, so the limit on columns does not bound them. */
  readonly #keyBudget: MemoryBudget;

  /** `step` is for messages. Objects below `depth` stay whole. */
  constructor(
    readonly step: string,
    readonly depth: number,
  ) {
    this.#keyBudget = new MemoryBudget(`the keys that ${step} has seen`);
  }

  spread(name: string, cells: readonly Cell[]): Piece[] {
    const root = this.#rootOf(name);
    const filled = new Map<KeyNode, Filling>();

    const place = (node: KeyNode, value: Value, row: number): void => {
      if (isMap(value) && node.path.length < this.depth) {
        for (const [key, member] of value) place(childOf(node, key, this.#keyBudget), member, row);
        return;
      }
      let column = filled.get(node);
      if (column === undefined) {
        checkColumnCount(this.#leaves.add(node).size, this.step);
        column = { rows: [], values: [] };
        filled.set(node, column);
      }
      column.rows.push(row);
      column.values.push(value);
    };
    cells.forEach((cell, row) => {
      if (cell !== undefined) place(root, cell, row);
    });

    const pieces: Piece[] = [];
    visit(root, (node) => {
      const column = filled.get(node);
      if (column !== undefined)
        pieces.push({ path: node.path, cells: cellsAtRows(cells.length, column.rows, column.values) });
    });
    return pieces;
  }

  /** Notes that a value lies at these keys of a field, and gives the very path that its piece would have. */
  pathOf(name: string, keys: readonly string[]): readonly string[] {
    const node = this.#nodeAt(name, keys);
    if (keys.length > 0) checkColumnCount(this.#leaves.add(node).size, this.step);
    return node.path;
  }

  /** For an empty object, which makes no piece, but sets the place of those that it has in later rows. */
  noteKeys(name: string, keys: readonly string[]): void {
    this.#nodeAt(name, keys);
  }

  /** All that a field has had, in the order of their pieces. */
  pathsIn(name: string): (readonly string[])[] {
    const paths: (readonly string[])[] = [];
    visit(this.#rootOf(name), ({ path }) => paths.push(path));
    return paths;
  }

  #nodeAt(name: string, keys: readonly string[]): KeyNode {
    return keys.reduce((parent, key) => childOf(parent, key, this.#keyBudget), this.#rootOf(name));
  }

  #rootOf(name: string): KeyNode {
    const root = this.#roots.get(name) ?? { path: [], children: new Map() };
    this.#roots.set(name, root);
    return root;
  }
}

function visit(node: KeyNode, see: (node: KeyNode) => void): void {
  see(node);
  if (node.children.size > 0) for (const child of node.children.values()) visit(child, see);
}

function childOf(parent: KeyNode, key: string, budget: MemoryBudget): KeyNode {
  let child = parent.children.get(key);
  if (child === undefined) {
    budget.spend(2 * HEAP_BYTES.object + HEAP_BYTES.item * parent.path.length + key.length);
    child = { path: [...parent.path, key], children: new Map() };
    parent.children.set(key, child);
  }
  return child;
}
