import { armIdOf } from '../model/arm-id.ts';
import { mapAll } from '../model/collections.ts';
import { digestOf } from '../model/digest.ts';
import type { Address, Store, Stored } from '../model/ports.ts';
import type { Commit } from './commit.ts';
import { clearFromInstallation } from './installation.ts';
import { FORMAT, read, update } from './rows.ts';

/** The row on which one namespace's requests are put in order. */
export interface Head {
  format: number;
  /** Rises with every commit, and never falls. */
  number: number;
  /**
   * The last commit, while it may not yet be applied to every object. Only the head of its first namespace shows
   * whether it was accepted.
   */
  pending?: Commit;
  /** Every commit with a number above `forgotten`, so that a running backup can find what has changed. */
  recent: Pick<Commit, 'id' | 'number'>[];
  forgotten?: number;
  /** Set while the namespace's index is being built, after an upgrade or a restore: the last key indexed so far. */
  indexedTo?: string;
}

/** By namespace, the numbers of the heads that a request was checked against. */
export type Bases = ReadonlyMap<string, number>;

const HEADS = { table: 'control', partition: 'heads' } as const;
const RECENT_KEPT = 50;
/** Heads are listed whole, so resource groups share a fixed number of them. */
const GROUP_HEADS = 64;

function headAddress(namespace: string): Address {
  return { ...HEADS, key: namespace };
}

/**
 * The head that orders requests from different namespaces that touch this id's resource group. Its name cannot be a
 * namespace's.
 */
export function groupHeadOf(id: string): string {
  const { subscription, resourceGroup } = armIdOf(id.toLowerCase());
  return `groups:${parseInt(digestOf([subscription, resourceGroup]).slice(0, 4), 16) % GROUP_HEADS}`;
}

export function headAt(number: number): Head {
  return { format: FORMAT, number, recent: [] };
}

export function readHead(store: Store, namespace: string): Promise<Stored<Head> | undefined> {
  return read<Head>(store, headAddress(namespace));
}

export function listHeads(store: Store): Promise<Stored<Head>[]> {
  return store.list<Head>(HEADS.table, HEADS.partition);
}

/** Does nothing if the ETag no longer matches. */
export async function writeHead(store: Store, namespace: string, head: Head, etag: string | undefined): Promise<void> {
  await store.put(headAddress(namespace), head, etag ?? null);
}

/** Whether any head has moved since `bases` was read. If so, the request was checked against outdated objects. */
export async function isOvertaken(store: Store, bases: Bases): Promise<boolean> {
  const heads = await mapAll(bases.keys(), (namespace) => readHead(store, namespace));
  return heads.some((head) => head && head.value.number !== bases.get(head.key));
}

/**
 * Accepts a request, unless one of its heads has moved since `bases` was read. The first head is written last and
 * decides, so by then any other request in these namespaces must see the pending commit.
 */
export async function commit(
  store: Store,
  request: Pick<Commit, 'id' | 'attempt'>,
  bases: Bases,
  now: number,
): Promise<Commit | undefined> {
  const namespaces = [...bases.keys()];
  const [first = '', ...others] = namespaces;
  // With the time as a floor, requests in different namespaces seldom share a number.
  const number = Math.max(Math.floor(now), ...[...bases.values()].map((base) => base + 1));
  const pending: Commit = { ...request, number, namespaces, base: bases.get(first) };
  const write = (namespace: string): Promise<boolean> => setPending(store, namespace, bases.get(namespace), pending);
  if ((await mapAll(others, write)).every(Boolean) && (await write(first))) return pending;
  await clearPending(store, pending);
  return undefined;
}

async function setPending(store: Store, namespace: string, base = 0, pending: Commit): Promise<boolean> {
  const { id, number, attempt } = pending;
  const stored = await update<Head>(store, headAddress(namespace), (head = headAt(base)) => {
    if (head.number !== base) return undefined;
    const recent = [...head.recent, { id, number }];
    const forgotten = recent.at(-RECENT_KEPT - 1)?.number ?? head.forgotten;
    return { format: FORMAT, number, pending, recent: recent.slice(-RECENT_KEPT), forgotten };
  });
  return stored?.value.pending?.attempt === attempt;
}

/**
 * Whether a pending commit is accepted and still to be applied. An undecided commit is aborted: raising the first
 * head's number makes its last write fail.
 */
export async function decideCommit(store: Store, { attempt, namespaces, base }: Commit): Promise<boolean> {
  if (base === undefined) return true;
  const stored = await update<Head>(store, headAddress(namespaces[0] ?? ''), (head = headAt(base)) =>
    head.number === base ? { ...head, number: base + 1 } : undefined,
  );
  return stored?.value.pending?.attempt === attempt;
}

/** Call this only once the commit has been applied, or can no longer be accepted. */
export async function clearPending(store: Store, pending: Commit): Promise<void> {
  if (pending.base === undefined) return clearFromInstallation(store, pending);
  await mapAll(pending.namespaces, (namespace) =>
    update<Head>(store, headAddress(namespace), (head) =>
      head?.pending?.attempt === pending.attempt ? { ...head, pending: undefined } : undefined,
    ),
  );
}
