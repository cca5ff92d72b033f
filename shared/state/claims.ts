import { groupBy, mapAll, sameId, type Address, type ObjectKey, type Store } from '../model/index.ts';
import { placeOf } from './link-keys.ts';
import { isGone, isReadOnly, type ObjectRow } from './object.ts';
import { afterMoves, readRow, type RowReader } from './objects.ts';
import { FORMAT, giveUpAfterTooMany, read } from './rows.ts';

/** Which object manages an ARM id. It counts only while that object's row agrees. */
export interface Claim {
  id: string;
  key: ObjectKey;
}

/** `contested`: it is about to be passed on, or another object has found no row behind it and is about to take it. */
type ClaimRow = Claim & { format: number; contested?: boolean };

const PREFIX = 'claim|';

function addressOf(id: string): Address {
  const { partition, path } = placeOf(id);
  return { table: 'links', partition, key: PREFIX + path };
}

export async function readClaim(store: Store, id: string): Promise<Claim | undefined> {
  return (await read<ClaimRow>(store, addressOf(id)))?.value;
}

/** On `id` and on everything inside it. */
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
 * Answers the object that manages the id afterwards. The claimer's row must already name the id.
 *
 * A claim is written before its object's row, so one with no row behind it may be about to count. It is marked first,
 * and taken only if there is still no row: an object that finds its claim unmarked then knows that it will keep it.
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
 * Gives the claim to `heir`, if `key` still has it. Answers the object that manages the id afterwards.
 *
 * A step that has outlived its lease must not pass on a claim that its object has since chosen to keep. So the claim is
 * marked, and then `confirm` must show that the step still speaks for the object. A later step clears the mark to keep it.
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

/** For admission, so that ids find their objects at once. Each object still checks its claim before it acts. */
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

export async function unclaim(store: Store, { id, key }: Claim): Promise<void> {
  const current = await read<ClaimRow>(store, addressOf(id));
  if (current?.value.key === key) await store.remove(addressOf(id), current.etag);
}

export async function hasClaimsInside(store: Store, id: string): Promise<boolean> {
  const { partition, key } = addressOf(id);
  return (await store.list<Claim>('links', partition, { prefix: key, after: key, limit: 1 })).length > 0;
}
