// The lists of requests and of activity. Each namespace has one partition, whose keys sort newest first. An item is
// stored once for each filter that finds it, all in one transaction, so a filtered page is one range too.
import type { ActivityEntry, RequestSummary } from '../model/activity.ts';
import { DAY_MS, digestOf, mapAll } from '../model/index.ts';
import type { Address, BatchWrite, Ports, Store, Stored } from '../model/index.ts';
import { expireNotified } from './notifications.ts';
import { FORMAT, isKnownFormat, read } from './rows.ts';
import { addressOf, expiryKey, scheduleSoon, timeKey } from './schedule.ts';

export const ACTIVITY_MS = 30 * DAY_MS;

const END_OF_TIME = 999_999_999_999_999;
const LAST_RANK = 99;
const EXPIRED_AT_ONCE = 200;

export interface Lists {
  requests: RequestSummary;
  activity: ActivityEntry;
}

/** An item, and its place among those of every namespace. */
export interface Listed<Item> {
  position: string;
  item: Item;
}

type Row<Item> = Listed<Item> & { format: number };

/** The fields that a list can be filtered by, most selective first. */
export const FACETS = ['stack', 'caller', 'outcome'] as const;
export type Facets = Partial<Record<(typeof FACETS)[number], string>>;

export function facetsOf(item: Lists[keyof Lists]): Facets {
  return { stack: item.stack, caller: item.caller, outcome: 'event' in item ? item.event : item.status };
}

/** Stack names are case-sensitive. Callers and outcomes are not. */
export function facetKey(name: keyof Facets, value: string): string {
  return `${name}:${digestOf(name === 'stack' ? value : value.toLowerCase()).slice(0, 24)}`;
}

/** A key that sorts before the items of this millisecond and earlier ones, and after all later items. */
function boundOf(timeMs: number): string {
  return timeKey(END_OF_TIME - Math.max(-1, timeMs) - 1);
}

/** `rank` orders the items of one millisecond: a higher one is newer. */
export function positionOf(timeMs: number, rank: number, id: string): string {
  return `${boundOf(timeMs)}-${String(LAST_RANK - Math.min(rank, LAST_RANK)).padStart(2, '0')}-${id}`;
}

function keysOf(list: keyof Lists, position: string, facets: Facets): [main: string, ...indexed: string[]] {
  const indexes = FACETS.flatMap((name) => (facets[name] === undefined ? [] : [facetKey(name, facets[name])]));
  return [`${list}|all|${position}`, ...indexes.map((index) => `${list}|${index}|${position}`)];
}

/** `condition` is on the item's main row, and so on the whole transaction. */
export function writesOf<List extends keyof Lists>(
  list: List,
  listed: Listed<Lists[List]>,
  condition: string | null,
): BatchWrite[] {
  const value: Row<Lists[List]> = { format: FORMAT, ...listed };
  const [main, ...indexed] = keysOf(list, listed.position, facetsOf(listed.item));
  return [{ key: main, value, condition }, ...indexed.map((key) => ({ key, value }))];
}

/**
 * Writes list items in one transaction, together with the row that schedules their expiry. False when a condition
 * failed, and no item was written.
 */
export async function writeListed(
  ports: Ports,
  namespace: string,
  timeMs: number,
  writes: readonly BatchWrite[],
): Promise<boolean> {
  const day = Math.floor(timeMs / DAY_MS);
  const [key, due] = [expiryKey(namespace, day), (day + 1) * DAY_MS + ACTIVITY_MS];
  await scheduleSoon(ports, [key], due);
  const expiry = { key: addressOf(key).key, value: { format: FORMAT, due } };
  return (await ports.store.putAll('activity', namespace, [...writes, expiry])) > 0;
}

function addressIn(namespace: string, key: string): Address {
  return { table: 'activity', partition: namespace, key };
}

export function readListedRequest(
  store: Store,
  namespace: string,
  position: string,
): Promise<Stored<Listed<RequestSummary>> | undefined> {
  return read<Row<RequestSummary>>(store, addressIn(namespace, keysOf('requests', position, {})[0]));
}

/**
 * Overwrites a request's row in the index of its old status, `outcome`, with the new status. If a crash prevents
 * `unlistStatus`, the leftover row then no longer matches a filter for the old status.
 */
export function leavingWrites(listed: Listed<RequestSummary>, outcome: string): BatchWrite[] {
  const [, ...indexed] = keysOf('requests', listed.position, { outcome });
  return indexed.map((key) => ({ key, value: { format: FORMAT, ...listed } }));
}

/** Removes a request from the index of its old status. A listed status never returns to an earlier value. */
export async function unlistStatus(store: Store, namespace: string, position: string, outcome: string): Promise<void> {
  const [, ...indexed] = keysOf('requests', position, { outcome });
  await mapAll(indexed, (key) => store.remove(addressIn(namespace, key)));
}

export interface ListRange {
  /** Only the first filter that is set, in the order of `FACETS`, is applied here. The caller applies the others. */
  facets: Facets;
  sinceMs: number;
  untilMs: number | undefined;
  after: string | undefined;
  limit: number;
}

/** One table call. A row of a newer format has its position and no item. */
export async function readListed<List extends keyof Lists>(
  store: Store,
  list: List,
  namespace: string,
  { facets, sinceMs, untilMs, after = '', limit }: ListRange,
): Promise<Listed<Lists[List] | undefined>[]> {
  const [main, prefix = main] = keysOf(list, '', facets);
  const newest = untilMs === undefined ? '' : boundOf(untilMs - 1);
  const [from, to] = [after > newest ? after : newest, boundOf(sinceMs - 1)];
  if (from >= to) return [];
  const rows = await store.list<Row<Lists[List]>>('activity', namespace, {
    after: prefix + from,
    before: prefix + to,
    limit,
  });
  return rows.map(({ key, value }) => ({
    position: key.slice(prefix.length),
    item: isKnownFormat(value) ? value.item : undefined,
  }));
}

/** Removes one day of a namespace's lists once its time is up, a few items in each step. */
export async function expireListed(ports: Ports, key: string, namespace: string, day: number): Promise<void> {
  const { store, clock, queue } = ports;
  const expiry = await read<{ format: number; due: number }>(store, addressOf(key));
  if (!expiry || expiry.value.due > clock.now()) return;
  const range = { sinceMs: day * DAY_MS, untilMs: (day + 1) * DAY_MS, after: undefined, limit: EXPIRED_AT_ONCE };
  const counts = await mapAll(['requests', 'activity'] as const, async (list) => {
    const rows = await readListed(store, list, namespace, { ...range, facets: {} });
    const removed = await mapAll(rows, async ({ position, item }) => {
      if (!item) return false;
      const [main, ...indexed] = keysOf(list, position, facetsOf(item));
      // A crash may have left a request in the index of an earlier status.
      const left = list === 'requests' ? ['Running', 'Failed'] : [];
      for (const outcome of left) await unlistStatus(store, namespace, position, outcome);
      for (const each of [...indexed, main]) await store.remove(addressIn(namespace, each));
      return true;
    });
    return removed.filter(Boolean).length;
  });
  const unsent = await expireNotified(store, namespace, range.untilMs, EXPIRED_AT_ONCE);
  if (unsent > 0) ports.telemetry.log('error', 'notification.dropped', { namespace, reason: 'Expired', rows: unsent });
  if (Math.max(unsent, ...counts) >= EXPIRED_AT_ONCE) await queue.wake([{ key }]);
  else await store.remove(addressOf(key), expiry.etag);
}
