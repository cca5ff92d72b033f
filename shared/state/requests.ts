import { mapAll } from '../model/collections.ts';
import type { Finding } from '../model/finding.ts';
import type { ObjectKey } from '../model/manifest.ts';
import type { Address, Store, Stored } from '../model/ports.ts';
import type { Review, Submission } from '../model/service.ts';
import { DAY_MS } from '../model/time.ts';
import type { RequestResource } from '../model/views.ts';
import type { IndexEntry } from './indexes.ts';
import type { Batch, Declaration, Target } from './object.ts';
import { FORMAT, read, update } from './rows.ts';
import { addressOf, requestKey } from './schedule.ts';

/** How long a request can be read, and its idempotency key is honoured. */
export const REQUEST_MS = 7 * DAY_MS;

export interface Header {
  namespaces: string[];
  caller: string;
  stack?: string;
  createdAt: number;
  /**
   * The submission's digest, stored only with an idempotency key. It is sealed, since the submission may hold secrets.
   */
  digest?: string;
  reply?: Submission['reply'];
  review?: Review;
  /** How many chunk rows hold the request's work. */
  chunks: number;
}

/**
 * Until `accepted` is set, this row only lets the sweep find an interrupted admission, to finish it or remove its
 * chunks.
 */
export interface RequestRow {
  due: number;
  touchedAt: number;
  /**
   * Until the request is accepted: the namespaces whose heads may hold its commit. If absent, the installation's row
   * may hold it.
   */
  namespaces?: string[];
  accepted?: Header & { attempt: string; number: number };
  /**
   * No further reply will be sent. A `Failed` reply does not set this, since the request continues once its fault is
   * fixed.
   */
  replied?: boolean;
  /** When the sender was told `Failed`. */
  failedAt?: number;
}

/** What a request's status shows of one object. Kept for as long as the request is. */
export interface Item {
  key: ObjectKey;
  action: RequestResource['action'];
  generation: number;
  armId?: string;
  parent?: ObjectKey;
}

/** The change to make to one object's row. Removed once the request has been applied. */
export interface Work extends Item {
  declaration?: Omit<Declaration, 'revision' | 'requestId'>;
  deleting?: Declaration['deleting'];
  successors?: ObjectKey[];
  /** For a reconcile request: whether a lost data store may be recreated. */
  recreate?: boolean;
  movedFrom?: ObjectKey;
  claims?: boolean;
  edges?: Target[];
  dependsOn?: string[];
  batch?: Omit<Batch, 'until'>;
  leader?: ObjectKey;
  /** Objects in the same request that this object depends on. */
  waitsFor?: ObjectKey[];
  /** Index entries that the object no longer needs. They are removed when the request expires. */
  outdates?: IndexEntry[];
  /** Set on the first piece of work only: new `implied` dependencies for stored objects outside the request. */
  reorders?: [ObjectKey, ObjectKey[]][];
}

interface Series {
  header: Header;
  work: Work;
  items: Item;
  outdated: IndexEntry;
  warnings: Finding;
}

export interface Chunk<T = unknown> {
  format: number;
  at: number;
  values: T[];
}

const CHUNK_CHARACTERS = 150_000;

type StoredRequest = RequestRow & { format: number };

function requestAddress(id: string): Address {
  return addressOf(requestKey(id));
}

export function readRequestRow(store: Store, id: string): Promise<Stored<RequestRow> | undefined> {
  return read<StoredRequest>(store, requestAddress(id));
}

/** Answers the new ETag, or undefined when the row has changed. */
export function writeRequestRow(store: Store, id: string, row: RequestRow, etag: string): Promise<string | undefined> {
  return store.put(requestAddress(id), { format: FORMAT, ...row }, etag);
}

export async function updateRequestRow(
  store: Store,
  id: string,
  change: (row: RequestRow | undefined) => RequestRow | undefined,
): Promise<void> {
  await update<StoredRequest>(store, requestAddress(id), (current) => {
    const row = change(current);
    return row && { format: FORMAT, ...row };
  });
}

/**
 * Removes the chunks before the request's row, so that after a crash the sweep still finds the request. Removes nothing
 * if a chunk was written since `keptSince`: that is a retry with the same idempotency key.
 */
export async function removeRequest(store: Store, id: string, etag: string, keptSince: number): Promise<void> {
  const chunks = (await store.list<Partial<Chunk>>('requests', id)).filter(({ value }) => value.at !== undefined);
  if (chunks.some(({ value: { at = 0 } }) => at >= keptSince)) return;
  await removeChunks(
    store,
    id,
    chunks.map(({ key }) => key),
  );
  await store.remove(requestAddress(id), etag);
}

export function chunkKey(attempt: string, name: keyof Series, index: number): string {
  return `${attempt}|${name}|${String(index).padStart(5, '0')}`;
}

/** A request is larger than a row or a transaction, so it is stored as chunks under the attempt that made them. */
export function chunksOf<Name extends keyof Series>(
  attempt: string,
  name: Name,
  values: readonly Series[Name][],
  at: number,
): { key: string; value: Chunk }[] {
  const groups: Series[Name][][] = [];
  let characters = Infinity;
  for (const value of values) {
    const size = JSON.stringify(value).length;
    if ((characters += size) > CHUNK_CHARACTERS) {
      groups.push([]);
      characters = size;
    }
    groups.at(-1)?.push(value);
  }
  return groups.map((group, index) => ({
    key: chunkKey(attempt, name, index),
    value: { format: FORMAT, at, values: group },
  }));
}

export async function readSeries<Name extends keyof Series>(
  store: Store,
  id: string,
  attempt: string,
  name: Name,
): Promise<Series[Name][][]> {
  const chunks = await store.list<Chunk<Series[Name]>>('requests', id, { prefix: `${attempt}|${name}|` });
  return chunks.map(({ value }) => value.values);
}

export async function writeChunks(
  store: Store,
  id: string,
  chunks: readonly { key: string; value: Chunk }[],
): Promise<void> {
  await store.putAll('requests', id, chunks);
}

export async function removeChunks(store: Store, id: string, keys: readonly string[]): Promise<void> {
  await mapAll(keys, (key) => store.remove({ table: 'requests', partition: id, key }));
}
