// One row for each namespace says when its objects are next compared with Azure's lists, and how far that has got.
import { mapAll, MINUTE_MS, type Address, type Ports, type Store, type Stored, type Wakeup } from '../model/index.ts';
import { enqueue } from './enqueue.ts';
import { AT_ONCE, type ObjectRow } from './object.ts';
import { updateObject } from './objects.ts';
import { FORMAT, isKnownFormat, update } from './rows.ts';

export interface ResyncRow {
  format: number;
  due: number;
  lease?: { token: string; until: number };
  round?: Round;
}

/** One pass over a namespace, a page of objects at a time. */
export interface Round {
  startedAt: number;
  /**
   * After this time the round uses no ARM lists, so that a slow or crashing round still reaches its last object within
   * the period.
   */
  listsUntil: number;
  /** The last key that is done. */
  after?: string;
}

export type LeasedResync = Stored<ResyncRow & { round: Round }>;

const RESYNCS = { table: 'control', partition: 'resyncs' } as const;
const PREFIX = 'resync:';
const LEASE_MS = 3 * MINUTE_MS;
/**
 * Fractions of `resyncMs`. Rounds start more often than that, to leave time for slow rounds, crashes, and lists that
 * lag.
 */
const INTERVAL = 3 / 4;
const LONGEST_LISTING = 1 / 6;
/** ARM's lists can be wrong for a long time, so each object still does its own GET after at most this many periods. */
const LONGEST_DEFERRAL = 24;

export function resyncNamespaceOf(key: string): string | undefined {
  return key.startsWith(PREFIX) ? key.slice(PREFIX.length) : undefined;
}

function addressOf(namespace: string): Address {
  return { ...RESYNCS, key: namespace };
}

function isFree(row: ResyncRow, now: number): boolean {
  return isKnownFormat(row) && (row.lease?.until ?? row.due) <= now;
}

/** For the sweep: the namespaces that have a resync, and a message for each that is due or has died. */
export async function listResyncs({ store, clock }: Ports): Promise<{ namespaces: string[]; wakeups: Wakeup[] }> {
  const rows = await store.list<ResyncRow>(RESYNCS.table, RESYNCS.partition);
  const due = rows.filter(({ value }) => isFree(value, clock.now()));
  return { namespaces: rows.map(({ key }) => key), wakeups: due.map(({ key }) => ({ key: PREFIX + key })) };
}

/** By namespace, when its resync is due, or when the current round started. */
export async function resyncTimes(store: Store): Promise<Map<string, number>> {
  const rows = await store.list<ResyncRow>(RESYNCS.table, RESYNCS.partition);
  const known = rows.filter(({ value }) => isKnownFormat(value));
  return new Map(known.map(({ key, value }) => [key, value.round?.startedAt ?? value.due]));
}

/** The first round is due at a random time, so that namespaces created together do not always resync together. */
export async function addResync({ store, clock, random, timing }: Ports, namespace: string): Promise<void> {
  const due = clock.now() + Math.round((timing.resyncMs * INTERVAL * (1 + random.fraction())) / 2);
  await store.put(addressOf(namespace), { format: FORMAT, due } satisfies ResyncRow, null);
}

/**
 * Leases the resync row. Undefined when the row is not due or is leased; the sweep then sends another message later.
 */
export async function takeResync(ports: Ports, namespace: string): Promise<LeasedResync | undefined> {
  const token = ports.random.uuid();
  const stored = await update<ResyncRow>(ports.store, addressOf(namespace), (row) => {
    const now = ports.clock.now();
    if (!row || !isFree(row, now)) return undefined;
    const round = row.round ?? { startedAt: now, listsUntil: now + ports.timing.resyncMs * LONGEST_LISTING };
    // An expired lease means that the last attempt died. A list may have caused that, so the round continues without
    // lists.
    const listsUntil = row.lease ? 0 : round.listsUntil;
    return { ...row, lease: { token, until: now + LEASE_MS }, round: { ...round, listsUntil } };
  });
  return stored?.value.lease?.token === token ? (stored as LeasedResync) : undefined;
}

/**
 * Releases the lease. With `after`, the round continues from that key at once; without, the round ends. Does nothing if
 * the lease was lost.
 */
export async function releaseResync(ports: Ports, leased: LeasedResync, after: string | undefined): Promise<void> {
  const { round } = leased.value;
  const next: ResyncRow =
    after === undefined
      ? { format: FORMAT, due: round.startedAt + Math.round(ports.timing.resyncMs * INTERVAL) }
      : { format: FORMAT, due: AT_ONCE, round: { ...round, after } };
  const isWritten = await ports.store.put(addressOf(leased.key), next, leased.etag);
  if (isWritten && after !== undefined) await ports.queue.wake([{ key: PREFIX + leased.key }]);
}

/** Only for a namespace with no objects: a deferred object relies on this row for its drift checks. */
export async function removeResync(store: Store, { key, etag }: LeasedResync): Promise<void> {
  await store.remove(addressOf(key), etag);
}

/** Whether the object relies on its namespace's resync for drift checks. Any change to its `due` ends the deferral. */
export function isDeferred({ due, deferredTo }: ObjectRow): boolean {
  return due === deferredTo;
}

/** Postpones the objects' own drift checks. A row that has changed since the resync compared it is left alone. */
export async function defer({ store, clock, random, timing }: Ports, judged: Stored<ObjectRow>[]): Promise<void> {
  await mapAll(judged, async (stored) => {
    const due = clock.now() + Math.round(timing.resyncMs * LONGEST_DEFERRAL * (0.75 + random.fraction() / 4));
    const deferred = (row: ObjectRow | undefined): ObjectRow | undefined =>
      row === stored.value ? { ...row, due, deferredTo: due } : undefined;
    await updateObject(store, stored.value.key, deferred, stored);
  });
}

/** Enqueues the deferred objects among `rows`. Each then reads its own resource, and returns to hourly checks. */
export function endDeferral(ports: Ports, rows: readonly ObjectRow[]): Promise<void> {
  const keys = rows.map(({ key }) => key);
  return enqueue(ports, keys, { urgency: (row) => (isDeferred(row) ? 'now' : undefined) });
}
