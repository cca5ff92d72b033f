// A plan lists only the objects of its request, but applying it can also cause writes or deletions by other stored
// objects. These are found through their edges and claims, as the engine finds them.
import { destinationsOf, EVERY_KEY } from '../mapping/outputs.ts';
import { findingAt, type Finding } from '../model/finding.ts';
import { canonical, documentOf, isWithin, labelOf, listed, mapAll, parseKey, unique, without } from '../model/index.ts';
import type { ObjectKey, PlannedResource } from '../model/index.ts';
import { dependantsOf, isResource, managersOf, type Need } from '../reconcile/index.ts';
import { entryName, entryOfDestination, holderOf, isData, isId, isReadOnly, isReady } from '../state/index.ts';
import { targetOf, type ObjectRow } from '../state/index.ts';
import { changedKeys } from './plan-values.ts';
import { needsOf } from './prepare/order.ts';
import type { Entry, Overlay } from './prepare/overlay.ts';

const MOST_NAMED = 20;

type Effect = Pick<PlannedResource, 'action' | 'writes'>;

/** The objects outside the request that may be written or deleted because of this entry, once it has been planned. */
export async function othersAffectedBy(overlay: Overlay, entry: Entry, effect: Effect): Promise<ObjectRow[]> {
  const { row, stored, action, document } = entry;
  // A plan of the stored objects has no request and already shows every object, so there are no others.
  if (!overlay.entries.has(row.key)) return [];
  const wasReady = stored?.key === row.key && !stored.deleting && isReady(stored);
  const mayBecomeReady =
    effect.action === 'create' || (!wasReady && (action !== 'unchanged' || effect.writes.length > 0));
  const first = [
    ...(await deletionsFreed(overlay, stored?.progress.holds ?? [], row.deleting ? [] : row.progress.holds)),
    ...(document && mayBecomeReady ? await waitersFor(overlay, row) : []),
    ...(document ? await readersOf(overlay, await changedValues(overlay, entry, effect)) : []),
  ];
  const found = new Map(first.map((other) => [other.key, other]));
  for (const other of found.values()) {
    if (!other.deleting && isReady(other)) continue;
    const next = other.deleting ? deletionsFreed(overlay, other.progress.holds, []) : waitersFor(overlay, other);
    for (const each of await next) found.set(each.key, each);
  }
  return [...found.values()].filter(({ manifest }) => isResource(manifest) && !isReadOnly(manifest));
}

async function outsiders(overlay: Overlay, keys: readonly ObjectKey[]): Promise<ObjectRow[]> {
  const others = unique(keys).filter((key) => !overlay.entries.has(key));
  return (await mapAll(others, (key) => overlay.row(key))).filter((row) => row !== undefined);
}

async function needing(overlay: Overlay, rows: ObjectRow[], isIt: (need: Need) => boolean): Promise<ObjectRow[]> {
  return (await mapAll(rows, async (row) => ((await needsOf(overlay, row)).some(isIt) ? [row] : []))).flat();
}

/** Pending deletions that are unblocked when an object's holds change from `before` to `after`. */
async function deletionsFreed(overlay: Overlay, before: string[], after: string[]): Promise<ObjectRow[]> {
  const held = await outsiders(overlay, await managersOf(overlay.store, without(before, after)));
  return held.filter((row) => row.deleting && !after.some((hold) => isWithin(hold, targetOf(row))));
}

async function waitersFor(overlay: Overlay, row: ObjectRow): Promise<ObjectRow[]> {
  const target = targetOf(row);
  const dependants = await outsiders(overlay, await dependantsOf(overlay.store, unique([row.key, target])));
  const isForIt = ({ name, entry }: Need): boolean =>
    isId(name) ? isWithin(name, target) : name === row.key && !entry;
  const unready = dependants.filter((other) => !isReady(other));
  const replaced = dependants.filter(({ deleting, successors }) => deleting && successors?.includes(row.key));
  return [...(await needing(overlay, unready, isForIt)), ...replaced];
}

/** The entries of ConfigMaps and Secrets that get, or may get, new values. */
async function changedValues(overlay: Overlay, entry: Entry, { writes }: Effect): Promise<string[]> {
  const { key, manifest } = entry.row;
  if (isData(manifest)) return changedKeys(entry).map((name) => entryName(key, name));
  if (!isResource(manifest)) return [];
  const isTouched = writes.length > 0 || canonical(manifest.spec) !== canonical(entry.stored?.manifest.spec);
  const changed = await mapAll(destinationsOf(manifest), async (destination) => {
    const name = entryOfDestination(manifest, destination);
    // A plan fetches no secrets and does not know an exported map's keys, so assume that they change whenever their
    // producer does.
    if (destination.kind === 'Secret' || destination.key === EVERY_KEY) return isTouched ? [name] : [];
    const value = overlay.outputs.get(name)?.value;
    const isSame = value === undefined ? !isTouched : value === (await overlay.stored.output(name))?.value;
    return isSame ? [] : [name];
  });
  return changed.flat();
}

async function readersOf(overlay: Overlay, changed: readonly string[]): Promise<ObjectRow[]> {
  const holders = unique(changed.map(holderOf));
  const citing = await outsiders(overlay, (await mapAll(holders, (holder) => overlay.citing(holder))).flat());
  // A reference without an entry reads every key.
  return needing(overlay, citing, ({ name, entry, path }) =>
    entry ? changed.includes(entry) || changed.includes(entryName(name, EVERY_KEY)) : !!path && holders.includes(name),
  );
}

/** Plans are published, so only objects of the entry's own namespace are named. */
export function warnOfOthers({ row, document = documentOf(row.manifest) }: Entry, others: ObjectRow[]): Finding[] {
  const warn = (rows: ObjectRow[], what: string, fix: string): Finding[] => {
    if (rows.length === 0) return [];
    const own = rows.filter(({ manifest }) => manifest.metadata.namespace === row.manifest.metadata.namespace);
    const labels = own.map(({ key }) => labelOf(parseKey(key))).sort();
    const names = listed(own.length < rows.length ? ['objects in other namespaces', ...labels] : labels, MOST_NAMED);
    const message = `This may also set off ${what} ${names}, which this plan does not show.`;
    return [findingAt(document, ['metadata', 'name'], { severity: 'warning', code: 'AffectsOthers', message, fix })];
  };
  const [leaving, staying] = [others.filter(({ deleting }) => deleting), others.filter(({ deleting }) => !deleting)];
  return [
    ...warn(leaving, 'the waiting deletion of', 'To keep one, apply its manifest again first.'),
    ...warn(staying, 'writes to', 'Add their manifests to see what would change in Azure.'),
  ];
}
