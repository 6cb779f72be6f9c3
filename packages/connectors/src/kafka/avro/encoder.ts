import { ByteWriter, FaucetError, quoted, type RowFault, type Value } from '@faucet/core';
import { Unfit } from '@faucet/core/fit/unfit.ts';
import { AvroInput } from '@faucet/files/formats/avro/binary.ts';
import type { Part, RegistryOptions } from './options.ts';
import { type RegisteredSchema, Registry, type RegistryAccess } from './registry.ts';
import { HEADER_BYTES, type MessageSchema, messageSchema, schemaText } from './schema.ts';
import { describeUnfit, UnfitField } from './schema-writer.ts';

export type Refusal = Pick<RowFault, 'problem' | 'value' | 'detail' | 'hint'>;

/** Writes keys or values: by the config's schema, or else by the newest that the registry has for the topic. */
export class AvroEncoder {
  readonly #registry: Registry;
  readonly #text: string | undefined;
  readonly #byTopic = new Map<string, RegisteredSchema>();
  readonly #out = new ByteWriter();

  constructor(
    private readonly part: Part,
    options: RegistryOptions,
    schema: Value | undefined,
    access: RegistryAccess,
  ) {
    this.#registry = new Registry(options, 'WRITE_FAILED', access);
    this.#text = schema === undefined ? undefined : schemaText(schema);
  }

  /** Registers nothing. */
  async schemaFor(topic: string): Promise<MessageSchema> {
    return this.#text === undefined ? this.#latest(topic) : messageSchema([this.#text]);
  }

  /** Throws what `prepare` would, and registers nothing. */
  async check(topic: string): Promise<string> {
    const subject = this.#subjectOf(topic);
    if (this.#text === undefined) return `${quoted(subject)} has schema ${(await this.#latest(topic)).id}`;
    if (await this.#registry.wouldAccept(subject, this.#text))
      return `${quoted(subject)} takes ${this.part}_schema`;
    throw new FaucetError('CONFIG_INVALID', `${this.part}_schema is not compatible with ${quoted(subject)}`, {
      hint: "Give each new field a default, or change the subject's compatibility rule.",
    });
  }

  /** Gives what to await before `encode`, if the topic is new. */
  prepare(topic: string): Promise<unknown> | undefined {
    return this.#byTopic.has(topic)
      ? undefined
      : this.#registered(topic).then((each) => this.#byTopic.set(topic, each));
  }

  encode(topic: string, value: Value): Buffer | Refusal {
    const { id, writer, isBytes } = this.#byTopic.get(topic)!;
    const out = this.#out;
    out.length = 0;
    try {
      writer.write(out, value, 'loose');
    } catch (thrown) {
      if (!(thrown instanceof Unfit)) throw thrown;
      const problem = `the ${this.part} does not fit schema ${id}: ${describeUnfit(thrown, writer)}`;
      const hint =
        'Change the schema, or the record with a transform such as select or cast. A dlq takes such records.';
      const field = thrown instanceof UnfitField ? thrown : undefined;
      return field?.strayKey !== undefined
        ? { problem, hint, detail: `That field is ${quoted(field.strayKey)}.` }
        : { problem, hint, value: field ? field.value : value };
    }
    const written = out.bytes.subarray(0, out.length);
    const body = isBytes ? new AvroInput(written).take() : written;
    const message = Buffer.allocUnsafe(HEADER_BYTES + body.length);
    message[0] = 0;
    message.writeInt32BE(id, 1);
    message.set(body, HEADER_BYTES);
    return message;
  }

  close(): Promise<void> {
    return this.#registry.close();
  }

  #subjectOf(topic: string): string {
    return `${topic}-${this.part}`;
  }

  async #registered(topic: string): Promise<RegisteredSchema> {
    if (this.#text === undefined) return this.#latest(topic);
    return {
      ...messageSchema([this.#text]),
      id: await this.#registry.register(this.#subjectOf(topic), this.#text),
    };
  }

  async #latest(topic: string): Promise<RegisteredSchema> {
    const subject = this.#subjectOf(topic);
    const schema = await this.#registry.latest(subject);
    if (schema !== undefined) return schema;
    throw new FaucetError('NOT_FOUND', `${this.#registry.name} has no Avro schema for ${quoted(subject)}`, {
      hint: `Set ${this.part}_schema, and a run registers it.`,
    });
  }
}
