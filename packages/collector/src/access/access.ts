/** Namespaces. A pattern is one namespace, or the start of some followed by `*`. */
export class Scope {
  static readonly ALL: Scope = new Scope(['*']);
  static readonly NONE: Scope = new Scope([]);
  readonly isAll: boolean;
  readonly isEmpty: boolean;

  constructor(readonly patterns: readonly string[]) {
    this.isAll = patterns.includes('*');
    this.isEmpty = patterns.length === 0;
  }

  has(namespace: string): boolean {
    return this.patterns.some((pattern) =>
      pattern.endsWith('*') ? namespace.startsWith(pattern.slice(0, -1)) : namespace === pattern,
    );
  }
}

/** What the sender of a request may do. */
export interface Access {
  /** The key's name. There is none on a server without keys, or on a public route. */
  readonly name?: string;
  readonly reads: Scope;
  readonly writes: Scope;
  /** False once the key is revoked. A response that goes on asks before each part. */
  isCurrent(): boolean;
}

/**
 * What a route needs, as `config: { access }`. A server with a route that does not say does not start.
 * A `read` route must itself hold its answer to `request.access.reads`, and a `write` route to `writes`.
 * `read-all` refuses a reader who is limited to namespaces. A `public` route shows nothing of the events.
 */
export type Need = 'public' | 'read' | 'read-all' | 'write';

declare module 'fastify' {
  interface FastifyContextConfig {
    access?: Need;
  }
  interface FastifyRequest {
    access: Access;
  }
}

/** Thrown by a route, it becomes the answer `{ "error": message }`. */
export class Refusal extends Error {
  constructor(
    readonly statusCode: number,
    message: string,
  ) {
    super(message);
  }
}
