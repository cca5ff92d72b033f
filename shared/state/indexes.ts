/*
 * An index of a namespace's objects by stack, and by the values that they export. An entry is written before its
 * object's row, and is valid only while that row has the term. An entry's key ends in the revision that wrote it, so
 * removing an old entry can never remove a newer one.
 */
import { destinationsOf } from '../mapping/outputs.ts';
import { isArmKind } from '../mapping/template.ts';
import { digestOf, groupBy, mapAll, memoized, parseKey, unique, without } from '../model/index.ts';
import type { ObjectKey, Range, Store } from '../model/index.ts';
import { readHead } from './head.ts';
import { isGone, type Declaration, type ObjectRow } from './object.ts';
import { objectAddress, pageOfRows, readRow } from './objects.ts';
import { FORMAT, NewerFormat } from './rows.ts';
import { stacksOf } from './sharing.ts';
import { snapshotOf } from './snapshot.ts';
import { entryOfDestination } from './values.ts';

/** What objects are looked up by: a stack, or an exported key. */
export type Term = string;

export interface IndexEntry {
  key: ObjectKey;
  term: Term;
}

type EntryRow = { format: number; key: ObjectKey; revision: number };
type Indexed = Pick<Declaration, 'key' | 'manifest' | 'stack' | 'otherStacks' | 'deleting'>;

/** The same shape as a page of `pageOfRows`. `row` is absent where the object no longer has the term. */
type Page = { key: string; row?: ObjectRow }[];

export function stackTerm(stack: string): Term {
  return `stack ${stack}`;
}

export function exportTerm(entry: string): Term {
  return `export ${entry}`;
}

function termsOf(object: Indexed): Term[] {
  const { key, manifest } = object;
  const { group, kind } = parseKey(key);
  const destinations = manifest.spec?.operatorSpec && isArmKind(group, kind) ? destinationsOf(manifest) : [];
  const exported = destinations.map((to) => exportTerm(entryOfDestination(manifest, to)));
  return unique(stacksOf(object).map(stackTerm), exported);
}

/**
 * The index entries that `object` has and `other` lacks. If `other` is being deleted it counts as having none, since
 * its entries may be removed at any time.
 */
export function entriesBeyond(object: Indexed, other?: Indexed): IndexEntry[] {
  const kept = other?.key === object.key && !other.deleting ? termsOf(other) : [];
  return without(termsOf(object), kept).map((term) => ({ key: object.key, term }));
}

function partitionOf(namespace: string): string {
  return `index:${namespace}`;
}

function prefixOf(term: Term): string {
  return `${digestOf(term).slice(0, 24)}|`;
}

/** A space sorts before every character of a key, so entries are in the order of their objects. */
function entryPrefix({ key, term }: IndexEntry): string {
  return `${prefixOf(term)}${objectAddress(key).key} `;
}

export async function writeIndex(store: Store, entries: readonly (IndexEntry & { revision: number })[]): Promise<void> {
  await mapAll(
    groupBy(entries, ({ key }) => parseKey(key).namespace),
    ([namespace, group]) => {
      const writes = group.map(({ key, term, revision }) => ({
        key: entryPrefix({ key, term }) + revision,
        value: { format: FORMAT, key, revision } satisfies EntryRow,
      }));
      return store.putAll('control', partitionOf(namespace), writes);
    },
  );
}

/** Removes the entries that request `number` made obsolete, unless their object currently has the term. */
export async function removeFromIndex(store: Store, entries: readonly IndexEntry[], number: number): Promise<void> {
  await mapAll(entries, async (entry) => {
    const row = await readRow(store, entry.key);
    if (hasTerm(row, entry.term)) return;
    const partition = partitionOf(parseKey(entry.key).namespace);
    for (const { key, value } of await store.list<EntryRow>('control', partition, { prefix: entryPrefix(entry) }))
      if (value.revision <= number) await store.remove({ table: 'control', partition, key });
  });
}

function hasTerm(row: ObjectRow | undefined, term: Term): row is ObjectRow {
  return row !== undefined && !isGone(row) && termsOf(row).includes(term);
}

/** Caches each head that it reads, so create a new `Index` whenever fresh data is needed. */
export class Index {
  readonly #store: Store;
  readonly #snapshot: Store;
  readonly #isComplete = memoized(async (namespace) => {
    const head = await readHead(this.#store, namespace);
    return head !== undefined && head.value.indexedTo === undefined;
  });
  readonly #scan = memoized((namespace) => pageOfRows(this.#store, namespace, {}));
  readonly #scanned = memoized(async (namespace) => {
    const entries = (await this.#scan(namespace)).flatMap(({ row }) => (row ? entriesBeyond(row) : []));
    return groupBy(entries, ({ term }) => term);
  });

  /** Entries are read from `snapshot`, so that a large request does not make a call for each of its terms. */
  constructor(store: Store, snapshot = store) {
    [this.#store, this.#snapshot] = [store, snapshot];
  }

  /** The objects that have the term, in order of key. */
  async rows(namespace: string, term: Term): Promise<ObjectRow[]> {
    const keys = (await this.#isComplete(namespace))
      ? await this.#keys(namespace, term, {})
      : ((await this.#scanned(namespace)).get(term) ?? []).map(({ key }) => key);
    return (await this.#read(keys, term)).flatMap(({ row }) => row ?? []);
  }

  /** Like `pageOfRows`, for the objects that have the term. Only the last page is shorter than `limit`. */
  async page(namespace: string, term: Term, range: Range): Promise<Page> {
    if (await this.#isComplete(namespace)) return this.#read(await this.#keys(namespace, term, range), term);
    const page = await pageOfRows(this.#store, namespace, range);
    return page.map(({ key, row }) => ({ key, row: hasTerm(row, term) ? row : undefined }));
  }

  /** An object can have several entries, and its key is then repeated. */
  async #keys(namespace: string, term: Term, { prefix = '', after, limit }: Range): Promise<ObjectKey[]> {
    const range = { prefix: prefixOf(term) + prefix, after: after && `${prefixOf(term)}${after}!`, limit };
    return (await this.#snapshot.list<EntryRow>('control', partitionOf(namespace), range)).map(
      ({ value }) => value.key,
    );
  }

  async #read(keys: readonly ObjectKey[], term: Term): Promise<Page> {
    const store = snapshotOf(this.#store, keys);
    return mapAll(keys.entries(), async ([at, key]) => {
      const row = key === keys[at - 1] ? undefined : await readRow(store, key).catch(skipNewer);
      return { key: objectAddress(key).key, row: hasTerm(row, term) ? row : undefined };
    });
  }
}

function skipNewer(error: unknown): undefined {
  if (error instanceof NewerFormat) return undefined;
  throw error;
}
