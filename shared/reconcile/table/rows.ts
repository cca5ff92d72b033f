import { gzipSync } from 'node:zlib';
import { parseKey, type ObjectKey } from '../../model/manifest.ts';
import type { Address, Store, Stored } from '../../model/ports.ts';
import { FORMAT, isGone, type ObjectRow } from './row.ts';

export type RowReader = (key: ObjectKey) => Promise<ObjectRow | undefined>;

const MAX_ATTEMPTS = 50;
const ROW_BUDGET_BYTES = 520_000;

/** A later release wrote the row. Changing it could lose what this one does not know. */
export class NewerFormat extends Error {
  override readonly name = 'NewerFormat';
}

/** A row holds 768 KB compressed. The rest is left for a later manifest, which admission must be able to write. */
export function fitsInRow(row: ObjectRow): boolean {
  const json = JSON.stringify(row);
  return Buffer.byteLength(json) < ROW_BUDGET_BYTES || gzipSync(json, { level: 1 }).length < ROW_BUDGET_BYTES;
}

export function objectAddress(key: ObjectKey): Address {
  const { namespace } = parseKey(key);
  return { table: 'objects', partition: namespace, key: key.slice(namespace.length + 1) };
}

export function isKnownFormat(value: { format: number }): boolean {
  return value.format <= FORMAT;
}

export async function read<T extends { format: number }>(
  store: Store,
  address: Address,
): Promise<Stored<T> | undefined> {
  const stored = await store.get<T>(address);
  if (stored && !isKnownFormat(stored.value)) {
    throw new NewerFormat(`${address.partition}/${address.key} was written by a newer release of Plumbline.`);
  }
  return stored;
}

/** Tombstones included. */
export async function readRow(store: Store, key: ObjectKey): Promise<ObjectRow | undefined> {
  return (await read<ObjectRow>(store, objectAddress(key)))?.value;
}

export async function readLiveRow(store: Store, key: ObjectKey): Promise<ObjectRow | undefined> {
  const row = await readRow(store, key);
  return row && !isGone(row) ? row : undefined;
}

/** The row under the name that its object has now. */
export async function afterMoves(row: ObjectRow | undefined, rowOf: RowReader): Promise<ObjectRow | undefined> {
  // Rows are read at different times, and a rename can be taken back, so the trail can come round.
  const seen = new Set<ObjectKey>();
  while (row?.movedTo && !seen.has(row.key)) {
    seen.add(row.key);
    row = await rowOf(row.movedTo);
  }
  return row;
}

export async function listLiveRows(store: Store, namespace: string, prefix?: string): Promise<ObjectRow[]> {
  const rows = await store.list<ObjectRow>('objects', namespace, { prefix });
  return rows.map(({ value }) => value).filter((row) => isKnownFormat(row) && !isGone(row));
}

/**
 * Read, modify, write by ETag, until it holds. `change` answers undefined to write nothing.
 * `known` saves the first read. Gives the row as it then stands.
 */
export async function update<T extends { format: number }>(
  store: Store,
  address: Address,
  change: (current: T | undefined) => T | undefined | Promise<T | undefined>,
  known?: Stored<T>,
): Promise<Stored<T> | undefined> {
  for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
    const current = attempt === 0 && known ? known : await read<T>(store, address);
    const value = await change(current?.value);
    if (!value) return current;
    const etag = await store.put(address, value, current?.etag ?? null);
    if (etag) return { key: address.key, value, etag };
  }
  throw new Error(`${address.partition}/${address.key} kept changing while it was being written.`);
}
