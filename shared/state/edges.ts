import { digestOf, groupBy, mapAll, type Address, type ObjectKey, type Store } from '../model/index.ts';
import { placeOf } from './link-keys.ts';
import type { Target } from './object.ts';
import { FORMAT } from './rows.ts';

/** `from` cites `to`. Stored under the target, which is how a target finds its dependants. */
export interface Edge {
  from: ObjectKey;
  to: Target;
}

const PREFIX = 'edge|';

function addressOf({ from, to }: Edge): Address {
  const { partition, path } = placeOf(to);
  return { table: 'links', partition, key: `${PREFIX}${path}|${digestOf(from)}` };
}

export async function writeEdges(store: Store, edges: readonly Edge[]): Promise<void> {
  const writes = edges.map((edge) => ({ ...addressOf(edge), value: { format: FORMAT, ...edge } }));
  await mapAll(
    groupBy(writes, ({ partition }) => partition),
    ([partition, batch]) => store.putAll('links', partition, batch),
  );
}

/**
 * A step that has lost its lease must not remove an edge that a later step has written again. So the edges are read,
 * `confirm` must then show that the lease is still held, and each is removed by its ETag.
 */
export async function removeEdges(
  store: Store,
  { from, targets }: { from: ObjectKey; targets: readonly Target[] },
  confirm: () => Promise<void>,
): Promise<void> {
  const addresses = targets.map((to) => addressOf({ from, to }));
  const edges = await mapAll(addresses, async (address) => ({ address, etag: (await store.get(address))?.etag }));
  await confirm();
  await mapAll(edges, async ({ address, etag }) => etag !== undefined && store.remove(address, etag));
}

/** The objects that cite the target, and with `within` anything inside it. With `limit`, only the first edges are read. */
export async function citing(
  store: Store,
  target: Target,
  reach: 'exact' | 'within',
  limit?: number,
): Promise<ObjectKey[]> {
  const { partition, path } = placeOf(target);
  const prefix = PREFIX + path + (reach === 'exact' ? '|' : '');
  return (await store.list<Edge>('links', partition, { prefix, limit })).map(({ value }) => value.from);
}
