import { type BuildOptions, GraphBuilder } from './assembly/builder.ts';
import type { Graph } from './model/model.ts';
import { type Answers, answer, type Kind, type Question } from './questions/questions.ts';
import { LineageServer } from './remote/lineage-server.ts';
import { marquezPage, readMarquez } from './remote/marquez.ts';
import type { Intake } from './remote/protocol.ts';
import { Remote } from './remote/remote.ts';
import { readDeclarations } from './sources/declared-edges.ts';
import { readEventChunks } from './sources/event-files.ts';
import { RepeatParser } from './sources/repeats.ts';
import type { OnProblem, SourcedEvent } from './sources/sourced-event.ts';

export interface GraphSources extends BuildOptions {
  /** Event files, folders of them, YAML files of declared edges, and the URLs of lineage servers and of Marquez. */
  readonly locations?: readonly string[];
  /** Events that are already at hand. */
  readonly events?: readonly SourcedEvent[];
  /** For the URLs. */
  readonly apiKey?: string;
  readonly signal?: AbortSignal;
  /** Told of each lineage server among the locations. Without it, their dead letters are problems. */
  readonly onIntake?: (server: string, intake: Intake) => void;
}

/** Reads every source into one graph. If the only one is a lineage server, `askAlone` may spare the reading. */
async function fromSources<Result>(
  sources: GraphSources,
  onProblem: OnProblem,
  use: (graph: Graph) => Result,
  askAlone: ((server: LineageServer) => Promise<Result | null>) | undefined,
): Promise<Result> {
  const { events = [], apiKey, signal, onIntake } = sources;
  const locations = new Set(sources.locations);
  const builder = new GraphBuilder(onProblem, sources);
  const parser = new RepeatParser(builder.pool);
  const add = async (chunks: AsyncIterable<readonly SourcedEvent[]>): Promise<void> => {
    for await (const chunk of chunks) {
      signal?.throwIfAborted();
      for (const event of chunk) builder.add(event);
    }
  };
  for (const location of locations) {
    if (/^https?:\/\//i.test(location)) {
      const remote = await Remote.open(location, apiKey, signal);
      try {
        const first = await marquezPage(remote, 0);
        const { faucetProtocol } = first;
        const server =
          faucetProtocol === undefined ? undefined : new LineageServer(remote, faucetProtocol, onProblem);
        if (server && onIntake) onIntake(remote.shown, await server.intake());
        else await server?.reportDeadLetters();
        const result =
          server && locations.size === 1 && events.length === 0 ? await askAlone?.(server) : null;
        if (result) return result;
        await add(server?.events() ?? readMarquez(remote, first));
      } finally {
        await remote.close();
      }
    } else if (/\.ya?ml$/i.test(location))
      for (const declaration of await readDeclarations(location, onProblem)) builder.declare(declaration);
    else await add(readEventChunks([location], onProblem, (text) => parser.parse(text)));
  }
  for (const event of events) builder.add(event);
  return use(builder.build());
}

export function loadGraph(sources: GraphSources, onProblem: OnProblem): Promise<Graph> {
  const isCurrent = !sources.keepsEveryRun && sources.until === undefined;
  return fromSources(
    sources,
    onProblem,
    (graph) => graph,
    isCurrent ? (server) => server.graph() : undefined,
  );
}

export function ask<Of extends Kind>(
  sources: Omit<GraphSources, keyof BuildOptions>,
  question: Question<Of>,
  onProblem: OnProblem,
): Promise<Answers[Of]> {
  const any = question as Question;
  const keepsEveryRun = any.kind === 'runs' || any.kind === 'evidence';
  const until = any.kind === 'evidence' && any.asOf !== undefined ? Date.parse(any.asOf) : undefined;
  return fromSources(
    { ...sources, keepsEveryRun, until },
    onProblem,
    (graph) => answer(graph, question),
    // A server holds only the graph of today.
    until === undefined ? (server) => server.answer(question) : undefined,
  );
}
