import { datasetNotesOption, NOTIFICATIONS, option } from '@faucet/core';
import type { Catalog } from '../schema/catalog.ts';
import { outlineShape, SLA } from '../schema/config-shape.ts';
import { validationSchemaOf } from '../schema/json-schema.ts';
import { ROW_BLOCKS } from '../schema/row-blocks.ts';
import { PARAMS } from '../tokens/params.ts';

/** The module of each validator that loading a config can need, by the JSON text of its schema. */
export async function validatorSources(catalog: Catalog): Promise<Map<string, string>> {
  const { compileToSource } = await import('./compile.ts');
  const shapes = [
    outlineShape(catalog),
    catalog.lineage.options.shape,
    catalog.auth.options.shape,
    datasetNotesOption.shape,
    ...(['source', 'sink', 'transform'] as const).map((kind) => option.component('', kind).shape),
    PARAMS.shape,
    NOTIFICATIONS.shape,
    SLA.shape,
    ...ROW_BLOCKS.map((each) => each.options.shape),
    ...catalog.components.map((each) => each.options.shape),
  ];
  const schemas = shapes.map((shape) => validationSchemaOf(shape, catalog.components));
  return new Map(schemas.map((schema) => [JSON.stringify(schema), compileToSource(schema)]));
}
