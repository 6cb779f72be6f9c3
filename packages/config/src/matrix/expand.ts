import { checkDatasetNotes, datasetNotesOption } from '@faucet/core';
import { deepMerge } from '../document/merge.ts';
import {
  broken,
  childOf,
  isNull,
  itemsOf,
  mapNode,
  type Node,
  setChild,
  stringOf,
} from '../document/nodes.ts';
import { COMPONENT_SHAPES } from '../schema/config-shape.ts';
import { labelsOf, type RowLabels, tagsOf } from '../schema/labels.ts';
import { PARTITION_BLOCK, ROW_BLOCKS, type RowBlock } from '../schema/row-blocks.ts';
import { ANY_ROW } from '../tokens/substitution.ts';
import type { Checker, CheckScope } from '../validation/checker.ts';
import type { Services } from '../validation/resolver.ts';
import { type OrderedRow, orderRows } from './dependencies.ts';
import { parameterize } from './parent-parameters.ts';
import { checkParentTokens, TRANSFORM } from './parent-transforms.ts';
import { checkPartitionedRows, partitionTokensOf } from './partitioning.ts';
import { type EndpointKind, Templates, wrapperOf } from './templates.ts';

/** A row with its templates merged and its tokens resolved. */
export interface ResolvedRow extends OrderedRow {
  readonly source: Node;
  readonly transforms: readonly Node[];
  readonly sink: Node;
  readonly labels: RowLabels;
  readonly lineage: Node | undefined;
  /** Those that apply to it. */
  readonly blocks: ReadonlyMap<RowBlock, Node>;
}

function transformsOf(layer: Node | undefined): readonly Node[] {
  return itemsOf(childOf(layer, 'transforms'));
}

function over(inherited: readonly Node[], layer: Node | undefined): Node[] {
  const inherits = childOf(layer, 'inherit_transforms');
  return [
    ...(inherits?.kind === 'scalar' && inherits.value === false ? [] : inherited),
    ...transformsOf(layer),
  ];
}

/** Turns a checked outline into rows. */
export class MatrixExpansion {
  readonly #pipeline: Node;
  readonly #templates: Readonly<Record<EndpointKind, Templates>>;
  readonly #used = new Set<Node>();

  constructor(
    private readonly outline: Node,
    private readonly checker: Checker,
    private readonly services: Services,
  ) {
    const { catalog, faults } = services;
    this.#pipeline = childOf(outline, 'pipeline') ?? broken(outline.at);
    this.#templates = {
      source: new Templates('source', this.#pipeline, catalog, faults),
      sink: new Templates('sink', this.#pipeline, catalog, faults),
    };
  }

  async rows(): Promise<ResolvedRow[]> {
    const matrix = childOf(this.outline, 'matrix');
    const written = itemsOf(matrix);
    const implied = matrix?.kind === 'broken' ? matrix : mapNode(this.outline.at);
    const rows: ResolvedRow[] = [];
    for (const row of orderRows(written.length > 0 ? written : [implied], this.services.faults)) {
      rows.push(await this.#resolve(row, written.length > 0 ? row.id : undefined));
    }
    checkPartitionedRows(rows, this.services);
    await this.#checkTemplates();
    this.services.substitution.budget.close();
    return rows;
  }

  async #resolve(row: OrderedRow, blamedRow: string | undefined): Promise<ResolvedRow> {
    const blocks = await this.#blocksFor(row);
    const endpoint = async (kind: EndpointKind, hasTable = false): Promise<[Node, Node | undefined]> => {
      const template = this.#templates[kind].templateFor(row.node);
      const merged = this.#templates[kind].merge(template, childOf(row.node, kind));
      const scope = { row: row.id, hasClock: true, blamedRow };
      const resolved = await this.checker.check(merged, COMPONENT_SHAPES[kind], {
        ...scope,
        hasTable,
        parent: row.parent,
        partition: partitionTokensOf(blocks.get(PARTITION_BLOCK)),
      });
      const hasTimes = stringOf(childOf(blocks.get(PARTITION_BLOCK), 'kind')) === 'timestamp';
      parameterize(resolved, kind, hasTimes, this.services);
      const notes = await this.#notes(template, childOf(row.node, kind), scope);
      if (notes !== undefined && resolved.kind === 'map') setChild(resolved, 'dataset', notes);
      return [resolved, template];
    };
    const [source, sourceTemplate] = await endpoint('source');
    const transforms: Node[] = [];
    for (const step of over(over(transformsOf(this.#pipeline), sourceTemplate), row.node)) {
      this.#used.add(step);
      const scope = { row: row.id, parent: row.parent, hasClock: true };
      transforms.push(await this.checker.check(step, TRANSFORM.shape, scope));
      checkParentTokens(transforms.at(-1)!, this.services.faults);
    }
    const [sink] = await endpoint(
      'sink',
      source.kind === 'broken' || childOf(source, 'config', 'tables') !== undefined,
    );
    const labels = labelsOf(row.node, sourceTemplate, this.services.faults);
    return { ...row, source, transforms, sink, blocks, labels, lineage: await this.#lineageFor(row.id) };
  }

  async #blocksFor({ id, node, parent }: OrderedRow): Promise<Map<RowBlock, Node>> {
    const blocks = new Map<RowBlock, Node>();
    for (const block of ROW_BLOCKS) {
      const own = block.inRow && childOf(node, block.key);
      if (isNull(own) && block.inRow === 'replaces-or-disables') continue;
      if (block === PARTITION_BLOCK && parent !== undefined && own === undefined) continue;
      const written = own === undefined || isNull(own) ? this.#inherited(block) : own;
      if (written === undefined) continue;
      this.#used.add(written);
      blocks.set(block, await this.checker.checkRuled(written, block, { row: id, hasClock: block.hasClock }));
    }
    return blocks;
  }

  #inherited({ key, under }: RowBlock): Node | undefined {
    const written = childOf(under === 'top' ? this.outline : this.#pipeline, key);
    return isNull(written) ? undefined : written;
  }

  /** The row's `dataset:` block over its template's. */
  async #notes(
    template: Node | undefined,
    own: Node | undefined,
    scope: CheckScope,
  ): Promise<Node | undefined> {
    const [inherited, overlay] = [childOf(template, 'dataset'), childOf(own, 'dataset')];
    const merged = overlay === undefined ? inherited : deepMerge(inherited, overlay);
    if (merged === undefined || isNull(merged)) return undefined;
    const notes = await this.checker.check(merged, datasetNotesOption.shape, scope);
    this.checker.queueRules(notes, { options: datasetNotesOption, check: checkDatasetNotes });
    return notes;
  }

  async #lineageFor(row: string): Promise<Node | undefined> {
    const written = childOf(this.outline, 'lineage');
    if (written === undefined || isNull(written)) return undefined;
    const { lineage } = this.services.catalog;
    return this.checker.checkRuled(written, lineage, { row, hasClock: true, resolvesDefaults: true });
  }

  /** A slip in a template counts even while no row uses it, or every row overrides it. */
  async #checkTemplates(): Promise<void> {
    for (const { kind, byName } of Object.values(this.#templates)) {
      const scope = { row: ANY_ROW, parent: ANY_ROW, hasClock: true, partial: true } as const;
      for (const template of byName.values()) {
        tagsOf(template, this.services.faults);
        await this.checker.check(wrapperOf(template), COMPONENT_SHAPES[kind], {
          ...scope,
          partition: ANY_ROW,
          hasTable: kind === 'sink',
        });
        await this.#notes(template, undefined, scope);
      }
    }
    for (const step of [this.#pipeline, ...this.#templates.source.byName.values()].flatMap(transformsOf)) {
      if (!this.#used.has(step))
        await this.checker.check(step, TRANSFORM.shape, { row: ANY_ROW, parent: ANY_ROW, hasClock: true });
    }
    for (const block of ROW_BLOCKS) {
      const written = this.#inherited(block);
      if (written !== undefined && !this.#used.has(written))
        await this.checker.check(written, block.options.shape, { row: ANY_ROW, hasClock: block.hasClock });
    }
  }
}
