import { FaucetError, type FieldType, MemoryBudget, messageOf, type Value } from '@faucet/core';
import { AvroInput } from '@faucet/files/formats/avro/binary.ts';
import type { Part, RegistryOptions } from './options.ts';
import { type RegisteredSchema, Registry, type RegistryAccess } from './registry.ts';
import { HEADER_BYTES } from './schema.ts';

export type Decoded = { readonly value: Value; readonly problem?: undefined } | { readonly problem: string };

/** Reads the keys or the values of messages, each by the schema that it was written with. */
export class AvroDecoder {
  readonly #registry: Registry;
  /** By id: the schema, or why there is none to read with. */
  readonly #schemas = new Map<number, RegisteredSchema | string>();

  constructor(
    private readonly part: Part,
    options: RegistryOptions,
    access: RegistryAccess,
  ) {
    this.#registry = new Registry(options, 'READ_FAILED', access);
  }

  /** The type of the newest schema of these topics, if they agree on one. */
  async typeIn(topics: readonly string[]): Promise<FieldType | undefined> {
    const types: (FieldType | undefined)[] = [];
    for (const topic of topics) {
      const schema = await this.#registry.latest(`${topic}-${this.part}`).catch((thrown: unknown) => {
        // A consumer needs only the right to read schemas by id.
        if (!(thrown instanceof FaucetError && thrown.message.endsWith('HTTP 403'))) throw thrown;
      });
      if (schema) this.#schemas.set(schema.id, schema);
      types.push(schema?.type);
    }
    return new Set(types.map((type) => type?.native?.name)).size === 1 ? types[0] : undefined;
  }

  /** Gives what to await before `decode`, if the schema of these bytes is new. */
  prepare(bytes: Buffer | null): Promise<unknown> | undefined {
    const id = bytes === null ? undefined : idOf(bytes);
    if (id === undefined || this.#schemas.has(id)) return undefined;
    return this.#registry.schemaWithId(id).then((schema) => this.#schemas.set(id, schema));
  }

  decode(bytes: Buffer): Decoded {
    const id = idOf(bytes);
    if (id === undefined) return { problem: "it does not start with a zero byte and a schema's id" };
    const schema = this.#schemas.get(id)!;
    if (typeof schema === 'string') return { problem: schema };
    if (schema.isBytes) return { value: bytes.toString('base64', HEADER_BYTES) };
    const input = new AvroInput(bytes);
    input.skip(HEADER_BYTES);
    try {
      const value = schema.reader.read(input, new MemoryBudget('Its values'));
      input.problem ??= input.offset < bytes.length ? 'it has bytes left over' : undefined;
      if (input.problem === undefined) return { value };
    } catch (thrown) {
      input.problem = messageOf(thrown)
        .replace(/\.$/, '')
        .replace(/^./, (first) => first.toLowerCase());
    }
    return { problem: `it does not fit schema ${id}: ${input.problem}` };
  }

  close(): Promise<void> {
    return this.#registry.close();
  }
}

function idOf(bytes: Buffer): number | undefined {
  // Ids are positive 32-bit integers, and the registry has no answer for another.
  return bytes.length >= HEADER_BYTES && bytes[0] === 0 && bytes[1]! < 0x80
    ? bytes.readInt32BE(1)
    : undefined;
}
