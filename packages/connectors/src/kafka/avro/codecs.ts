// A decoder or an encoder for each part of a message that is Avro. Those who make them close them.

import { type ProbeResult, probe, type SinkDescription, type Value } from '@faucet/core';
import { AvroDecoder } from './decoder.ts';
import { AvroEncoder } from './encoder.ts';
import { avroParts, type Formats, type Part } from './options.ts';
import type { RegistryAccess } from './registry.ts';

type SourceOptions = Formats & { readonly topics: readonly string[] };
type SinkOptions = Formats &
  Readonly<Record<`${Part}_schema`, Value | undefined>> & {
    readonly topic: { readonly type: 'fixed'; readonly name: string } | { readonly type: 'from_path' };
  };

export type Decoders = ReadonlyMap<Part, AvroDecoder>;
export type Encoders = ReadonlyMap<Part, AvroEncoder>;

export function decodersOf(options: SourceOptions, access: RegistryAccess): Decoders {
  return new Map(
    avroParts(options).map(([part, registry]) => [part, new AvroDecoder(part, registry, access)]),
  );
}

export function encodersOf(options: SinkOptions, access: RegistryAccess): Encoders {
  return new Map(
    avroParts(options).map(([part, registry]) => [
      part,
      new AvroEncoder(part, registry, options[`${part}_schema`], access),
    ]),
  );
}

export async function closeAll(codecs: Decoders | Encoders): Promise<void> {
  for (const codec of codecs.values()) await codec.close();
}

export async function* probeDecoders(
  options: SourceOptions,
  access: RegistryAccess,
): AsyncGenerator<ProbeResult> {
  for (const [part, decoder] of decodersOf(options, { ...access, isProbe: true }))
    yield await probe(`${part} schema`, async () => {
      const type = await decoder.typeIn(options.topics).finally(() => decoder.close());
      return type?.native?.name ?? 'the registry answers, and each message names its own';
    });
}

export async function* probeEncoders(
  options: SinkOptions,
  access: RegistryAccess,
): AsyncGenerator<ProbeResult> {
  const { topic } = options;
  for (const [part, encoder] of encodersOf(options, { ...access, isProbe: true }))
    yield topic.type === 'fixed'
      ? await probe(`${part} schema`, () => encoder.check(topic.name).finally(() => encoder.close()))
      : { name: `${part} schema`, status: 'skip', message: "each record's topic has its own subject" };
}

/** The key and the value as columns, with their types. */
export async function describeParts(
  options: SinkOptions,
  topic: string,
  access: RegistryAccess,
): Promise<SinkDescription['table']> {
  const encoders = encodersOf(options, { ...access, isProbe: true });
  try {
    const columns = [];
    for (const [name, encoder] of encoders)
      columns.push({ name, type: (await encoder.schemaFor(topic)).type.native?.name ?? 'null' });
    return { columns };
  } finally {
    await closeAll(encoders);
  }
}
