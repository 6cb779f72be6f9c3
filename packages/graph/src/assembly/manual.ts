import { asFaucetError } from '@faucet/core';
import type { DatasetRegistry } from '../history/dataset-registry.ts';
import type { Name } from '../model/model.ts';
import { findNamed } from '../model/names.ts';
import type { Declaration } from '../sources/declared-edges.ts';
import type { OnProblem } from '../sources/sourced-event.ts';
import type { Definition } from './definition.ts';

const MANUAL = 'manual';

/** The reported jobs with the declared ones. A run or a static event outranks a declaration of its job. */
export function withDeclarations(
  reported: readonly Definition[],
  declarations: readonly Declaration[],
  datasets: DatasetRegistry,
  onProblem: OnProblem,
): readonly Definition[] {
  if (declarations.length === 0) return reported;
  const identities = datasets.resolve();
  const named = (dataset: Name | string): Name => {
    const { namespace, name } =
      typeof dataset === 'string' ? findNamed(identities, dataset, 'dataset') : dataset;
    return { namespace, name };
  };
  const definitions = [...reported];
  for (const declaration of declarations) {
    try {
      declare(definitions, declaration, declaration.inputs.map(named), declaration.outputs.map(named));
    } catch (thrown) {
      onProblem({ location: declaration.location, message: asFaucetError(thrown).message });
    }
  }
  return definitions;
}

function declare(definitions: Definition[], declaration: Declaration, inputs: Name[], outputs: Name[]): void {
  const { job, reason, confirmed, author, owners } = declaration;
  const namesakes = definitions.filter(({ namespace, name }) =>
    typeof job === 'string' ? name === job : name === job.name && namespace === job.namespace,
  );
  const known = namesakes.length === 1 ? namesakes[0] : undefined;
  if (known?.evidence === 'run' || known?.evidence === 'static') return;
  const earlier = known?.evidence === 'manual' ? known : undefined;
  const ownership = owners.length === 0 ? known?.job.ownership : { owners: owners.map((name) => ({ name })) };
  const { namespace, name } = known ?? (typeof job === 'string' ? { namespace: MANUAL, name: job } : job);
  definitions[known === undefined ? definitions.length : definitions.indexOf(known)] = {
    namespace,
    name,
    histories: known?.histories ?? [],
    evidence: 'manual',
    time: Date.parse(confirmed),
    manual: leastCertain(earlier?.manual, { reason, confirmed, author }),
    job: { ...(known?.job ?? { engine: MANUAL }), ownership },
    inputs: [...(earlier?.inputs ?? []), ...inputs],
    outputs: [...(earlier?.outputs ?? []), ...outputs],
    former: [],
    runs: known?.runs ?? [],
  };
}

/** A job that is declared in several entries is as old as the oldest, and has an author only if each does. */
function leastCertain(earlier: Definition['manual'], later: Definition['manual']): Definition['manual'] {
  if (earlier === undefined || later === undefined) return later;
  const oldest = earlier.confirmed < later.confirmed ? earlier : later;
  return { ...oldest, author: earlier.author && later.author && oldest.author };
}
