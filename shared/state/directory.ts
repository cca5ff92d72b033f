import { mapAll, memoized, parseKey, type ObjectKey, type Store } from '../model/index.ts';
import { claimsWithin, readClaim, rowBehind } from './claims.ts';
import { citing } from './edges.ts';
import { isGone, type ObjectRow } from './object.ts';
import { readRow } from './objects.ts';
import { listOutputs, readOutput } from './values.ts';

/** The declared objects, without tombstones: as stored, or as a request would leave them. */
export interface Directory {
  row(key: ObjectKey): Promise<ObjectRow | undefined>;
  /** The object that manages exactly this id. */
  claimant(id: string): Promise<ObjectRow | undefined>;
  /** Objects that manage or cite the id or something inside it. */
  claimingWithin(id: string): Promise<ObjectKey[]>;
  /**
   * Objects with an edge to the id or to something inside it. `limit` only saves reads: an implementation may ignore
   * it.
   */
  citing(id: string, limit?: number): Promise<ObjectKey[]>;
  /** The rows behind the claims on the id and inside it, tombstones included. */
  everWithin(id: string): Promise<ObjectRow[]>;
  /** `value` is absent until the producer has written it. */
  output(entry: string): Promise<{ producer: ObjectKey; value?: string } | undefined>;
  /** The keys of a ConfigMap or Secret that other objects fill. */
  outputKeys(holder: ObjectKey): Promise<string[]>;
}

/** Caches every row that it reads, so create a new directory whenever fresh data is needed. */
export function storedDirectory(store: Store, rowOf = memoized((key) => readRow(store, key))): Directory {
  const claimant = memoized(async (id) => rowBehind(await readClaim(store, id), rowOf));
  return {
    row: async (key) => {
      const row = await rowOf(key);
      return row && !isGone(row) ? row : undefined;
    },
    claimant: (id) => claimant(id.toLowerCase()),
    claimingWithin: async (id) => (await claimsWithin(store, id)).map(({ key }) => key),
    citing: (id, limit) => citing(store, id, 'within', limit),
    everWithin: async (id) =>
      (await mapAll(await claimsWithin(store, id), ({ key }) => rowOf(key))).filter((row) => row !== undefined),
    output: memoized((entry) => readOutput(store, entry)),
    outputKeys: memoized(async (holder) =>
      (await listOutputs(store, parseKey(holder).namespace, holder)).map(({ name }) => name),
    ),
  };
}
