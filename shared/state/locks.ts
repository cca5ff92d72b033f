import { digestOf, type Address, type ObjectKey, type Ports, type Store } from '../model/index.ts';
import { ALWAYS, enqueue } from './enqueue.ts';
import { readRow } from './objects.ts';
import { FORMAT, read, update } from './rows.ts';
import { linksOf } from './stale-links.ts';

/*
 * A lock is one row for its holder and one for each waiter, so that a thousand siblings do not contend for a single row
 * or rewrite a shared list. An object records a lock in its own row before it takes or waits for the lock.
 */
interface Member {
  format: number;
  key: ObjectKey;
}

const IN_LINE = 'waiting|';
const MOST_CALLED_UP = 1000;

function holderAddress(scope: string): Address {
  return { table: 'control', partition: `lock:${digestOf(scope)}`, key: 'holder' };
}

function placeInLine(scope: string, key: ObjectKey): Address {
  return { ...holderAddress(scope), key: IN_LINE + digestOf(key) };
}

/**
 * Tries to take the lock, and returns its holder. If that is another object, `key` is now a waiter and will be enqueued
 * later.
 */
export async function lock(store: Store, scope: string, key: ObjectKey): Promise<ObjectKey> {
  const member: Member = { format: FORMAT, key };
  for (let inLine = false; ; inLine = true) {
    if (await store.put(holderAddress(scope), member, null)) return key;
    // Register as a waiter before reading the holder: either the holder sees us when it unlocks, or we see that it has
    // gone.
    if (!inLine) await store.put(placeInLine(scope, key), member);
    const holder = await read<Member>(store, holderAddress(scope));
    if (!holder) continue;
    if (holder.value.key === key || (await namesLock(store, holder.value.key, scope))) return holder.value.key;
    await store.remove(holderAddress(scope), holder.etag);
  }
}

export async function lockHolder(store: Store, scope: string): Promise<ObjectKey | undefined> {
  const key = (await read<Member>(store, holderAddress(scope)))?.value.key;
  return key !== undefined && (await namesLock(store, key, scope)) ? key : undefined;
}

export async function inLine(store: Store, scope: string): Promise<ObjectKey[]> {
  const range = { prefix: IN_LINE, limit: MOST_CALLED_UP };
  return (await store.list<Member>('control', holderAddress(scope).partition, range)).map(({ value }) => value.key);
}

/** Hands the lock from `key` to `heir`, whose row must already list the lock. */
export async function passLock(store: Store, scope: string, key: ObjectKey, heir: ObjectKey): Promise<void> {
  await update<Member>(store, holderAddress(scope), (holder) =>
    holder?.key === key ? { format: FORMAT, key: heir } : undefined,
  );
}

/**
 * A lock is valid only while its holder's row lists it. A step that outlived its lease can take a lock that the row
 * does not list, and nothing would release that lock.
 */
async function namesLock(store: Store, key: ObjectKey, scope: string): Promise<boolean> {
  const row = await readRow(store, key);
  return row !== undefined && linksOf(row.progress).locks.includes(scope);
}

/**
 * Releases the lock or stops waiting for it, and enqueues the next waiter if the lock is free. `confirmLease` throws if
 * the caller has lost its lease, since the next step may have taken the lock again.
 */
export async function unlock(
  ports: Ports,
  { scope, key }: { scope: string; key: ObjectKey },
  confirmLease: () => Promise<void>,
): Promise<void> {
  const { store } = ports;
  await store.remove(placeInLine(scope, key));
  const holder = await read<Member>(store, holderAddress(scope));
  if (holder && holder.value.key !== key) return;
  await confirmLease();
  if (holder) await store.remove(holderAddress(scope), holder.etag);
  for (;;) {
    const [next] = await store.list<Member>('control', holderAddress(scope).partition, { prefix: IN_LINE, limit: 1 });
    if (!next) return;
    if (await namesLock(store, next.value.key, scope)) return enqueue(ports, [next.value.key], ALWAYS);
    await store.remove(placeInLine(scope, next.value.key), next.etag);
  }
}
