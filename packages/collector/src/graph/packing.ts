// A structured clone of plain objects, lists and Maps, which keeps what they share. `v8.serialize` writes every key and
// text each time that it occurs: of a large graph it makes four times the bytes, and twice the memory once they are read.

import { deflateSync, inflateSync, constants as zlib } from 'node:zlib';

/** Each value is an integer with one of these in its lowest bits. The members of a list, Map or object follow it. */
const [SEEN, CONSTANT, INTEGER, FLOAT, LIST, MAP, OBJECT, UNDEFINED] = [0, 1, 2, 3, 4, 5, 6, 7];
const TAG_BITS = 3;
const TAG_MASK = 2 ** TAG_BITS - 1;
const MOST_INTEGER = 2 ** (31 - TAG_BITS);
const CHUNK_CODES = 256 * 1024;

export interface Packed {
  /** Each chunk is deflated as soon as it is full, so only one is ever in memory. */
  readonly codes: readonly Uint8Array[];
  readonly floats: Float64Array;
  readonly constants: readonly (string | boolean | null)[];
  /** The keys of each kind of object. */
  readonly shapes: readonly (readonly string[])[];
}

interface ShapeNode {
  readonly key: string;
  id: number | undefined;
  /** What `sharing` says of each key. */
  sharing: readonly (boolean | undefined)[] | undefined;
  readonly next: Map<string, ShapeNode>;
  /** The one of `next` that was last taken. */
  latest: ShapeNode | undefined;
}

function nodeOf(key: string): ShapeNode {
  return { key, id: undefined, sharing: undefined, next: new Map(), latest: undefined };
}

/**
 * To find what is shared takes a table entry for each object, which is most of the time and memory that packing takes.
 * `sharing` says by key where to stop looking, with false, and where below that to look again. No cycle may go unseen.
 */
export function pack(root: object, sharing: ReadonlyMap<string, boolean> = new Map()): Packed {
  const chunk = new Int32Array(CHUNK_CODES);
  let used = 0;
  const codes: Uint8Array[] = [];
  const floats: number[] = [];
  const constants = new Map<string | boolean | null, number>();
  const shapes: string[][] = [];
  const noKeys = nodeOf('');
  const seen = new Map<object, number>();
  let objects = 0;

  function flush(): void {
    codes.push(deflateSync(chunk.subarray(0, used), { level: zlib.Z_BEST_SPEED }));
    used = 0;
  }

  function emit(tag: number, payload: number): void {
    if (used === CHUNK_CODES) flush();
    chunk[used++] = (payload << TAG_BITS) | tag;
  }

  function shapeOf(value: object): ShapeNode {
    let node = noKeys;
    for (const key in value) {
      if (node.latest?.key !== key)
        node.latest = node.next.get(key) ?? node.next.set(key, nodeOf(key)).get(key)!;
      node = node.latest;
    }
    node.id ??= shapes.push(Object.keys(value)) - 1;
    node.sharing ??= shapes[node.id]!.map((key) => sharing.get(key));
    return node;
  }

  function writeObject(value: object, mayShare: boolean): void {
    if (mayShare) seen.set(value, objects);
    objects++;
    if (Array.isArray(value)) {
      emit(LIST, value.length);
      for (let at = 0; at < value.length; at++) write(value[at], mayShare);
    } else if (value instanceof Map) {
      emit(MAP, value.size);
      for (const [key, item] of value) {
        write(key, mayShare);
        write(item, mayShare);
      }
    } else {
      const shape = shapeOf(value);
      emit(OBJECT, shape.id!);
      let at = 0;
      for (const key in value)
        write((value as Record<string, unknown>)[key], shape.sharing![at++] ?? mayShare);
    }
  }

  function write(value: unknown, mayShare: boolean): void {
    if (value === undefined) emit(UNDEFINED, 0);
    else if (typeof value === 'number') {
      if (Number.isInteger(value) && Math.abs(value) < MOST_INTEGER) emit(INTEGER, value);
      else emit(FLOAT, floats.push(value) - 1);
    } else if (typeof value === 'object' && value !== null) {
      const known = mayShare ? seen.get(value) : undefined;
      if (known === undefined) writeObject(value, mayShare);
      else emit(SEEN, known);
    } else {
      const constant = value as string | boolean | null;
      emit(CONSTANT, constants.get(constant) ?? constants.set(constant, constants.size).size - 1);
    }
  }

  write(root, true);
  flush();
  return { codes, floats: Float64Array.from(floats), constants: [...constants.keys()], shapes };
}

/** V8 fits the size of an object to the others of its constructor, so each shape gets one. */
function constructorOf(keys: readonly string[]): new () => Record<string, unknown> {
  const hasProtoKey = keys.includes('__proto__');
  function Plain(this: object): void {
    if (hasProtoKey)
      for (const key of keys)
        Object.defineProperty(this, key, { writable: true, enumerable: true, configurable: true });
  }
  Plain.prototype = Object.prototype;
  return Plain as unknown as new () => Record<string, unknown>;
}

function inflated(codes: Uint8Array): Int32Array {
  const { buffer, byteOffset, length } = inflateSync(codes, {
    chunkSize: 2 * CHUNK_CODES * Int32Array.BYTES_PER_ELEMENT,
  });
  return new Int32Array(buffer, byteOffset, length / Int32Array.BYTES_PER_ELEMENT);
}

export function unpack({ codes, floats, constants, shapes }: Packed): unknown {
  const constructors = shapes.map(constructorOf);
  const seen: unknown[] = [];
  let [chunk, nth, at] = [inflated(codes[0]!), 0, 0];

  function read(): unknown {
    if (at === chunk.length) {
      chunk = inflated(codes[++nth]!);
      at = 0;
    }
    const code = chunk[at++]!;
    const payload = code >> TAG_BITS;
    switch (code & TAG_MASK) {
      case SEEN:
        return seen[payload];
      case CONSTANT:
        return constants[payload];
      case INTEGER:
        return payload;
      case FLOAT:
        return floats[payload];
      case LIST: {
        const list = new Array(payload);
        seen.push(list);
        for (let index = 0; index < payload; index++) list[index] = read();
        return list;
      }
      case MAP: {
        const map = new Map();
        seen.push(map);
        for (let index = 0; index < payload; index++) map.set(read(), read());
        return map;
      }
      case OBJECT: {
        const object = new constructors[payload]!();
        seen.push(object);
        for (const key of shapes[payload]!) object[key] = read();
        return object;
      }
      default:
        return undefined;
    }
  }

  return read();
}
