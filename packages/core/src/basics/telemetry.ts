export type LogFields = Readonly<Record<string, string | number | boolean | undefined>>;

/** Writes to stderr. The implementation scrubs secrets; callers need not. */
export interface Logger {
  debug(message: string, fields?: LogFields): void;
  info(message: string, fields?: LogFields): void;
  warn(message: string, fields?: LogFields): void;
  error(message: string, fields?: LogFields): void;
}

export type Labels<Name extends string> = Readonly<Record<Name, string>>;

export interface MetricSpec<Label extends string> {
  readonly name: string;
  readonly help: string;
  readonly labels: readonly Label[];
}

/** Adds to a counter or a gauge, or records one observation in a histogram. */
export type Recorder<Label extends string> = (labels: Labels<Label>, amount: number) => void;

export interface Metrics {
  counter<Label extends string>(spec: MetricSpec<Label>): Recorder<Label>;
  gauge<Label extends string>(spec: MetricSpec<Label>): Recorder<Label>;
  /** A gauge that is set, and not added to. */
  level<Label extends string>(spec: MetricSpec<Label>): Recorder<Label>;
  histogram<Label extends string>(spec: MetricSpec<Label>): Recorder<Label>;
}

const discard = (): void => {};

/** For a pipeline that exposes no metrics, so that it need not load a metrics library. */
export const NO_METRICS: Metrics = {
  counter: () => discard,
  gauge: () => discard,
  level: () => discard,
  histogram: () => discard,
};

/** A logger that passes each message, and each text field but the `kept` ones, through `filter`. */
export function filteredLogger(
  write: (level: keyof Logger, message: string, fields: LogFields) => void,
  filter: (text: string) => string,
  kept: readonly string[],
): Logger {
  const method =
    (level: keyof Logger) =>
    (message: string, fields: LogFields = {}): void => {
      const entries = Object.entries(fields).map(([key, value]) => [
        key,
        typeof value === 'string' && !kept.includes(key) ? filter(value) : value,
      ]);
      write(level, filter(message), Object.fromEntries(entries));
    };
  return { debug: method('debug'), info: method('info'), warn: method('warn'), error: method('error') };
}
