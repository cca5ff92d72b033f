import { groupBy, mapAll, sameId, type Address, type ObjectKey, type Store } from '../model/index.ts';
import { placeOf } from './link-keys.ts';
import { isGone, isReadOnly, type ObjectRow } from './object.ts';
import { afterMoves, readRow, type RowReader } from './objects.ts';
import { FORMAT, giveUpAfterTooMany, read } from './rows.ts';

/** Which object manages an ARM id. A claim counts only while that object's row names the same id. */
export interface Claim {
  id: string;
  key: ObjectKey;
}

/**
 * `contested` marks a claim that is about to change hands: its holder is giving it up, or another object found no row
 * that backs the claim and is about to take it.
 */
type ClaimRow = Claim & { format: number; contested?: boolean };

const PREFIX = 'claim|';

function addressOf(id: string): Address {
  const { partition, path } = placeOf(id);
  return { table: 'links', partition, key: PREFIX + path };
}

export async function readClaim(store: Store, id: string): Promise<Claim | undefined> {
  return (await read<ClaimRow>(store, addressOf(id)))?.value;
}

/** The claims on `id` and on every id inside it. */
export async function claimsWithin(store: Store, id: string): Promise<Claim[]> {
  const { partition, key } = addressOf(id);
  return (await store.list<Claim>('links', partition, { prefix: key })).map(({ value }) => value);
}

export async function rowBehind(claim: Claim | undefined, rowOf: RowReader): Promise<ObjectRow | undefined> {
  const row = await afterMoves(claim && (await rowOf(claim.key)), rowOf);
  return row && !isGone(row) && !isReadOnly(row.manifest) && sameId(row.progress.armId, claim?.id) ? row : undefined;
}

async function holderOf(store: Store, claim: Claim | undefined): Promise<ObjectKey | undefined> {
  return (await rowBehind(claim, (key) => readRow(store, key)))?.key;
}

/**
 * Returns the object that manages the id afterwards. The claimer's row must already name the id.
 *
 * Admission writes a claim before its object's row, so a claim with no row may be about to become valid. Such a claim
 * is first marked as contested, and taken only if there is still no row. An object that finds its own claim unmarked
 * therefore knows that it will keep it.
 */
export async function claim(store: Store, { id, key }: Claim): Promise<ObjectKey> {
  for (let attempt = 0; ; attempt++) {
    giveUpAfterTooMany(attempt, addressOf(id));
    const { value: current, etag = null } = (await read<ClaimRow>(store, addressOf(id))) ?? {};
    if (current?.key === key && !current.contested) return key;
    const holder = current?.key === key ? key : await holderOf(store, current);
    if (holder !== undefined && holder !== key) return holder;
    if (current && holder === undefined && !current.contested)
      await store.put(addressOf(id), { ...current, contested: true }, etag);
    else if (await store.put(addressOf(id), { format: FORMAT, id, key }, etag)) return key;
  }
}

/**
 * Gives the claim to `heir`, if `key` still has it. Returns the object that manages the id afterwards.
 *
 * A step that has lost its lease must not pass on a claim that a later step has chosen to keep. So the claim is first
 * marked as contested, and then `confirm` must show that the lease is still held. A later step keeps the claim by
 * clearing the mark.
 */
export async function passClaim(
  store: Store,
  { id, key }: Claim,
  heir: ObjectKey,
  confirm: () => Promise<void>,
): Promise<ObjectKey> {
  for (let attempt = 0; ; attempt++) {
    giveUpAfterTooMany(attempt, addressOf(id));
    const { value: current, etag = null } = (await read<ClaimRow>(store, addressOf(id))) ?? {};
    const holder = (await holderOf(store, current)) ?? key;
    if (holder !== key) return holder;
    const marked = await store.put(addressOf(id), { format: FORMAT, id, key, contested: true }, etag);
    if (!marked) continue;
    await confirm();
    if (await store.put(addressOf(id), { format: FORMAT, id, key: heir }, marked)) return heir;
  }
}

/**
 * Admission writes claims early, so that an id can be resolved to its object at once. Each object still confirms its
 * claim before it acts.
 */
export async function claimAll(store: Store, wanted: readonly Claim[], snapshot: Store): Promise<void> {
  // Objects that share a group name one id, and a transaction takes a row only once.
  const claims = [...groupBy(wanted, ({ id }) => id.toLowerCase()).values()].flatMap((same) => same.slice(0, 1));
  const known = await mapAll(claims, ({ id }) => readClaim(snapshot, id));
  const writes = claims
    .filter(({ key }, at) => known[at]?.key !== key)
    .map((each) => ({ ...addressOf(each.id), value: { format: FORMAT, ...each }, condition: null }));
  await mapAll(
    groupBy(writes, ({ partition }) => partition),
    async ([partition, batch]) => {
      const written = await store.putAll('links', partition, batch);
      await mapAll(batch.slice(written), ({ value }) => claim(store, value));
    },
  );
}

/**
 * Removes the claim, if `key` has it. As in `passClaim`, the claim is first marked, and `isStillUnused` is asked after
 * that. So a step that has been overtaken cannot remove a claim that a later step relies on.
 */
export async function unclaim(store: Store, { id, key }: Claim, isStillUnused: () => Promise<boolean>): Promise<void> {
  for (let attempt = 0; ; attempt++) {
    giveUpAfterTooMany(attempt, addressOf(id));
    const current = await read<ClaimRow>(store, addressOf(id));
    if (current?.value.key !== key) return;
    const marked = await store.put(addressOf(id), { ...current.value, contested: true }, current.etag);
    if (marked && (!(await isStillUnused()) || (await store.remove(addressOf(id), marked)))) return;
  }
}

export async function hasClaimsInside(store: Store, id: string): Promise<boolean> {
  const { partition, key } = addressOf(id);
  return (await store.list<Claim>('links', partition, { prefix: key, after: key, limit: 1 })).length > 0;
}
