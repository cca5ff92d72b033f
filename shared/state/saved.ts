// What a backup takes from the table. Rows are kept in their stored format, so any release that can read the rows can
// read the backup.
import { Refusal } from '../model/finding.ts';
import { mapAll, parseKey, unique, type Cipher, type ObjectKey, type Ports, type Store } from '../model/index.ts';
import { decode, encode, type StoredObject } from './format-1.ts';
import { isGone, type ObjectRow } from './object.ts';
import { listLiveRows, listNamespaces, objectAddress } from './objects.ts';
import { PAUSES, type PausesRow } from './pauses.ts';
import { readRequestRow, readSeries } from './requests.ts';
import { isKnownFormat } from './rows.ts';
import {
  entryName,
  isSecret,
  listOutputs,
  openValue,
  outputAddress,
  type Output,
  type StoredOutput,
} from './values.ts';

/**
 * An object with the values that it exports. Links, locks and the schedule are not saved, since they can be rebuilt
 * from the rows.
 */
export interface SavedObject {
  row: StoredObject;
  outputs: StoredOutput[];
  /** Secret values that no key could decrypt when the backup was taken. A restore does not require a key for these. */
  lost: string[];
}

export interface SavedInstallation {
  takenAt: number;
  /** The number of the last request. No saved object has a higher revision. */
  number: number;
  namespaces: string[];
  pauses?: PausesRow;
}

const SECRETS = '/Secret/';
const GROUPS = 'resources.azure.com/ResourceGroup/';

export function requireKnownFormat<T extends { format: number }>(value: T): T {
  if (isKnownFormat(value)) return value;
  throw Refusal.of(409, {
    code: 'NewerFormat',
    message: 'A newer release of Plumbline wrote some of these rows.',
    fix: 'Deploy that release.',
  });
}

/** In order of key, tombstones included. */
export async function listRows(
  store: Store,
  namespace: string,
  limit: number,
  after?: ObjectKey,
): Promise<ObjectRow[]> {
  const rows = await store.list<StoredObject>('objects', namespace, {
    limit,
    after: after && objectAddress(after).key,
  });
  return rows.map(({ value }) => decode(requireKnownFormat(value)));
}

export async function readRows(store: Store, keys: readonly ObjectKey[]): Promise<ObjectRow[]> {
  const rows = await mapAll(keys, (key) => store.get<StoredObject>(objectAddress(key)));
  return rows.flatMap((stored) => (stored ? decode(requireKnownFormat(stored.value)) : []));
}

/**
 * The objects that a request wrote to. A request does not record the old names of renamed objects, so `renamedIn` gives
 * only their namespaces.
 */
export async function changedBy(store: Store, id: string): Promise<{ keys: ObjectKey[]; renamedIn: string[] }> {
  const accepted = (await readRequestRow(store, id))?.value.accepted;
  // A request for several namespaces can reach some of their heads, and still not be accepted.
  if (!accepted) return { keys: [], renamedIn: [] };
  const items = (await readSeries(store, id, accepted.attempt, 'items')).flat();
  const renamed = items.filter(({ action }) => action === 'moved');
  return { keys: items.map(({ key }) => key), renamedIn: unique(renamed.map(({ key }) => parseKey(key).namespace)) };
}

export async function saveObject({ store, cipher }: Ports, row: ObjectRow): Promise<SavedObject> {
  const stored = await mapAll(row.progress.outputs?.entries ?? [], (entry) =>
    store.get<StoredOutput>(outputAddress(entry)),
  );
  const outputs = stored.flatMap((output) => (output ? requireKnownFormat(output.value) : []));
  return { row: encode(row), outputs, lost: unopened(cipher, [row], outputs) };
}

export async function saveInstallation({ store, clock }: Ports): Promise<Omit<SavedInstallation, 'number'>> {
  const pauses = (await store.get<PausesRow>(PAUSES))?.value;
  const namespaces = await listNamespaces(store);
  return { takenAt: clock.now(), namespaces, pauses: pauses && requireKnownFormat(pauses) };
}

/** The secret values of a saved object that were readable then, and that no key opens now. */
export function newlyUnreadable(cipher: Cipher, { row, outputs, lost }: SavedObject): string[] {
  [row, ...outputs].forEach(requireKnownFormat);
  return unopened(cipher, [decode(row)], outputs).filter((entry) => !lost.includes(entry));
}

/** The secret values that no key opens, as `namespace//Secret/name/key`. */
function unopened(cipher: Cipher, rows: readonly ObjectRow[], outputs: readonly Output[]): string[] {
  const declared = rows
    .filter((row) => !isGone(row))
    .flatMap(({ key, manifest }) =>
      Object.entries(manifest.data ?? {}).map(([name, value]) => ({ holder: key, name, value })),
    );
  return [...declared, ...outputs]
    .filter(({ holder }) => isSecret(holder))
    .map(({ holder, name, value }) => ({ entry: entryName(holder, name), value }))
    .filter(({ entry, value }) => openValue(cipher, entry, value) === undefined)
    .map(({ entry }) => entry);
}

export async function unopenedIn({ store, cipher }: Ports, namespace: string): Promise<string[]> {
  return unopened(cipher, await listLiveRows(store, namespace, SECRETS), await listOutputs(store, namespace));
}

/** A group can name a subscription other than its namespace's. */
export async function subscriptionsIn(store: Store, namespace: string): Promise<string[]> {
  return unique((await listLiveRows(store, namespace, GROUPS)).flatMap(({ subscription }) => subscription ?? []));
}
