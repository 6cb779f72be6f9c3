export type JsonObject = Record<string, unknown>;

/** An event that has passed the core schema. */
export interface NewEvent {
  /** The JSON as it was sent, on one line. */
  readonly text: string;
  readonly event: JsonObject;
  /** Its `eventTime`, in milliseconds since the epoch. */
  readonly time: number;
  /** The same for a repeat of the event, and now and then for another event of its job or dataset. */
  readonly digest: string;
  /** The same for the events of one run. An event with no run has its digest. */
  readonly run: string;
  /** The same for the events of one job, or for those of one dataset. */
  readonly subject: string;
  /** The same for events that tell the graph the same. */
  readonly shape: number;
}

export interface LogEntry {
  /** Above 0, and higher for each later commit. Positions have gaps, and none is used twice. */
  readonly position: number;
  /** In milliseconds since the epoch. */
  readonly receivedAt: number;
  /** The JSON as it was sent, on one line. */
  readonly text: string;
  /** Set while the parsed text is still at hand. Readers share it, and must not change it. */
  readonly event?: JsonObject;
}

export const eventOf = ({ event, text }: LogEntry): JsonObject => event ?? JSON.parse(text);

export interface NewDeadLetter {
  /** Names the fault, and quotes nothing of the body. */
  readonly fault: string;
  /** Of its job or dataset, if it gives one. */
  readonly namespace?: string;
  /** The name of the key that sent it, or the place in a Kafka topic. */
  readonly sender?: string;
  readonly body: Buffer;
}

export interface DeadLetter extends NewDeadLetter {
  readonly id: string;
  readonly receivedAt: number;
}

export interface DeadLetterCount {
  readonly namespace?: string;
  readonly fault: string;
  readonly count: number;
  readonly lastReceivedAt: number;
}

export interface Removal {
  /** In milliseconds since the epoch. */
  readonly runsBefore: number;
  readonly deadLettersBefore: number;
  /** Events after this position stay, however old. */
  readonly through: number;
  /** The positions of events whose runs stay, however old. It is asked only if there are old runs. */
  spared?(): Promise<ReadonlySet<number>>;
}

/** The append-only log, and what is kept beside it. Replicas share one. */
export interface EventStore {
  /** Resolves once all is durable, with how many of the events were new. */
  append(events: readonly NewEvent[], deadLetters?: readonly NewDeadLetter[]): Promise<number>;
  /** The position of the latest event, or 0. Every acknowledged event, of any replica, is at or before it. */
  head(): Promise<number>;
  /** The next few events, in order; none at the end. No event ever appears before one that was read. */
  read(after: number): Promise<LogEntry[]>;
  /** Of the first `most` events that have one of these subjects, in order. It goes through the whole log. */
  positionsOf(subjects: readonly string[], most: number): Promise<number[]>;
  /** Without those that have been removed. */
  entriesAt(positions: readonly number[]): AsyncIterable<LogEntry>;
  /** Calls `listener` when there are new events, also from another replica. Gives the function that stops it. */
  onAppend(listener: (head: number) => void): () => void;

  deadLetterCounts(): Promise<DeadLetterCount[]>;
  /** The earliest first. */
  deadLetters(): AsyncIterable<DeadLetter>;

  /** Undefined if nothing was saved under the name, or it was saved with another version. */
  load(name: string, version: number): Promise<Buffer | undefined>;
  /** Replaces what the name held, whole or not at all. */
  save(name: string, version: number, bytes: Buffer): Promise<void>;
  /** As `save`, if the name still holds `expected`, or holds nothing when that is undefined. False if it does not. */
  swap(name: string, version: number, expected: Buffer | undefined, bytes: Buffer): Promise<boolean>;

  /** Takes or renews a task that only one replica may do. False while another holds it. Closing gives it up. */
  claim(task: string, forMs: number): Promise<boolean>;

  /** Removes the old runs that a later one repeats, and old dead letters. Gives how many events went. */
  removeExpired(removal: Removal, signal: AbortSignal): Promise<number>;
  /** How many events were ever removed. When it changes, what was built from the log knows more than the log. */
  removedCount(): Promise<number>;

  close(): Promise<void>;
}
