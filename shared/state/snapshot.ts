import { groupBy, memoized } from '../model/collections.ts';
import type { ObjectKey } from '../model/manifest.ts';
import type { Address, Range, Store, Stored, Table } from '../model/ports.ts';
import { objectAddress } from './objects.ts';

const FEW_OBJECTS = 4;
/** The most rows that a prefetch may list, for each key given to `snapshotOf`. */
const ROWS_PER_OBJECT = { objects: 3, others: 10 };

interface Loaded {
  rows: Stored<unknown>[];
  byKey: Map<string, Stored<unknown>>;
  /** Whether the key is inside the listed range, so that its absence means that the row does not exist. */
  covers(key: string): boolean;
}

/**
 * A `Store` that prefetches, for reading about many objects at a cost proportional to their number. Objects of one kind
 * are read as one range, and any other partition is listed on first use. A row beyond those lists is read singly.
 * Prefetched rows do not reflect later writes.
 */
export function snapshotOf(store: Store, keys: readonly ObjectKey[]): Store {
  if (keys.length <= FEW_OBJECTS) return store;
  const kinds = groupBy(keys.map(objectAddress), kindAt);
  const ofKind = memoized(async (kind) => loadKind(store, kinds.get(kind) ?? []));
  const whole = memoized((name) => {
    const [table, partition] = JSON.parse(name) as [Table, string];
    return load(store, table, partition, { limit: keys.length * ROWS_PER_OBJECT.others });
  });
  return {
    get: async <T>(address: Address) => {
      const { table, partition, key } = address;
      const loaded = await (table === 'objects' ? ofKind(kindAt(address)) : whole(JSON.stringify([table, partition])));
      return loaded?.covers(key) ? (loaded.byKey.get(key) as Stored<T> | undefined) : store.get<T>(address);
    },
    list: async <T>(table: Table, partition: string, range: Range = {}) => {
      const { prefix = '', after, before, limit } = range;
      const loaded =
        table === 'objects' || after || before ? undefined : await whole(JSON.stringify([table, partition]));
      if (!loaded?.covers(`${prefix}\uffff`)) return store.list<T>(table, partition, range);
      return withPrefix(loaded.rows, prefix).slice(0, limit) as Stored<T>[];
    },
    put: (address, value, condition) => store.put(address, value, condition),
    remove: (address, etag) => store.remove(address, etag),
    putAll: (table, partition, writes) => store.putAll(table, partition, writes),
  };
}

function kindAt({ partition, key }: Address): string {
  return `${partition}/${key.slice(0, key.lastIndexOf('/'))}`;
}

function loadKind(store: Store, addresses: readonly Address[]): Promise<Loaded> | undefined {
  const [first, ...rest] = addresses.toSorted((a, b) => (a.key < b.key ? -1 : 1));
  const last = rest.at(-1);
  if (!first || !last) return undefined;
  // The bounds are exclusive, so use strings just before the first key and just after the last.
  const previous = String.fromCharCode(first.key.charCodeAt(first.key.length - 1) - 1);
  return load(store, first.table, first.partition, {
    after: `${first.key.slice(0, -1)}${previous}~`,
    before: `${last.key}!`,
    limit: addresses.length * ROWS_PER_OBJECT.objects,
  });
}

async function load(store: Store, table: Table, partition: string, range: Range): Promise<Loaded> {
  const rows = await store.list(table, partition, range);
  const { after = '', before } = range;
  const end = rows.length === range.limit ? `${rows.at(-1)?.key} ` : before;
  return {
    rows,
    byKey: new Map(rows.map((row) => [row.key, row])),
    covers: (key) => key > after && (end === undefined || key < end),
  };
}

function withPrefix<T extends { key: string }>(sorted: T[], prefix: string): T[] {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle]?.key ?? '') < prefix) low = middle + 1;
    else high = middle;
  }
  let end = low;
  while (sorted[end]?.key.startsWith(prefix)) end++;
  return sorted.slice(low, end);
}
