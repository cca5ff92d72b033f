// Unsent notifications, stored in the partition of their namespace's lists. A `notice` is written in the same
// transaction as its activity entry. The step that leases the namespace's `delivery` row turns notices into `event`
// rows, and sends the events.
import type { ActivityEntry, Notification, NotificationType } from '../model/activity.ts';
import { mapAll, MINUTE_MS, type BatchWrite, type Ports, type Store, type Stored } from '../model/index.ts';
import { FORMAT, isKnownFormat, read, update } from './rows.ts';
import { addressOf, deliveryKey, scheduleSoon, timeKey } from './schedule.ts';

const LEASE_MS = 2 * MINUTE_MS;

export interface Notice {
  type: NotificationType;
  /** Notices with the same type and cause are sent as one event. */
  cause: string;
  position: string;
  entry: ActivityEntry;
}

export interface DeliveryRow {
  format: number;
  due: number;
  lease?: { token: string; until: number };
  /** A notice arrived while this row was leased. */
  again?: boolean;
  /** Consecutive failed deliveries. New notices do not cut the back-off short. */
  failures?: number;
  /** The keys of notices that are already part of an event, but whose rows may not have been removed yet. */
  spent?: string[];
}

export function noticeWrite(notice: Notice): BatchWrite {
  return {
    key: `notice|${timeKey(Date.parse(notice.entry.at))}|${notice.entry.id}`,
    value: { format: FORMAT, ...notice },
  };
}

async function listKnown<T>(store: Store, namespace: string, prefix: string, limit: number): Promise<Stored<T>[]> {
  const rows = await store.list<T & { format: number }>('activity', namespace, { prefix, limit });
  return rows.filter(({ value }) => isKnownFormat(value));
}

/** Oldest first, like `listEvents`. */
export function listNotices(store: Store, namespace: string, limit: number): Promise<Stored<Notice>[]> {
  return listKnown(store, namespace, 'notice|', limit);
}

export function listEvents(store: Store, namespace: string, limit: number): Promise<Stored<{ event: Notification }>[]> {
  return listKnown(store, namespace, 'event|', limit);
}

export async function removeNotified(store: Store, partition: string, keys: readonly string[]): Promise<void> {
  await mapAll(keys, (key) => store.remove({ table: 'activity', partition, key }));
}

/**
 * Drops undelivered notices and events older than `beforeMs`, up to `limit` of each. Returns how many rows were
 * removed.
 */
export async function expireNotified(
  store: Store,
  namespace: string,
  beforeMs: number,
  limit: number,
): Promise<number> {
  const lists = await mapAll(['notice|', 'event|'], (prefix) =>
    store.list('activity', namespace, { after: prefix, before: prefix + timeKey(beforeMs), limit }),
  );
  const keys = lists.flat().map(({ key }) => key);
  await removeNotified(store, namespace, keys);
  return keys.length;
}

/**
 * Schedules a delivery of the namespace's notices by `due`. As in `enqueue`, the row is written before the message is
 * sent.
 */
export async function requestDelivery(ports: Ports, namespace: string, due: number): Promise<void> {
  const key = deliveryKey(namespace);
  let isSooner = false;
  await update<DeliveryRow>(ports.store, addressOf(key), async (row) => {
    isSooner = !row || (!row.lease && !row.failures && row.due > due);
    if (!isSooner) return row?.lease && !row.again ? { ...row, again: true } : undefined;
    await scheduleSoon(ports, [key]);
    return { ...row, format: FORMAT, due };
  });
  if (isSooner) await ports.queue.wake([{ key, at: due }]);
}

/** Leases the namespace's delivery row. Undefined when the row is missing, not due by `dueBy`, or already leased. */
export async function takeDelivery(ports: Ports, namespace: string, dueBy: number): Promise<DeliveryRow | undefined> {
  const key = deliveryKey(namespace);
  const token = ports.random.uuid();
  const stored = await update<DeliveryRow>(ports.store, addressOf(key), (row) =>
    row && (row.lease?.until ?? row.due) <= dueBy
      ? { ...row, again: undefined, lease: { token, until: ports.clock.now() + LEASE_MS } }
      : undefined,
  );
  const holder = stored?.value.lease;
  if (holder?.token === token) return stored?.value;
  // This may be the lease holder's own message, redelivered after its step died. No other message would follow, so send
  // one for when the lease expires.
  if (holder) await ports.queue.wake([{ key, at: holder.until }]);
  return undefined;
}

async function readIfHeld(
  store: Store,
  namespace: string,
  held: DeliveryRow,
): Promise<Stored<DeliveryRow> | undefined> {
  const stored = await read<DeliveryRow>(store, addressOf(deliveryKey(namespace)));
  return stored?.value.lease?.token === held.lease?.token ? stored : undefined;
}

/**
 * Stores events in place of their notices. One transaction writes them and marks the notices as spent, so every notice
 * is in exactly one event, whose id and content never change. False when the lease is lost.
 */
export async function storeEvents(
  store: Store,
  namespace: string,
  held: DeliveryRow,
  events: readonly Notification[],
  spent: string[],
): Promise<boolean> {
  const rows = events.map((event, at) => ({
    key: `event|${timeKey(Date.parse(event.time))}|${at}|${event.id}`,
    value: { format: FORMAT, event },
  }));
  for (;;) {
    const stored = await readIfHeld(store, namespace, held);
    if (!stored) return false;
    const marked = { key: stored.key, value: { ...stored.value, spent }, condition: stored.etag };
    if ((await store.putAll('activity', namespace, [marked, ...rows])) > 0) break;
  }
  await removeNotified(store, namespace, spent);
  return true;
}

/**
 * Releases the lease. No `due` means that nothing is left to send, and the row is removed. `dueIfAgain` applies if
 * notices arrived during the lease.
 */
export async function releaseDelivery(
  { store, queue }: Ports,
  namespace: string,
  held: DeliveryRow,
  next: { due?: number; dueIfAgain: number; failures?: number },
): Promise<void> {
  const key = deliveryKey(namespace);
  const { failures } = next;
  for (;;) {
    const stored = await readIfHeld(store, namespace, held);
    if (!stored) return;
    const due = stored.value.again && !failures ? Math.min(next.dueIfAgain, next.due ?? Infinity) : next.due;
    if (due === undefined) {
      if (await store.remove(addressOf(key), stored.etag)) return;
    } else if (await store.put(addressOf(key), { format: FORMAT, due, failures } satisfies DeliveryRow, stored.etag))
      return queue.wake([{ key, at: due }]);
  }
}
