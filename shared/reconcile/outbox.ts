import { armIdOf, isOutermost, mapAll, unique, type ObjectKey, type Store } from '../model/index.ts';
import * as state from '../state/index.ts';
import {
  ALWAYS,
  isGone,
  isId,
  isReady,
  watchesOthers,
  type Enqueuing,
  type Lease,
  type Target,
} from '../state/index.ts';
import type { Engine } from './engine.ts';

const KEYS_PER_RENEWAL = 200;

/**
 * Wakes dependants that are waiting. A leased row counts, since it may be about to wait. So does an object that only
 * reads the resource, since events of our own writes are dropped.
 */
const IF_WAITING: Enqueuing = {
  urgency: (row) => {
    const isWaiting = !isReady(row) && !state.awaitsLeader(row);
    return !isGone(row) && (row.lease || isWaiting || watchesOthers(row)) ? 'now' : undefined;
  },
};
const IF_DELETING: Enqueuing = { urgency: (row) => (row.deleting && !isGone(row) ? 'now' : undefined) };

/** Stores the row's outbox, and carries it out. Every part is idempotent, so a crash part-way is safe. */
export async function flushOutbox(
  { ports, cachedRows }: Pick<Engine, 'ports' | 'cachedRows'>,
  lease: Lease,
): Promise<void> {
  const { store } = ports;
  const { key } = lease.row;
  if (!lease.progress.outbox) return;
  const {
    unlink = [],
    unclaim,
    unlock = [],
    withdraw = [],
    wakeWaiting = [],
    wakeAll = [],
    released = [],
    wake = [],
    hint = [],
  } = lease.progress.outbox;
  const enqueue = async (keys: ObjectKey[], how: Enqueuing): Promise<void> => {
    const others = unique(keys).filter((other) => other !== key);
    const caching: Enqueuing = { ...how, onDue: (stored) => cachedRows.set(stored.value.key, stored) };
    for (let at = 0; at < others.length; at += KEYS_PER_RENEWAL) {
      await lease.renewIfOld();
      await state.enqueue(ports, others.slice(at, at + KEYS_PER_RENEWAL), caching);
    }
  };

  // Each save confirms that the lease is still held. The first also stores the outbox, before any of it is done.
  if (unlink.length > 0) await state.removeEdges(store, { from: key, targets: unlink }, () => lease.save());
  if (lease.progress.outbox !== lease.stored.value.progress.outbox) await lease.save();
  if (unclaim) await state.unclaim(store, { id: unclaim, key }, () => lease.save().then(() => true));
  // Unlocking is frequent, so save a table write: confirm the lease only if our clock shows under half of it left.
  for (const scope of unlock) await state.unlock(ports, { scope, key }, () => lease.renewIfOld());
  for (const entry of withdraw) await state.withdrawOutput(store, { entry, key }, () => lease.save());
  await enqueue(await dependantsOf(store, wakeWaiting), IF_WAITING);
  await enqueue([...wake, ...(await dependantsOf(store, unique(wakeAll, withdraw.map(state.holderOf))))], ALWAYS);
  await enqueue(await managersOf(store, released), IF_DELETING);
  await enqueue(hint, { urgency: () => 'hint' });
  lease.progress = { ...lease.progress, outbox: undefined };
}

export async function dependantsOf(store: Store, targets: readonly Target[]): Promise<ObjectKey[]> {
  // Everything in a group cites something within it, but only what cites the group itself waits for it.
  const isResource = (target: Target): boolean => isId(target) && !isOutermost(target);
  return (
    await mapAll(targets, (target) => state.citing(store, target, isResource(target) ? 'within' : 'exact'))
  ).flat();
}

/** The objects that manage these targets, or their ancestors. */
export async function managersOf(store: Store, targets: readonly Target[]): Promise<ObjectKey[]> {
  const ids = unique(targets.filter(isId).flatMap((id) => [id, ...armIdOf(id).ancestors.slice(0, -1)]));
  const claims = await mapAll(ids, (id) => state.readClaim(store, id));
  return [...targets.filter((target) => !isId(target)), ...claims.flatMap((claim) => claim?.key ?? [])];
}
