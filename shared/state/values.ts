import { DATA_KINDS } from '../blueprints/all-kinds.ts';
import { digestOf, keyOf, mapAll, parseKey } from '../model/index.ts';
import type { Address, Cipher, Manifest, ObjectKey, Ports, Store } from '../model/index.ts';
import { readRow } from './objects.ts';
import { FORMAT, read } from './rows.ts';

/** One key of a ConfigMap or Secret that another object fills. Only that object writes the row. */
export interface Output {
  /** The ConfigMap or Secret, which need not be declared. */
  holder: ObjectKey;
  name: string;
  producer: ObjectKey;
  /** Sealed, for a Secret. */
  value: string;
}

export type StoredOutput = Output & { format: number };

export function isData({ apiVersion, kind }: Manifest): boolean {
  return apiVersion === 'v1' && DATA_KINDS.includes(kind);
}

export function isSecret(key: ObjectKey): boolean {
  const { group, kind } = parseKey(key);
  return group === '' && kind === 'Secret';
}

/** `namespace//ConfigMap/name/key`: one value of a ConfigMap or Secret. */
export function entryName(holder: ObjectKey, name: string): string {
  return `${holder}/${name}`;
}

/** The entry that one of an object's exports goes to. */
export function entryOfDestination(
  { metadata }: Manifest,
  { kind, name, key }: Record<'kind' | 'name' | 'key', string>,
): string {
  return entryName(keyOf({ namespace: metadata.namespace, group: '', kind, name }), key);
}

export function holderOf(entry: string): ObjectKey {
  return entry.slice(0, entry.lastIndexOf('/'));
}

export function outputAddress(entry: string): Address {
  const { namespace } = parseKey(entry);
  return { table: 'control', partition: `outputs:${namespace}`, key: `${holderOf(entry)}|${digestOf(entry)}` };
}

export async function readOutput(store: Store, entry: string): Promise<Output | undefined> {
  return (await read<StoredOutput>(store, outputAddress(entry)))?.value;
}

/**
 * Stores exported values, sealing those of Secrets. Before anything is written, `announce` gets the ConfigMaps and
 * Secrets that will change.
 */
export async function publish(
  { store, cipher, random }: Ports,
  outputs: readonly Output[],
  announce: (holders: ObjectKey[]) => Promise<void>,
): Promise<void> {
  const writes = await mapAll(outputs, async (output) => {
    const [entry, secret] = [entryName(output.holder, output.name), isSecret(output.holder)];
    const before = await readOutput(store, entry);
    const value = secret
      ? sealValue(cipher, entry, Buffer.from(output.value).toString('base64'), before?.value, random.uuid())
      : output.value;
    const isSame =
      before?.producer === output.producer &&
      (secret ? revisionOf(before.value) === revisionOf(value) : before.value === value);
    // A secret is sealed again even when it is the same, so that an old key can be retired.
    return isSame && !secret ? [] : [{ entry, row: { format: FORMAT, ...output, value }, isSame }];
  });
  const changed = writes.flat().filter(({ isSame }) => !isSame);
  if (changed.length > 0) await announce(changed.map(({ row }) => row.holder));
  await mapAll(writes.flat(), ({ entry, row }) => store.put(outputAddress(entry), row));
}

/**
 * Removes an exported value, unless another object has taken the entry over. `confirmLease` throws if the caller has
 * lost its lease, since the next step may have exported the value again.
 */
export async function withdrawOutput(
  store: Store,
  { entry, key }: { entry: string; key: ObjectKey },
  confirmLease: () => Promise<void>,
): Promise<void> {
  const stored = await read<StoredOutput>(store, outputAddress(entry));
  if (!stored) return;
  const { producer } = stored.value;
  const isOurs = producer === key || (await readRow(store, producer))?.movedTo === key;
  if (!isOurs) return;
  await confirmLease();
  await store.remove(outputAddress(entry), stored.etag);
}

export async function listOutputs(store: Store, namespace: string, holder?: ObjectKey): Promise<Output[]> {
  const rows = await store.list<Output>('control', `outputs:${namespace}`, { prefix: holder && `${holder}|` });
  return rows.map(({ value }) => value);
}

/**
 * A stored secret is `revision:ciphertext`. The revision lasts as long as the value does, so that a change
 * shows without a hash of the value, and sealing under a new key is no change.
 */
export function sealValue(
  cipher: Cipher,
  entry: string,
  base64: string,
  before: string | undefined,
  fresh: string,
): string {
  const revision = before !== undefined && openValue(cipher, entry, before) === base64 ? revisionOf(before) : fresh;
  return `${revision}:${cipher.seal(base64, entry)}`;
}

/** Returns the value in base64, or undefined if no configured key decrypts it. */
export function openValue(cipher: Pick<Cipher, 'open'>, entry: string, sealed: string): string | undefined {
  try {
    return cipher.open(sealed.slice(sealed.indexOf(':') + 1), entry);
  } catch {
    return undefined;
  }
}

export function revisionOf(sealed: string): string {
  return sealed.slice(0, sealed.indexOf(':'));
}
