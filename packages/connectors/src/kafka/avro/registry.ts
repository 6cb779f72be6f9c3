import {
  basicAuthorization,
  type ComponentContext,
  FaucetError,
  messageOf,
  quoted,
  type Resilience,
} from '@faucet/core';
import { type Answer, HttpClient } from '@faucet/net';
import { shownUrl } from '../../http/naming.ts';
import { DEFAULT_BACKOFF_SECONDS } from '../../http/options.ts';
import { retryPolicy } from '../../http/retry-policy.ts';
import type { RegistryOptions } from './options.ts';
import { type MessageSchema, messageSchema } from './schema.ts';

const MEDIA_TYPE = 'application/vnd.schemaregistry.v1+json';
const TIMEOUT_SECONDS = 30;
const RETRIES = 3;
/** The registry's own codes for no such subject, version and schema. A 404 without one is from a wrong URL. */
const NOT_REGISTERED = [40401, 40402, 40403];
const HINTS = {
  401: 'Check schema_registry.auth.',
  404: 'Check schema_registry.url.',
  409: "The schema breaks the subject's compatibility rule. Give each new field a default, or change that rule.",
};

export interface RegisteredSchema extends MessageSchema {
  readonly id: number;
}

/** What the registry says of a schema. */
interface Entry {
  readonly id?: number;
  readonly schema?: string;
  readonly schemaType?: string;
  readonly references?: readonly { readonly subject: string; readonly version: number }[];
  readonly is_compatible?: boolean;
}

export interface RegistryAccess {
  readonly context: ComponentContext;
  readonly signal: AbortSignal;
  readonly resilience?: Resilience;
  /** For `doctor`, which tries nothing twice. */
  readonly isProbe?: boolean;
}

/** A client of Confluent's schema registry API. Whatever it throws is the registry's fault, and no message's. */
export class Registry {
  readonly name: string;
  readonly #url: URL;
  readonly #client: HttpClient;
  readonly #signal: AbortSignal;

  constructor(
    { url, auth }: RegistryOptions,
    private readonly failure: 'READ_FAILED' | 'WRITE_FAILED',
    { context, signal, resilience, isProbe }: RegistryAccess,
  ) {
    this.name = `the schema registry at ${shownUrl(url, context.secrets)}`;
    this.#url = new URL(url);
    this.#signal = signal;
    const headers = new Map([['accept', `${MEDIA_TYPE}, application/json`]]);
    if (auth !== undefined) headers.set('authorization', basicAuthorization(auth.username, auth.password));
    const policy = retryPolicy(
      { max_retries: RETRIES, retry_backoff: DEFAULT_BACKOFF_SECONDS },
      RETRIES,
      resilience,
    );
    const login = { url: this.#url, headers };
    this.#client = new HttpClient(
      { login, timeout: TIMEOUT_SECONDS, retry: isProbe ? undefined : policy, failure },
      context,
    );
  }

  /** The schema with this id, or why no message with that id can be read as Avro. */
  async schemaWithId(id: number): Promise<RegisteredSchema | string> {
    const entry = await this.#ask(`schema ${id}`, `schemas/ids/${id}`);
    if (entry === undefined) return `the registry has no schema ${id}`;
    return isAvro(entry)
      ? this.#compiled({ ...entry, id })
      : `its schema, ${id}, is ${entry.schemaType} and not Avro`;
  }

  /** Undefined if the subject has no Avro schema. */
  async latest(subject: string): Promise<RegisteredSchema | undefined> {
    const entry = await this.#ask(`the subject ${quoted(subject)}`, `${pathOf(subject)}/versions/latest`);
    return entry && isAvro(entry) ? this.#compiled(entry) : undefined;
  }

  /** Gives the schema's id. It looks first, so a login that may only read can use a schema that is there. */
  async register(subject: string, schema: string): Promise<number> {
    const what = `registering a schema for ${quoted(subject)}`;
    const entry =
      (await this.#ask(what, pathOf(subject), schema)) ??
      (await this.#ask(what, `${pathOf(subject)}/versions`, schema));
    return this.#idOf(entry);
  }

  async wouldAccept(subject: string, schema: string): Promise<boolean> {
    const what = `the subject ${quoted(subject)}`;
    if ((await this.#ask(what, pathOf(subject), schema)) !== undefined) return true;
    const verdict = await this.#ask(what, `compatibility/${pathOf(subject)}/versions/latest`, schema);
    return verdict === undefined || verdict.is_compatible === true;
  }

  close(): Promise<void> {
    return this.#client.close();
  }

  async #compiled(entry: Entry): Promise<RegisteredSchema> {
    const id = this.#idOf(entry);
    const texts = await this.#textsOf(entry, new Set());
    try {
      return { ...messageSchema(texts), id };
    } catch (cause) {
      throw this.#fault(`schema ${id} cannot be used: ${messageOf(cause)}`);
    }
  }

  async #textsOf({ schema, references }: Entry, seen: Set<string>): Promise<string[]> {
    if (typeof schema !== 'string') throw this.#fault('its answer has no schema');
    const texts: string[] = [];
    for (const { subject, version } of references ?? []) {
      const path = `${pathOf(subject)}/versions/${Number(version)}`;
      if (seen.has(path)) continue;
      seen.add(path);
      const what = `version ${version} of ${quoted(subject)}`;
      // Old messages outlive a schema that was deleted.
      const entry = await this.#ask(what, path, undefined, true);
      if (entry === undefined) throw this.#fault(`a schema refers to ${what}, which is not there`);
      texts.push(...(await this.#textsOf(entry, seen)));
    }
    return [...texts, schema];
  }

  /** Undefined for what is not registered. With a schema, it is a POST. */
  async #ask(what: string, path: string, schema?: string, deleted = false): Promise<Entry | undefined> {
    const url = new URL(this.#url);
    url.pathname = `${url.pathname.replace(/\/+$/, '')}/${path}`;
    url.username = url.password = '';
    if (deleted) url.searchParams.set('deleted', 'true');
    const answer = await this.#client.send(
      {
        what: `${this.name}, ${what}`,
        method: schema === undefined ? 'GET' : 'POST',
        url,
        body: schema === undefined ? undefined : { type: MEDIA_TYPE, content: JSON.stringify({ schema }) },
        accepts: (each) => each.status === 404 && NOT_REGISTERED.includes(bodyOf(each)?.error_code ?? 0),
        hints: HINTS,
      },
      this.#signal,
    );
    if (answer.status === 404) return undefined;
    const entry = bodyOf(answer);
    if (entry === undefined) throw this.#fault('its answer is not JSON');
    return entry;
  }

  #idOf(entry: Entry | undefined): number {
    if (!Number.isInteger(entry?.id)) throw this.#fault("its answer has no schema's id");
    return entry!.id!;
  }

  #fault(problem: string): FaucetError {
    return new FaucetError(this.failure, `${this.name}: ${problem}`, { hint: HINTS[404] });
  }
}

const pathOf = (subject: string): string => `subjects/${encodeURIComponent(subject)}`;
const isAvro = ({ schemaType }: Entry): boolean => (schemaType ?? 'AVRO') === 'AVRO';

function bodyOf({ body }: Answer): (Entry & { readonly error_code?: number }) | undefined {
  try {
    return JSON.parse(body.toString()) ?? undefined;
  } catch {
    return undefined;
  }
}
