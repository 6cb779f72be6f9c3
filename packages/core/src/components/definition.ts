import type { OptionFault } from '../basics/errors.ts';
import type { Secrets } from '../basics/secrets.ts';
import type { Logger } from '../basics/telemetry.ts';
import type { ValueMap } from '../data/value.ts';
import type { Option } from './options.ts';
import type { Resilience } from './policies.ts';
import type { SqlLexer } from './sql-lexer.ts';

export type ComponentKind = 'source' | 'sink' | 'transform' | 'transport' | 'state';

export interface ComponentContext {
  readonly log: Logger;
  readonly secrets: Secrets;
  /** Its options that differ from run to run, each as it reads with a `*` for those parts and secrets masked. */
  readonly templates?: ReadonlyMap<string, string>;
  /** Those of them that hold a parent record's value. */
  readonly parentTemplates?: ReadonlyMap<string, string>;
  /** For a source that keeps something on its server: the same in each run, and another for any other pipeline. */
  readonly readerId?: string;
  /** For a transform that reads another source as it is created. */
  readonly relations?: RelationReading;
  /** For a transform that reads the clock: the time to take in place of the present. */
  readonly now?: Date;
}

export interface RelationReading {
  readonly signal?: AbortSignal;
  readonly resilience?: Resilience;
  /** What is wanted of it: the rows (the default), those and their digest, the fields, or the fields with no connection. */
  readonly depth?: 'rows' | 'digest' | 'fields' | 'offline';
}

/** The parameter that stands for a value in a query, or why none can stand there. */
export type QuerySlot =
  | {
      readonly marker: string;
      readonly replacesQuotes: boolean;
      /** Where its value goes in the list, for markers that are not numbered. If unset, at the end. */
      readonly position?: number;
      /** The value is bound as text, for a system that would not convert it. */
      readonly isText?: boolean;
    }
  | { readonly problem: string; hint(token: string): string };

/** An option that holds a query. A parent record's values go to its parameters, never into its text. */
export interface QueryOption {
  readonly textKey: string;
  /** The list of the parameters' values, to which one is added for each slot. */
  readonly valuesKey: string;
  readonly lexer: SqlLexer;
  /** A slot for each gap between these texts. The list holds `valueCount` values already. */
  slotsBetween(texts: readonly string[], valueCount: number): readonly QuerySlot[];
  /** For a database that would misread a partition's start and end in RFC 3339. */
  readonly times?: {
    spell(timestamp: string): string;
    /** Why this query would compare them wrongly all the same. */
    faultIn?(query: string): { readonly message: string; readonly hint: string } | undefined;
  };
}

/** A component, declared once. `validate`, `schema`, `init`, `list` and the reference derive from this. */
export interface Definition<Instance = unknown, Options = unknown> {
  readonly kind: ComponentKind;
  /** What a config calls it. */
  readonly type: string;
  readonly summary: string;
  readonly options: Option<Options>;
  /** Rules that a shape cannot state. It may look at local files; it uses no network and changes nothing. */
  check?(options: NoInfer<Options>): readonly OptionFault[] | Promise<readonly OptionFault[]>;
  /** Token names that the option `key` reads itself, and that loading leaves as they are. `config` is not yet validated. */
  reservedTokens?(config: ValueMap, key: string): readonly string[];
  readonly query?: QueryOption;
  /**
   * The options that say which rows a source reads or a transform keeps, or where a sink puts them. A bookmark
   * is good only while they stay the same. Of a URL, only the path counts. `a.b` is the key b of the option a.
   */
  readonly identifiedBy?: readonly string[];
  /** What counts in place of that path, for a URL whose database is named elsewhere. */
  impliedPath?(url: string): string | undefined;
  /** Opens no connection: a run has a name in lineage even when connecting fails. */
  create(options: NoInfer<Options>, context: ComponentContext): Instance | Promise<Instance>;
}

/** A component with the options that one pipeline gives it. */
export interface Configured<Instance, Declared extends Definition<Instance> = Definition<Instance>> {
  readonly definition: Declared;
  readonly options: unknown;
  /** `changes` replace some of its options. */
  create(context: ComponentContext, changes?: object): Promise<Instance>;
}
