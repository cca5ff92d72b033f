import { mapAll, unique, type ObjectKey, type Ports, type Store, type Stored } from '../model/index.ts';
import { AT_ONCE, operationOf, type ObjectRow } from './object.ts';
import { readObject, updateObject } from './objects.ts';
import { NewerFormat } from './rows.ts';
import { scheduleSoon } from './schedule.ts';
import { snapshotOf } from './snapshot.ts';
import { withStale, type LinkNames } from './stale-links.ts';

export interface Enqueuing {
  /** `now` also cuts a back-off short, `hint` respects it, and undefined leaves the schedule alone. */
  urgency(row: ObjectRow): ObjectRow['again'];
  /** Other fields to change in the same write of the row. */
  amend?(row: ObjectRow): Partial<Omit<ObjectRow, 'progress'>>;
  /** Gets each row that a message is about to be sent for. */
  onDue?(stored: Stored<ObjectRow>): void;
}

export const ALWAYS: Enqueuing = { urgency: () => 'now' };

/**
 * For a writer that lost its lease or a race for the row: records the links that it may have written as stale, to be
 * repaired at once.
 */
export function recordingStaleLinks(links: LinkNames): Enqueuing {
  return { ...ALWAYS, amend: ({ staleLinks }) => ({ staleLinks: withStale(staleLinks, links, AT_ONCE) }) };
}

/**
 * The `due` and `again` of a row that is being enqueued. A row with an ARM operation in progress keeps its schedule,
 * unless it is being detached: the object is reconciled when the operation ends.
 */
export function scheduleOf(row: ObjectRow, urgency: ObjectRow['again']): Pick<ObjectRow, 'due' | 'again'> {
  const { due, again, lease, progress } = row;
  if (!urgency) return { due, again };
  if (lease) return { due, again: again === 'now' ? again : urgency };
  if (operationOf(progress) && !row.deleting?.detach) return { due, again };
  return { due: urgency === 'hint' && progress.backoff ? due : AT_ONCE, again };
}

/**
 * Schedules a reconcile of each object. The row is marked due before the message is sent, so the sweep makes up for a
 * lost message.
 */
export async function enqueue(ports: Ports, keys: readonly ObjectKey[], how: Enqueuing): Promise<void> {
  const distinct = unique(keys);
  const snapshot = snapshotOf(ports.store, distinct);
  const sent = await mapAll(distinct, async (key) => ((await makeDue(ports, snapshot, key, how)) ? [{ key }] : []));
  const due = sent.flat();
  if (due.length > 0) await ports.queue.wake(due);
}

async function makeDue(ports: Ports, snapshot: Store, key: ObjectKey, how: Enqueuing): Promise<boolean> {
  let send = false;
  const change = async (row: ObjectRow | undefined): Promise<ObjectRow | undefined> => {
    if (!row) return undefined;
    const urgency = how.urgency(row);
    const next = { ...row, ...how.amend?.(row), ...scheduleOf(row, urgency) };
    send = urgency !== undefined && !next.lease && next.due === AT_ONCE;
    if (next.due < row.due && row.due > ports.clock.now() + ports.timing.sweepGraceMs) await scheduleSoon(ports, [key]);
    return how.amend || next.due !== row.due || next.again !== row.again ? next : undefined;
  };
  try {
    const known = await readObject(snapshot, key);
    const stored = known && (await updateObject(ports.store, key, change, known));
    if (send && stored) how.onDue?.(stored);
  } catch (error) {
    if (!(error instanceof NewerFormat)) throw error;
  }
  return send;
}
