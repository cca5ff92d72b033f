import { parseKey, type Address, type ObjectKey, type Range, type Store, type Stored } from '../model/index.ts';
import { decode, encode, type StoredObject } from './format-1.ts';
import { isGone, type ObjectRow } from './object.ts';
import { FORMAT, isKnownFormat, read, updateAs } from './rows.ts';

export type RowReader = (key: ObjectKey) => Promise<ObjectRow | undefined>;

export const NAMESPACES = { table: 'control', partition: 'namespaces' } as const;

export function objectAddress(key: ObjectKey): Address {
  const { namespace } = parseKey(key);
  return { table: 'objects', partition: namespace, key: key.slice(namespace.length + 1) };
}

/** With its ETag. Tombstones included. */
export async function readObject(store: Store, key: ObjectKey): Promise<Stored<ObjectRow> | undefined> {
  const stored = await read<StoredObject>(store, objectAddress(key));
  return stored && { ...stored, value: decode(stored.value) };
}

export async function readRow(store: Store, key: ObjectKey): Promise<ObjectRow | undefined> {
  return (await readObject(store, key))?.value;
}

export async function readLiveRow(store: Store, key: ObjectKey): Promise<ObjectRow | undefined> {
  const row = await readRow(store, key);
  return row && !isGone(row) ? row : undefined;
}

/** A page of a namespace, by keys without the namespace. A tombstone, or a row of a newer format, has no `row`. */
export async function pageOfRows(
  store: Store,
  namespace: string,
  range: Range,
): Promise<{ key: string; etag: string; row?: ObjectRow }[]> {
  return (await store.list<StoredObject>('objects', namespace, range)).map(({ key, etag, value }) => {
    const row = isKnownFormat(value) ? decode(value) : undefined;
    return { key, etag, row: row && !isGone(row) ? row : undefined };
  });
}

export async function listLiveRows(store: Store, namespace: string, prefix?: string): Promise<ObjectRow[]> {
  return (await pageOfRows(store, namespace, { prefix })).flatMap(({ row }) => row ?? []);
}

/** Like `update`, for an object's row. `known` saves the first read. */
export function updateObject(
  store: Store,
  key: ObjectKey,
  change: (row: ObjectRow | undefined) => ObjectRow | undefined | Promise<ObjectRow | undefined>,
  known?: Stored<ObjectRow>,
): Promise<Stored<ObjectRow> | undefined> {
  return updateAs(store, objectAddress(key), change, { decode, encode }, known);
}

/** Rows of one namespace, each over the ETag that it was read with. Answers how many were written: see `putAll`. */
export function writeObjects(store: Store, writes: readonly { row: ObjectRow; etag?: string }[]): Promise<number> {
  const batch = writes.map(({ row, etag }) => ({
    ...objectAddress(row.key),
    value: encode(row),
    condition: etag ?? null,
  }));
  return batch[0] ? store.putAll('objects', batch[0].partition, batch) : Promise.resolve(0);
}

/** Follows renames to the object's current row. */
export async function afterMoves(row: ObjectRow | undefined, rowOf: RowReader): Promise<ObjectRow | undefined> {
  // Rows are read at different times and a rename can be reverted, so the `movedTo` links can form a cycle.
  const seen = new Set<ObjectKey>();
  while (row?.movedTo && !seen.has(row.key)) {
    seen.add(row.key);
    row = await rowOf(row.movedTo);
  }
  return row;
}

export async function listNamespaces(store: Store): Promise<string[]> {
  return (await store.list(NAMESPACES.table, NAMESPACES.partition)).map(({ key }) => key);
}

export async function addNamespace(store: Store, key: string): Promise<void> {
  await store.put({ ...NAMESPACES, key }, { format: FORMAT });
}
