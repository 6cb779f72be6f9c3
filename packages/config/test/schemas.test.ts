import { option } from '@faucet/core';
import { Ajv } from 'ajv';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { configJsonSchema, configShape, jsonSchemaOf, validatorSources } from '../src/index.ts';
import { outlineShape } from '../src/schema/config-shape.ts';
import { validationSchemaOf } from '../src/schema/json-schema.ts';
import { compile } from '../src/validation/compile.ts';
import { catalog, withSource } from './support.ts';

const { components } = catalog;

describe('jsonSchemaOf', () => {
  it('has descriptions and defaults', () => {
    expect(jsonSchemaOf(components[0].options.shape, components)).toMatchObject({
      required: ['path'],
      additionalProperties: false,
      properties: {
        batch_size: { type: 'integer', description: 'Rows a batch.', default: 1000, maximum: 1_000_000 },
        null_values: { default: [] },
      },
    });
  });

  it('stands alone under strict Ajv, with components that nest', () => {
    const validate = new Ajv({ strictTypes: true }).compile(
      jsonSchemaOf(catalog.lineage.options.shape, components),
    );
    const block = (inner) => ({
      namespace: 'n',
      transport: { type: 'composite', config: { transports: [inner] } },
    });
    const transports = [{ type: 'file', config: { path: 'p' } }, { type: 'file' }, { type: 'nope' }];
    expect(transports.map((each) => validate(block(each)))).toEqual([true, false, false]);
    expect(new Ajv().validateSchema(jsonSchemaOf(configShape(catalog), components))).toBe(true);
  });
});

describe('configJsonSchema', () => {
  const validate = new Ajv({ strictTypes: false, inlineRefs: false, code: { optimize: false } }).compile(
    configJsonSchema(catalog),
  );
  const tokens = [
    'batch_size: ${env:N}',
    'has_headers: $<env:B>',
    'compression: ${env:C}',
    'null_values: [NULL, 1]',
    'delimiter:',
  ];

  it.each([
    [true, withSource('csv', ['path: 2024', ...tokens])],
    [
      true,
      withSource('csv', ['batch_size: 1'], 'matrix: [{source: {config: {path: a}}, sink: {type: jsonl}}]'),
    ],
    [
      true,
      withSource(
        'db',
        ['url: u', 'auth: {type: bearer}'],
        'matrix: [{source: {type: db, config: {url: null}}}]',
      ),
    ],
    [true, 'pipeline: {sources: {a: {type: csv}}, sink: {type: stdout, config: }, transforms: }'],
    [true, 'extends: base.yaml'],
    [true, 'extends: [a.yaml]\npipeline: {source: {config: {batch_size: 1}}, sink: {type: jsonl}}'],
    [
      true,
      withSource('csv', ['batch_size: 1'], 'profiles: {dev: {pipeline: {source: {config: {path: a}}}}}'),
    ],
    [false, 'name: a'],
    [false, 'extends: base.yaml\npipelin: {}'],
    [false, withSource('csv', ['path: a'], 'profiles: {dev: {execution: {nope: 1}}}')],
    [false, withSource('csv', ['batch_size: 1'])],
    [false, withSource('csv', ['path: a', 'batch_size: many'])],
    [false, withSource('csv', ['path: a', 'compression: zip'])],
    [false, withSource('csv', ['path: a'], '  transforms: [{type: select}]')],
    [false, withSource('csv', ['path: a'], 'matrix: [{sink: {type: jsonl, config: {pth: a}}}]')],
    [false, 'pipeline: {sources: {a: {type: csv, config: {url: u}}}}'],
  ])('gives %s for case %#', (valid, text) => {
    expect(validate(parse(text))).toBe(valid);
  });
});

describe('precompiled validators', () => {
  it('cover what loading validates, import nothing, and agree with Ajv', async () => {
    const sources = await validatorSources(catalog);
    expect([...sources.values()].join()).not.toMatch(/require\(|import /);
    const load = (source) => new Function('module', `${source}; return module.exports`)({});
    const wrappers = ['source', 'sink', 'transform'].map((kind) => option.component('', kind));
    const declared = [catalog.lineage.options, ...wrappers, ...components.map((each) => each.options)];
    for (const shape of [outlineShape(catalog), ...declared.map((each) => each.shape)]) {
      const schema = validationSchemaOf(shape, components);
      const [built, fresh] = [load(sources.get(JSON.stringify(schema))), compile(schema)];
      const data = { path: '', type: 'x', delimiter: 300, auth: { type: 'bearer' }, nope: 1 };
      expect(built(data)).toBe(fresh(data));
      expect(built.errors).toEqual(fresh.errors.map(({ schemaPath: _, ...rest }) => rest));
      expect(built.errors).not.toHaveLength(0);
    }
  });
});
