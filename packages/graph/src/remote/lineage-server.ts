import { counted, FaucetError } from '@faucet/core';
import type { Graph } from '../model/model.ts';
import type { Answers, Kind, Question } from '../questions/questions.ts';
import type { JsonObject } from '../sources/json.ts';
import type { OnProblem, SourcedEvent } from '../sources/sourced-event.ts';
import { type PackedTrace, unpackTrace } from './packed-trace.ts';
import { type Intake, NOT_FORWARDED, PROTOCOL, ROUTES, type Skipped } from './protocol.ts';
import { API_HINT, type Remote } from './remote.ts';

/** A `faucet lineage serve`. */
export class LineageServer {
  constructor(
    private readonly remote: Remote,
    protocol: unknown,
    private readonly onProblem: OnProblem,
  ) {
    if (protocol !== PROTOCOL)
      throw new FaucetError('READ_FAILED', `${remote.shown} is a faucet whose answers this one cannot read`, {
        hint: 'Use the same version of faucet as the server.',
      });
  }

  async #part<Part>(key: string, ...request: Parameters<Remote['request']>): Promise<Part> {
    const { shown } = this.remote;
    const body: JsonObject = await this.remote.request(...request);
    if (body[key] === undefined)
      throw new FaucetError('READ_FAILED', `${shown} answered with no ${key}`, { hint: API_HINT });
    const { count = 0, examples = [] } = (body.skipped ?? {}) as Partial<Skipped>;
    for (let nth = 0; nth < count; nth++) {
      const { location, message } = examples[nth] ?? { location: 'event', message: 'it cannot be read' };
      this.onProblem({ location: `${shown} ${location}`, message });
    }
    return body[key] as Part;
  }

  /** Null if the answer rests on more runs than the server will hold at once. */
  async answer<Of extends Kind>(question: Question<Of>): Promise<Answers[Of] | null> {
    const sent = await this.#part('answer', ROUTES.answers, {}, question);
    return (question.kind === 'trace' ? unpackTrace(sent as PackedTrace) : sent) as Answers[Of] | null;
  }

  graph(): Promise<Graph> {
    return this.#part('graph', ROUTES.graph);
  }

  intake(): Promise<Intake> {
    return this.#part('intake', ROUTES.intake);
  }

  /** Each is a problem, as the same line of a file would be: it may have been a failure, or a reader of a dataset. */
  async reportDeadLetters(): Promise<void> {
    for (const { fault, count } of (await this.intake()).deadLetters) {
      if (fault.endsWith(NOT_FORWARDED)) continue;
      const problem = {
        location: `${counted(count, 'dead letter')} of ${this.remote.shown}`,
        message: fault,
      };
      for (let nth = 0; nth < count; nth++) this.onProblem(problem);
    }
  }

  /** Its log, up to the event that was the latest when this began. */
  async *events(): AsyncGenerator<SourcedEvent[]> {
    interface Page {
      readonly head: number;
      readonly events: readonly [position: number, event: Record<string, unknown>][];
    }
    for (let after = 0, end: number | undefined; after < (end ?? 1); ) {
      const { head, events }: Page = await this.#part('page', ROUTES.events, { after });
      if (events.length === 0) return;
      end ??= head;
      after = events.at(-1)![0];
      yield events.map(([position, event]) => ({
        event,
        location: `${this.remote.shown} event ${position}`,
      }));
    }
  }
}
