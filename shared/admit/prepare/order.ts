import { factsOf, factsOfType } from '../../catalog/facts.ts';
import type { ImpliedOrder } from '../../catalog/facts/types.ts';
import { KINDS, type Kind } from '../../catalog/kinds.ts';
import { destinationsOf } from '../../mapping/outputs.ts';
import { hasType, sameId } from '../../model/arm-id.ts';
import { mapAll, unique } from '../../model/collections.ts';
import { textAt, type JsonObject } from '../../model/json.ts';
import { ANNOTATIONS, labelOf, parseKey, type ObjectKey } from '../../model/manifest.ts';
import type { Ports } from '../../model/ports.ts';
import { followKey, mayBlock, isResource, targetsOf, type Need } from '../../reconcile/index.ts';
import { entryOfDestination, holderOf, isId, lifeOf, listLiveRows, type ObjectRow } from '../../state/index.ts';
import { annotationPath } from './annotations.ts';
import { findProducer } from './data.ts';
import type { Entry, Overlay } from './overlay.ts';
import { templateIfAny } from './placement.ts';

type Namespaces = Ports['namespaces'];

export async function needsOf(overlay: Overlay, row: ObjectRow): Promise<Need[]> {
  const entry = overlay.entries.get(row.key);
  if (row.deleting || (entry?.flawed && isResource(row.manifest) && !templateIfAny(entry))) return [];
  if (isResource(row.manifest)) return (await overlay.resolve(row)).needs;
  const followed = await mapAll([...(row.after ?? []), ...(row.parts ?? [])], (key) => followKey(overlay, key));
  return followed.flatMap(({ needs }) => needs);
}

export function objectsAmong(needs: readonly Need[], own: ObjectKey): ObjectKey[] {
  return unique(needs.map(({ name }) => name)).filter((name) => !isId(name) && name !== own);
}

/** Resolves the request's references, and adds the dependencies that no reference states. */
export async function link(overlay: Overlay, namespaces: Namespaces): Promise<void> {
  overlay.forget();
  await mapAll(overlay.declared, ({ row }) => needsOf(overlay, row));
  for (const { row } of overlay.declared) {
    for (const { state, entry } of await needsOf(overlay, row)) {
      const producer =
        state === 'valueless' && entry && !(await overlay.output(entry)) && (await findProducer(overlay, entry));
      if (!producer) continue;
      overlay.outputs.set(entry, { producer });
    }
    if ((await needsOf(overlay, row)).some(({ state }) => state === 'valueless')) overlay.forget(row.key);
    const needs = await needsOf(overlay, row);
    for (const target of targetsOf(needs)) overlay.cite(target, row.key);
    // Until the producer has written the value, no stored row names the producer, so record it as an implied
    // dependency.
    const awaited = await mapAll(needs, async ({ state, entry }) =>
      state === 'valueless' && entry ? (await overlay.output(entry))?.producer : undefined,
    );
    if (awaited.some(Boolean)) row.implied = unique(awaited.filter((key) => key !== undefined));
  }
  for (const { row, flawed } of overlay.declared) {
    const { waitsFor = [] } = factsOf(row.progress.armId ?? '');
    for (const order of flawed ? [] : waitsFor) await addImpliedOrder(overlay, namespaces, row, order);
  }
  for (const kind of KINDS) {
    const { waitsFor } = factsOfType(kind.armType);
    if (waitsFor) await reorderStored(overlay, namespaces, kind, waitsFor);
  }
}

/** Empty for a manifest that could not be read. */
export async function wantedOf(overlay: Overlay, row: ObjectRow): Promise<JsonObject> {
  return overlay.entries.get(row.key)?.flawed ? {} : (await overlay.resolve(row)).wanted;
}

async function goesFirst(overlay: Overlay, row: ObjectRow, { type, picks }: ImpliedOrder): Promise<boolean> {
  if (row.deleting || !hasType(row.progress.armId ?? '', type)) return false;
  return !picks || picks(await wantedOf(overlay, row));
}

/** An object that was submitted earlier, and is not created yet, must also wait for what this request brings. */
async function reorderStored(
  overlay: Overlay,
  namespaces: Namespaces,
  { group, kind }: Kind,
  orders: readonly ImpliedOrder[],
): Promise<void> {
  const touched = new Set<string>();
  for (const { row } of overlay.declared) {
    for (const order of orders) {
      const isCopied = order.copied && hasType(row.progress.armId ?? '', order.copied.from);
      if (isCopied || (await goesFirst(overlay, row, order))) touched.add(row.manifest.metadata.namespace);
    }
  }
  for (const namespace of touched) {
    for (const stored of await listLiveRows(overlay.store, namespace, `${group}/${kind}/`)) {
      if (lifeOf(stored) || stored.deleting || overlay.entries.has(stored.key) || overlay.vacated.has(stored.key))
        continue;
      const waiter = { ...stored };
      for (const order of orders) await addImpliedOrder(overlay, namespaces, waiter, order);
      if (waiter.implied && waiter.implied !== stored.implied) overlay.reordered.set(waiter.key, waiter.implied);
    }
  }
}

/** Makes `waiter` wait for the objects that one of its kind's `waitsFor` describes. */
async function addImpliedOrder(
  overlay: Overlay,
  namespaces: Namespaces,
  waiter: ObjectRow,
  order: ImpliedOrder,
): Promise<void> {
  const { via, through, copied } = order;
  const own = targetsOf((await needsOf(overlay, waiter)).filter(({ implied }) => !implied));
  const between = await managersOf(overlay, through ? own.filter((id) => hasType(id, through)) : []);
  const further = await mapAll(between, async (row) => targetsOf(await needsOf(overlay, row)));
  const sharedIds = via(await wantedOf(overlay, waiter), unique(own, ...further));
  if (sharedIds.length === 0) return;

  const citing = await mapAll(sharedIds, async (id) => {
    const rows = await mapAll(await overlay.citing(id), (key) => overlay.row(key));
    return rows.filter((row) => row && mayBlock(row, waiter, id, namespaces.scopesOf(row.manifest.metadata.namespace)));
  });
  const keys = citing.flat().flatMap((row) => row?.key ?? []);
  if (copied)
    keys.push(...(await copiersOf(overlay, await managersOf(overlay, sharedIds), order.type, copied.property)));
  const onlyOwnRequest = order.isForCreation && waiter.progress.exists && lifeOf(waiter)?.existed;
  const first = await mapAll(unique(keys), async (key) => {
    if (onlyOwnRequest && !overlay.entries.get(key)?.document) return [];
    const row = await overlay.row(key);
    return row && (await goesFirst(overlay, row, order)) ? [key] : [];
  });
  await addImplied(overlay, waiter, first.flat());
}

/** Makes `waiter` wait for these objects, except those that depend on it. */
export async function addImplied(overlay: Overlay, waiter: ObjectRow, keys: readonly ObjectKey[]): Promise<void> {
  const first: ObjectKey[] = [];
  for (const key of keys) if (!(await reaches(overlay, key, waiter.key))) first.push(key);
  if (first.length === 0) return;
  waiter.implied = unique(waiter.implied ?? [], first);
  overlay.forget(waiter.key);
}

async function managersOf(overlay: Overlay, ids: readonly string[]): Promise<ObjectRow[]> {
  return (await mapAll(ids, (id) => overlay.claimant(id))).filter((row) => row !== undefined);
}

/**
 * The objects that read what `sources` export, and the request's objects that give the same value of `property`
 * literally.
 */
async function copiersOf(overlay: Overlay, sources: ObjectRow[], type: string, property: string): Promise<ObjectKey[]> {
  const values = sources.map(({ progress }) => textAt(progress.azure, property));
  const ofType = overlay.declared.filter(({ row }) => hasType(row.progress.armId ?? '', type));
  const copying = await mapAll(ofType, async ({ row }) => {
    const value = textAt(await wantedOf(overlay, row), 'properties', property);
    return values.some((known) => sameId(known, value)) ? [row.key] : [];
  });
  return [...(await mapAll(sources, (row) => readersOf(overlay, row))), ...copying].flat();
}

/**
 * Finds readers through the ConfigMap or Secret that they cite, since one that was stored before its producer has no
 * edge to the producer.
 */
async function readersOf(overlay: Overlay, producer: ObjectRow): Promise<ObjectKey[]> {
  if (overlay.entries.get(producer.key)?.flawed) return [];
  const entries = destinationsOf(producer.manifest).map((to) => entryOfDestination(producer.manifest, to));
  const keys = await mapAll(unique(entries.map(holderOf)), (holder) => overlay.citing(holder));
  const readers = await mapAll(unique(keys.flat()), async (key) => {
    const row = await overlay.row(key);
    return row && (await needsOf(overlay, row)).some(({ entry }) => entry && entries.includes(entry)) ? [key] : [];
  });
  return readers.flat();
}

async function reaches(overlay: Overlay, from: ObjectKey, to: ObjectKey): Promise<boolean> {
  const seen = new Set([from]);
  for (const key of seen) {
    const row = await overlay.row(key);
    for (const next of row ? objectsAmong(await needsOf(overlay, row), key) : []) seen.add(next);
  }
  return seen.has(to);
}

/** The declared entries, each after what it depends on. A cycle is reported with its path, stored objects included. */
export async function inOrder(overlay: Overlay): Promise<Entry[]> {
  const ordered: Entry[] = [];
  const done = new Set<ObjectKey>();
  const trail = new Map<ObjectKey, Need | undefined>();
  const visit = async (key: ObjectKey): Promise<void> => {
    if (trail.has(key)) return reportCycle(overlay, [...trail].slice([...trail.keys()].indexOf(key)));
    const row = done.has(key) ? undefined : await overlay.row(key);
    done.add(key);
    if (!row) return;
    const followed = new Set<string>();
    for (const need of await needsOf(overlay, row)) {
      if (isId(need.name) || followed.has(need.name) || (need.name === key && need.state === 'ready')) continue;
      followed.add(need.name);
      trail.set(key, need);
      await visit(need.name);
    }
    trail.delete(key);
    const entry = overlay.entries.get(key);
    if (entry?.document) ordered.push(entry);
  };
  for (const { row } of overlay.declared) await visit(row.key);
  return ordered;
}

function reportCycle(overlay: Overlay, cycle: [ObjectKey, Need | undefined][]): void {
  const at = cycle.findIndex(([key]) => overlay.entries.get(key)?.document);
  const [key, need] = cycle[at] ?? [];
  const entry = key === undefined ? undefined : overlay.entries.get(key);
  if (!entry) return;
  const labels = [...cycle.slice(at), ...cycle.slice(0, at + 1)].map(([each]) => labelOf(parseKey(each)));
  const shown = labels.length > 20 ? [...labels.slice(0, 10), '…', ...labels.slice(-10)] : labels;
  overlay.report(entry, need?.path ?? annotationPath(ANNOTATIONS.dependsOn), {
    code: 'Cycle',
    message: `These wait for each other in a cycle: ${shown.join(' -> ')}.`,
    fix: 'Remove one of the references. If both are needed, put one in a child object of its own.',
  });
}
