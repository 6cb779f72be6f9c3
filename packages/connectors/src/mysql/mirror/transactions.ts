// Finds where the transactions of the binary log start and end.
import { Unreadable } from '../binlog/bytes.ts';
import type { Charsets } from '../binlog/charsets.ts';
import { type BinlogEvent, damaged, EventType, eventsWithin } from '../binlog/events.ts';
import { comparePositions, type Position, spellPosition } from '../binlog/position.ts';
import { ROWS_FORMATS } from '../binlog/rows.ts';
import { type Statement, statementIn } from '../binlog/statements.ts';
import { type MysqlEvent, type Selection, TransactionChanges } from './changes.ts';

const STEP_BYTES = 1024 * 1024;
const MOST_XA_BYTES = 32 * 1024 * 1024;
/** A dump cannot start further into a file. */
const MOST_OFFSET = 2 ** 32 - 1;
const MariadbFlag = { standalone: 1, preparesXa: 64 } as const;
const IGNORABLE = 0x80;
/** Events that change no row: those about files and GTIDs, and the settings or the data of a statement that follows. */
const INERT = new Set([3, 5, 9, 11, 13, 14, 15, 17, 28, 29, 35, 36, 37, 160, 161, 163, 164]);

/** An XA transaction. Its rows are logged when it is prepared, and count only if it commits later. */
interface XaTransaction {
  readonly start: Position;
  xid?: string;
  /** Undefined once they are too many to hold. */
  events: BinlogEvent[] | undefined;
  bytes: number;
}

export class Transactions {
  /** `single` ends with its first statement, as DDL does. */
  #state: 'between' | 'single' | 'open' = 'between';
  #place: Position;
  #changes: TransactionChanges | undefined;
  #xa: XaTransaction | undefined;
  readonly #prepared = new Map<string, XaTransaction>();
  #step: MysqlEvent[] = [];
  #stepBytes = 0;
  /** Before `from`, only XA transactions are looked for. */
  #isCatchingUp: boolean;

  constructor(
    private readonly from: Position,
    private readonly selection: Selection,
    private readonly charsets: Charsets,
  ) {
    this.#place = from.prepared ?? from;
    this.#isCatchingUp = from.prepared !== undefined;
  }

  /** Gives at least one step. */
  async *read(events: Iterable<BinlogEvent>): AsyncGenerator<MysqlEvent[]> {
    yield* this.#readAll(events);
    yield this.#takeStep();
  }

  async *#readAll(events: Iterable<BinlogEvent>): AsyncGenerator<MysqlEvent[]> {
    for (const event of events) {
      const inner = await this.#read(event);
      if (inner !== undefined) yield* this.#readAll(inner);
      if (this.#stepBytes >= STEP_BYTES) yield this.#takeStep();
      if (this.#state !== 'between' || event.next === undefined) continue;
      const ddl = this.#changes?.ddl;
      this.#changes = undefined;
      if (ddl !== undefined) yield [...this.#takeStep(), ddl];
      this.#arriveAt(event.next);
    }
  }

  #arriveAt(place: Position): void {
    this.#place = place;
    this.#isCatchingUp &&= comparePositions(place, this.from) < 0;
    if (this.#isCatchingUp || place.offset > MOST_OFFSET) return;
    const [oldest] = this.#prepared.values();
    this.#step.push({ kind: 'position', position: spellPosition({ ...place, prepared: oldest?.start }) });
  }

  #takeStep(): MysqlEvent[] {
    const step = this.#step;
    [this.#step, this.#stepBytes] = [[], 0];
    return step;
  }

  #changesAt({ time }: BinlogEvent): TransactionChanges | undefined {
    if (this.#changes !== undefined || this.#isCatchingUp) return this.#changes;
    const position = `${this.#place.file}:${this.#place.offset}`;
    this.#changes = new TransactionChanges(
      this.selection,
      { id: position, position, time: 1000 * time },
      (event) => {
        this.#step.push(event);
        if ('bytes' in event) this.#stepBytes += event.bytes;
      },
    );
    return this.#changes;
  }

  /** Gives the events that this one stands for, if any. */
  async #read(event: BinlogEvent): Promise<Iterable<BinlogEvent> | undefined> {
    const { type, body } = event;
    if (type === EventType.tableMap || ROWS_FORMATS.has(type)) {
      if (this.#xa !== undefined) this.#hold(event);
      else if (type === EventType.tableMap) await this.#changesAt(event)?.map(event);
      else this.#changesAt(event)?.rows(event);
      return undefined;
    }
    switch (type) {
      case EventType.gtid:
      case EventType.anonymousGtid:
      case EventType.taggedGtid:
        return this.#begin('single');
      case EventType.mariadbGtid:
        return this.#begin(
          body[12]! & MariadbFlag.standalone ? 'single' : 'open',
          (body[12]! & MariadbFlag.preparesXa) !== 0,
        );
      case EventType.compressedTransaction:
        return eventsWithin(event);
      case EventType.query:
      case EventType.compressedQuery:
        return this.#statement(await this.#parse(event), event);
      case EventType.loadData:
        return this.#statement({ kind: 'write' }, event);
      case EventType.commit:
        this.#state = 'between';
        return undefined;
      case EventType.xaPrepare:
        return this.#prepare(event);
      case EventType.incident:
        this.#state = 'between';
        this.#changesAt(event)?.loseAll('the server says that its binary log lacks some changes');
        return undefined;
      default:
        if (INERT.has(type) || event.flags & IGNORABLE) return undefined;
        throw damaged(`it has an event of a kind that faucet does not know (${type})`);
    }
  }

  #begin(state: 'single' | 'open', isXa = false): undefined {
    if (this.#state === 'open') throw damaged(`a transaction at ${spellPosition(this.#place)} has no end`);
    this.#state = state;
    this.#xa = isXa ? { start: this.#place, events: [], bytes: 0 } : undefined;
  }

  async #parse(event: BinlogEvent): Promise<Statement> {
    try {
      return await statementIn(event, this.charsets);
    } catch (thrown) {
      if (thrown instanceof Unreadable) return { kind: 'write' };
      throw thrown;
    }
  }

  #statement(statement: Statement, event: BinlogEvent): Iterable<BinlogEvent> | undefined {
    const { kind } = statement;
    if (kind === 'begin' || kind === 'xaStart') return this.#begin('open', kind === 'xaStart');
    if (kind === 'xaEnd') {
      if (this.#xa !== undefined) this.#xa.xid = statement.xid;
      return undefined;
    }
    if (this.#state !== 'open' || kind === 'commit' || kind === 'rollback') {
      this.#state = 'between';
      this.#xa = undefined;
    }
    if (kind === 'xaCommit' || kind === 'xaRollback') {
      const prepared = this.#prepared.get(statement.xid);
      this.#prepared.delete(statement.xid);
      this.#state = 'between';
      return kind === 'xaCommit' ? this.#commitXa(prepared, event) : undefined;
    }
    if (this.#xa !== undefined) this.#hold(event);
    else this.#changesAt(event)?.statement(statement, event);
    return undefined;
  }

  #hold(event: BinlogEvent): void {
    const xa = this.#xa!;
    xa.bytes += event.body.length;
    const others = [...this.#prepared.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    if (xa.bytes + others > MOST_XA_BYTES) xa.events = undefined;
    xa.events?.push({ ...event, body: Buffer.from(event.body), next: undefined });
  }

  #prepare(event: BinlogEvent): Iterable<BinlogEvent> | undefined {
    const xa = this.#xa;
    [this.#xa, this.#state] = [undefined, 'between'];
    const isOnePhase = event.body[0] === 1;
    if (isOnePhase) return this.#commitXa(xa, event);
    if (xa?.xid !== undefined && xa.events !== undefined) this.#prepared.set(xa.xid, xa);
    return undefined;
  }

  #commitXa(xa: XaTransaction | undefined, event: BinlogEvent): Iterable<BinlogEvent> | undefined {
    if (xa?.events !== undefined) return xa.events;
    this.#changesAt(event)?.loseAll(
      'an XA transaction committed that was prepared before the read began, or is over 32 MiB',
    );
    return undefined;
  }
}
