import { armIdOf } from '../model/arm-id.ts';
import { mapAll, unique, without } from '../model/collections.ts';
import type { ObjectKey } from '../model/manifest.ts';
import type { Store } from '../model/ports.ts';
import type { Step } from './engine.ts';
import { readClaim, unclaim } from './table/claims.ts';
import { edgesTo, removeEdges } from './table/edges.ts';
import { unlock } from './table/locks.ts';
import { ALWAYS, IF_WAITING, poke, type Poke } from './table/poke.ts';
import { isGone, isId, type Owed, type Progress, type Target } from './table/row.ts';

const POKES_PER_RENEWAL = 200;

const IF_DELETING: Poke = { urgency: (row) => (row.deleting && !isGone(row) ? 'now' : undefined) };

export function owe(progress: Progress, { unclaim: id, ...lists }: Owed): void {
  if (id) progress.owed = { ...progress.owed, unclaim: id };
  for (const [name, targets] of Object.entries(lists) as [keyof typeof lists, Target[] | undefined][]) {
    if (targets?.length) progress.owed = { ...progress.owed, [name]: unique(progress.owed?.[name] ?? [], targets) };
  }
}

/** Whoever was overtaken may also have removed an edge that is needed, so those are written again. */
export function oweFormer(progress: Progress, now: number): void {
  const { former, edges, locks } = progress;
  if (!former || now < former.clearAt) return;
  owe(progress, { unlink: without(former.edges, edges), unlock: without(former.locks, locks) });
  Object.assign(progress, { former: undefined, relink: true });
}

/** Does what the row says is owed. Every part can be done twice. */
export async function payOwed(step: Step): Promise<void> {
  const { ports, lease } = step;
  const { owed } = lease.progress;
  if (!owed) return;
  const { store } = ports;
  const { key } = lease.row;

  await removeEdges(store, key, owed.unlink ?? []);
  if (owed.unclaim) await unclaim(store, { id: owed.unclaim, key });
  for (const scope of owed.unlock ?? []) await unlock(ports, scope, key);
  await pokeAll(step, await dependantsOf(store, owed.wakeWaiting ?? []), IF_WAITING);
  await pokeAll(step, await dependantsOf(store, owed.wakeAll ?? []), ALWAYS);
  await pokeAll(step, await managersOf(store, owed.released ?? []), IF_DELETING);
  lease.progress.owed = undefined;
}

async function pokeAll({ ports, lease, released }: Step, keys: ObjectKey[], poking: Poke): Promise<void> {
  const how: Poke = { ...poking, onDue: (stored) => released.set(stored.value.key, stored) };
  const others = unique(keys).filter((key) => key !== lease.row.key);
  for (let at = 0; at < others.length; at += POKES_PER_RENEWAL) {
    await lease.renewIfOld();
    await poke(ports, others.slice(at, at + POKES_PER_RENEWAL), how);
  }
}

export async function dependantsOf(store: Store, targets: readonly Target[]): Promise<ObjectKey[]> {
  // Everything in a group cites something within it, but only what cites the group itself waits for it.
  const reachOf = (target: Target): 'exact' | 'within' =>
    isId(target) && armIdOf(target).ancestors.length > 1 ? 'within' : 'exact';
  const edges = await mapAll(targets, (target) => edgesTo(store, target, reachOf(target)));
  return edges.flat().map(({ from }) => from);
}

/** The objects behind these targets, and behind what contains them. */
export async function managersOf(store: Store, targets: readonly Target[]): Promise<ObjectKey[]> {
  const ids = unique(targets.filter(isId).flatMap((id) => [id, ...armIdOf(id).ancestors.slice(0, -1)]));
  const claims = await mapAll(ids, (id) => readClaim(store, id));
  return [...targets.filter((target) => !isId(target)), ...claims.flatMap((claim) => claim?.key ?? [])];
}
