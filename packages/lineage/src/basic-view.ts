import type { Batch, FaucetError, StoredField } from '@faucet/core';
import { columnLineageFacet, type InputField, schemaFacet } from './events/facets.ts';
import type { FieldCensus } from './fields/field-census.ts';
import { RunFields } from './fields/run-fields.ts';
import type { Flow } from './full/evidence.ts';
import type { Facet, Identity } from './model/events.ts';
import type { Report, RunView } from './model/run-view.ts';
import { includesColumnLineage, includesSchemas, type LineageSettings } from './settings/settings.ts';

/** Basic mode's view of a run: its sources and its sink, named by their URIs, and plain edges. */
export class BasicView implements RunView {
  readonly #fields: RunFields;
  readonly #followsFields: boolean;

  constructor(
    private readonly flow: Flow,
    private readonly settings: LineageSettings,
    private readonly namespace: string,
  ) {
    this.#fields = new RunFields(settings.sample_records);
    this.#followsFields = includesSchemas(settings) || includesColumnLineage(settings);
  }

  read(batch: Batch): void {
    if (this.#followsFields) this.#fields.read(batch);
  }

  written(batch: Batch, stored: readonly StoredField[]): void {
    if (this.#followsFields) this.#fields.written(batch, stored);
  }

  report(): Report {
    const { flow, settings, namespace } = this;
    const fields = this.#fields;
    const input = { namespace, name: flow.source.uriTemplate ?? flow.source.uri };
    const relations = new Map(
      flow.inputs.flatMap(({ path, relation }) =>
        relation ? [[path, { namespace, name: relation.source.uri }]] : [],
      ),
    );
    const others = new Set(
      [...relations.values()].map(({ name }) => name).filter((name) => name !== input.name),
    );
    const schemaOf = (census: FieldCensus): Facet | undefined =>
      includesSchemas(settings) && !census.isEmpty
        ? schemaFacet(census.fields().map(({ name, sampled }) => ({ name, type: sampled })))
        : undefined;
    const obstacle = includesColumnLineage(settings) && this.#whyNoEdges();
    const traced = obstacle === undefined && !fields.output.isEmpty;
    const columnLineage = traced ? columnLineageFacet(edgesOf(fields, input, relations)) : undefined;
    const hasUnused =
      (flow.row.notes?.source ?? flow.row.notes?.sink ?? settings.namespace_aliases) !== undefined;
    return {
      inputs: [
        { ...input, facets: { schema: schemaOf(fields.input) } },
        ...Array.from(others, (name) => ({ namespace, name, facets: {} })),
      ],
      outputs: [
        {
          namespace,
          name: flow.sink.uriTemplate ?? flow.sink.uri,
          facets: { schema: schemaOf(fields.output), columnLineage },
        },
      ],
      warnings: [
        ...flow.inputs.flatMap(({ relation }) => relation?.unknown ?? []),
        ...(obstacle ? [`Column lineage is left out: ${obstacle}.`] : []),
        ...(hasUnused
          ? ['Dataset blocks and lineage.namespace_aliases apply only with lineage.mode: full.']
          : []),
      ],
    };
  }

  messageOf(error: FaucetError): string {
    return error.message;
  }

  /** Names the step that keeps basic mode from giving column lineage, if there is one. */
  #whyNoEdges(): string | undefined {
    const { untracedBy } = this.#fields;
    const step = this.flow.row.transforms.find(({ definition }) => definition.restructures);
    if (step === undefined) return untracedBy && `${untracedBy} does not say where its fields come from`;
    const prospect =
      untracedBy === undefined
        ? 'mode: full would trace them'
        : `mode: full would need ${untracedBy} to declare its lineage`;
    return `the fields that come out of ${step.definition.type} depend on the data; ${prospect}`;
  }
}

function edgesOf(
  { input, output }: RunFields,
  dataset: Identity,
  relations: ReadonlyMap<string, Identity>,
): Map<string, InputField[]> {
  return new Map(
    output.fields().map(({ name, origins }) => {
      // A key alone would pass for the origin of a value that a lookup file gave, and that file is no input here.
      const isLookedUp = origins.some((origin) => origin.dataset !== undefined);
      const ofSource = origins.filter(
        (origin) => origin.dataset === undefined && !(isLookedUp && origin.kind === 'join'),
      );
      const columns = new Set(ofSource.map(({ column }) => column).filter((column) => input.has(column)));
      const ofRelations = origins.flatMap((origin) => {
        const relation = origin.kind !== 'join' && relations.get(origin.dataset?.path ?? '');
        return relation ? [{ ...relation, field: origin.column }] : [];
      });
      return [name, [...Array.from(columns, (field) => ({ ...dataset, field })), ...ofRelations]];
    }),
  );
}
