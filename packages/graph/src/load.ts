import { type BuildOptions, GraphBuilder } from './assembly/builder.ts';
import type { Graph } from './model/model.ts';
import { readDeclarations } from './sources/declared-edges.ts';
import { readEventChunks } from './sources/event-files.ts';
import { readMarquez } from './sources/marquez.ts';
import type { OnProblem, SourcedEvent } from './sources/sourced-event.ts';

export interface GraphSources extends BuildOptions {
  /** Event files, folders of them, YAML files of declared edges, and Marquez URLs. */
  readonly locations?: readonly string[];
  /** Events that are already at hand. */
  readonly events?: readonly SourcedEvent[];
  /** For Marquez. */
  readonly apiKey?: string;
  /** Stops the reading, at the next page or chunk. */
  readonly signal?: AbortSignal;
}

export async function loadGraph(sources: GraphSources, onProblem: OnProblem): Promise<Graph> {
  const builder = new GraphBuilder(onProblem, sources);
  for (const location of new Set(sources.locations)) {
    const isUrl = /^https?:\/\//i.test(location);
    if (!isUrl && /\.ya?ml$/i.test(location)) {
      for (const declaration of await readDeclarations(location, onProblem)) builder.declare(declaration);
      continue;
    }
    const chunks = isUrl ? readMarquez(location, sources.apiKey) : readEventChunks([location], onProblem);
    for await (const chunk of chunks) {
      sources.signal?.throwIfAborted();
      for (const event of chunk) builder.add(event);
    }
  }
  for (const event of sources.events ?? []) builder.add(event);
  return builder.build();
}
