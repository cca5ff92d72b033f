import { mapAll, unique } from '../../model/collections.ts';
import type { ObjectKey } from '../../model/manifest.ts';
import type { Ports, Stored } from '../../model/ports.ts';
import { AT_ONCE, isGone, isReadOnly, isReady, type ObjectRow, type Target } from './row.ts';
import { NewerFormat, objectAddress, update } from './rows.ts';
import { scheduleSoon } from './schedule.ts';

export interface Poke {
  /** `now` also cuts a back-off short; undefined leaves the schedule alone. */
  urgency(row: ObjectRow): ObjectRow['again'];
  /** Something to store with the poke. */
  amend?(row: ObjectRow): Partial<ObjectRow>;
  /** Gets each row that a message is about to be sent for. */
  onDue?(stored: Stored<ObjectRow>): void;
}

export const ALWAYS: Poke = { urgency: () => 'now' };

/** A leased row may be about to start waiting, and one that only reads has no other news of our writes. */
export const IF_WAITING: Poke = {
  urgency: (row) => (!isGone(row) && (row.lease || !isReady(row) || isReadOnly(row.manifest)) ? 'now' : undefined),
};

/** For links touched behind the row's back. Its next step keeps those it needs and removes the rest. */
export function leavingLitter(edges: readonly Target[], locks: readonly string[]): Poke {
  return {
    urgency: () => 'now',
    amend: ({ litter }) => ({
      litter: { edges: unique(litter?.edges ?? [], edges), locks: unique(litter?.locks ?? [], locks) },
    }),
  };
}

/** The schedule of a row that must be looked at again. An operation's end brings a fresh look anyway. */
export function poked(row: ObjectRow, urgency: ObjectRow['again']): Pick<ObjectRow, 'due' | 'again'> {
  const { due, again, lease, progress } = row;
  if (!urgency) return { due, again };
  if (lease) return { due, again: again === 'now' ? again : urgency };
  if (progress.operation && !row.deleting?.detach) return { due, again };
  return { due: urgency === 'hint' && progress.failures ? due : AT_ONCE, again };
}

/** Makes objects look again. The row is changed before the message goes, so a lost message only delays. */
export async function poke(ports: Ports, keys: readonly ObjectKey[], how: Poke): Promise<void> {
  const wakeups = await mapAll(unique(keys), async (key) => ((await mark(ports, key, how)) ? [{ key }] : []));
  const due = wakeups.flat();
  if (due.length > 0) await ports.queue.wake(due);
}

async function mark(ports: Ports, key: ObjectKey, how: Poke): Promise<boolean> {
  let send = false;
  try {
    const stored = await update<ObjectRow>(ports.store, objectAddress(key), async (row) => {
      if (!row) return undefined;
      const urgency = how.urgency(row);
      const next = { ...row, ...how.amend?.(row), ...poked(row, urgency) };
      send = urgency !== undefined && !next.lease && next.due === AT_ONCE;
      if (next.due < row.due && row.due > ports.clock.now() + ports.timing.sweepGraceMs)
        await scheduleSoon(ports, [key]);
      return how.amend || next.due !== row.due || next.again !== row.again ? next : undefined;
    });
    if (send && stored) how.onDue?.(stored);
  } catch (error) {
    if (!(error instanceof NewerFormat)) throw error;
  }
  return send;
}
