import type { Address, BatchWrite, Ports } from '../model/ports.ts';
import { objectAddress } from './objects.ts';
import { FORMAT } from './rows.ts';

/*
 * The table cannot be queried by `due`, so the sweep reads this index instead. The invariant: every row has an entry no
 * later than a grace period after its `due`. A writer adds an entry only when it brings a distant `due` forward. The
 * sweep moves all other entries, so a busy object costs no writes here.
 */
export const SCHEDULE = { table: 'schedule', partition: 'due' } as const;

export interface Entry {
  format: number;
  key: string;
}

const REQUEST_PREFIX = 'request:';

/** Requests are woken like objects: to finish their admission, to reply, and to expire. */
export function requestKey(id: string): string {
  return REQUEST_PREFIX + id;
}

export function requestIdOf(key: string): string | undefined {
  return key.startsWith(REQUEST_PREFIX) ? key.slice(REQUEST_PREFIX.length) : undefined;
}

/** A namespace's notifications are sent by a step of their own. */
export function deliveryKey(namespace: string): string {
  return `delivery:${namespace}`;
}

export function deliveryNamespaceOf(key: string): string | undefined {
  return /^delivery:([\w.-]{1,63})$/.exec(key)?.[1];
}

/** The key of the step that removes one day of a namespace's lists. `day` counts from 1970. */
export function expiryKey(namespace: string, day: number): string {
  return `expiry:${namespace}:${day}`;
}

export function expiryOf(key: string): { namespace: string; day: number } | undefined {
  const [, namespace, day] = /^expiry:([\w.-]{1,63}):(\d{1,9})$/.exec(key) ?? [];
  return namespace === undefined ? undefined : { namespace, day: Number(day) };
}

export function addressOf(key: string): Address {
  const [expiry, delivering] = [expiryOf(key), deliveryNamespaceOf(key)];
  if (expiry) return { table: 'activity', partition: expiry.namespace, key: `expiry|${expiry.day}` };
  if (delivering !== undefined) return { table: 'activity', partition: delivering, key: 'delivery' };
  const id = requestIdOf(key);
  return id === undefined ? objectAddress(key) : { table: 'requests', partition: id, key: 'request' };
}

export function timeKey(timeMs: number): string {
  return String(Math.floor(timeMs)).padStart(15, '0');
}

/** Times are rounded up, so that entries for one row at nearby times get the same key and do not pile up. */
export function entryFor({ clock, timing }: Ports, key: string, due: number): BatchWrite {
  const grace = Math.max(1, timing.sweepGraceMs);
  const at = Math.ceil((Math.max(due, clock.now()) + 1) / grace + 1) * grace;
  return { key: `${timeKey(at)}|${key}`, value: { format: FORMAT, key } satisfies Entry };
}

export async function scheduleSoon(ports: Ports, keys: readonly string[], due = 0): Promise<void> {
  const entries = keys.map((key) => entryFor(ports, key, due));
  await ports.store.putAll(SCHEDULE.table, SCHEDULE.partition, entries);
}
