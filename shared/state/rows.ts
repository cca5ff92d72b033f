import type { Address, Store, Stored } from '../model/ports.ts';

/** The format of every row this release writes. Rows of a newer one are left untouched. */
export const FORMAT = 1;

const MAX_ATTEMPTS = 50;

/** A later release wrote the row. Changing it could lose fields that this release does not know. */
export class NewerFormat extends Error {
  override readonly name = 'NewerFormat';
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

type Change<T> = (current: T | undefined) => T | undefined | Promise<T | undefined>;

/**
 * Read-modify-write by ETag, retried on a conflict. `change` returns undefined to write nothing. Returns the row as it
 * then stands.
 */
export function update<T extends { format: number }>(
  store: Store,
  address: Address,
  change: Change<T>,
): Promise<Stored<T> | undefined> {
  return updateAs(store, address, change, { decode: (value: T) => value, encode: (value) => value });
}

/** Like `update`, for a row that has another shape in memory. `known` saves the first read. */
export async function updateAs<T, S extends { format: number }>(
  store: Store,
  address: Address,
  change: Change<T>,
  { decode, encode }: { decode(stored: S): T; encode(value: T): S },
  known?: Stored<T>,
): Promise<Stored<T> | undefined> {
  for (let attempt = 0; ; attempt++) {
    giveUpAfterTooMany(attempt, address);
    const stored = attempt === 0 && known ? undefined : await read<S>(store, address);
    const current = stored ? { ...stored, value: decode(stored.value) } : attempt === 0 ? known : undefined;
    const value = await change(current?.value);
    if (!value) return current;
    const etag = await store.put(address, encode(value), current?.etag ?? null);
    if (etag) return { key: address.key, value, etag };
  }
}

/** Bounds a loop that reads a row and writes it by ETag. */
export function giveUpAfterTooMany(attempts: number, { partition, key }: Address): void {
  if (attempts >= MAX_ATTEMPTS) throw new Error(`${partition}/${key} kept changing while it was being written.`);
}
