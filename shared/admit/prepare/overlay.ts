import { armIdOf } from '../../model/arm-id.ts';
import { mapAll, memoized, unique } from '../../model/collections.ts';
import { findingAt, type Finding, type Remark } from '../../model/finding.ts';
import type { Path } from '../../model/json.ts';
import { ANNOTATIONS, documentOf, labelOf, parseKey, type Document, type ObjectKey } from '../../model/manifest.ts';
import type { Store } from '../../model/ports.ts';
import type { RequestResource } from '../../model/views.ts';
import { resolve, type Resolved } from '../../reconcile/index.ts';
import {
  exportTerm,
  holderOf,
  Index,
  isGone,
  isId,
  readRow,
  snapshotOf,
  storedDirectory,
  type Directory,
  type ObjectRow,
} from '../../state/index.ts';

/** What a request would do to one object. */
export interface Entry {
  /** The object as it would be stored, with the id that it would have. */
  row: ObjectRow;
  /** The object's stored row, if any. For a rename, the row under the old name. */
  stored: ObjectRow | undefined;
  action: RequestResource['action'];
  /** Absent for a removal. A blueprint's part has the blueprint's line. */
  document?: Document;
  flawed?: boolean;
  /** Why this removal needs explicit consent. The text completes the sentence "… would be deleted, and". */
  needsConsent?: string;
  /** For a shared group: the object whose differing declaration was in force before this one. */
  overrides?: ObjectRow;
}

/** The stored objects with a request laid over them. Nothing here writes. */
export class Overlay implements Directory {
  readonly entries = new Map<ObjectKey, Entry>();
  readonly findings: Finding[] = [];
  /** Old names of moved objects. */
  readonly vacated = new Set<ObjectKey>();
  /** The request's claims, by lower-case id, and its outputs, by entry. */
  readonly claims = new Map<string, ObjectKey>();
  readonly outputs = new Map<string, { producer: ObjectKey; value?: string }>();
  /**
   * By ConfigMap or Secret, the producer that exports a whole map to it. The map's keys are unknown until it is
   * exported.
   */
  readonly mapOutputs = new Map<ObjectKey, ObjectKey>();
  /** Stored objects outside the request that must now come after some in it. */
  readonly reordered = new Map<ObjectKey, ObjectKey[]>();
  readonly stored: Directory;
  /** Tombstones included. */
  readonly storedRow: (key: ObjectKey) => Promise<ObjectRow | undefined>;
  readonly index: Index;
  readonly store: Store;
  readonly #within = new Map<string, ObjectKey[]>();
  readonly #citing = new Map<string, ObjectKey[]>();
  readonly #unmovable = new Set<ObjectKey>();
  readonly #resolved = new Map<ObjectKey, Promise<Resolved>>();

  readonly #storedProducers = memoized(async (entry) => {
    const exporting = await this.index.rows(parseKey(entry).namespace, exportTerm(entry));
    return exporting.findLast((row) => !row.deleting)?.key;
  });

  /** `keys`: the objects that the request names, which are read together. */
  constructor(table: Store, keys: readonly ObjectKey[]) {
    const store = snapshotOf(table, keys);
    this.store = store;
    this.storedRow = memoized((key) => readRow(store, key));
    this.index = new Index(table, store);
    this.stored = storedDirectory(store, this.storedRow);
  }

  /** The entries that declare an object, as opposed to removing one. */
  get declared(): Entry[] {
    return [...this.entries.values()].filter(({ document }) => document);
  }

  async row(key: ObjectKey): Promise<ObjectRow | undefined> {
    return this.entries.get(key)?.row ?? (this.vacated.has(key) ? undefined : this.stored.row(key));
  }

  async claimant(id: string): Promise<ObjectRow | undefined> {
    const key = this.claims.get(id.toLowerCase());
    if (key) return this.row(key);
    const stored = await this.stored.claimant(id);
    return stored && !this.#isRestated(stored.key) ? this.row(stored.key) : undefined;
  }

  async claimingWithin(id: string): Promise<ObjectKey[]> {
    return this.#overlaid(await this.stored.claimingWithin(id), this.#within.get(id.toLowerCase()));
  }

  async citing(id: string): Promise<ObjectKey[]> {
    return this.#overlaid(await this.stored.citing(id), this.#citing.get(id.toLowerCase()));
  }

  async everWithin(id: string): Promise<ObjectRow[]> {
    const gone = (await this.stored.everWithin(id)).filter((row) => isGone(row) && !this.entries.has(row.key));
    const declared = await mapAll(await this.claimingWithin(id), (key) => this.row(key));
    return [...gone, ...declared.filter((row) => row !== undefined)];
  }

  async output(entry: string): ReturnType<Directory['output']> {
    const own = this.outputs.get(entry);
    if (own) return own;
    const stored = await this.stored.output(entry);
    const producer = this.mapOutputs.get(holderOf(entry));
    if (stored && (stored.producer === producer || !this.#isRestated(stored.producer))) return stored;
    const declared = (await this.row(holderOf(entry)))?.manifest.data ?? {};
    return producer && !Object.hasOwn(declared, entry.slice(entry.lastIndexOf('/') + 1)) ? { producer } : undefined;
  }

  async outputKeys(holder: ObjectKey): Promise<string[]> {
    const stored = await mapAll(await this.stored.outputKeys(holder), async (key) =>
      (await this.output(`${holder}/${key}`)) ? [key] : [],
    );
    const own = [...this.outputs.keys()].filter((entry) => holderOf(entry) === holder);
    return unique(
      stored.flat(),
      own.map((entry) => entry.slice(holder.length + 1)),
    );
  }

  /** The stored object outside the request that exports to this entry, even if it has not written the value yet. */
  async storedProducer(entry: string): Promise<ObjectKey | undefined> {
    const key = await this.#storedProducers(entry);
    return key === undefined || this.entries.has(key) || this.vacated.has(key) ? undefined : key;
  }

  claim(id: string, key: ObjectKey): void {
    this.claims.set(id.toLowerCase(), key);
    index(this.#within, id, key);
  }

  cite(target: string, key: ObjectKey): void {
    index(this.#citing, target, key);
  }

  /** Cached until `forget` is called. */
  resolve(row: ObjectRow): Promise<Resolved> {
    const resolved = this.#resolved.get(row.key) ?? resolve(this, row);
    this.#resolved.set(row.key, resolved);
    return resolved;
  }

  forget(key?: ObjectKey): void {
    if (key === undefined) this.#resolved.clear();
    else this.#resolved.delete(key);
  }

  report({ row, document }: Pick<Entry, 'row' | 'document'>, path: Path, remark: Remark): void {
    const finding = findingAt(document ?? documentOf(row.manifest), path, remark);
    if (!row.partOf || !document) return void this.findings.push(finding);
    const whole = labelOf(parseKey(row.partOf));
    const message = `${finding.message} It is a part of ${whole}.`;
    const canBeReplaced = finding.fix?.includes(ANNOTATIONS.onFixedChange);
    if (finding.code !== 'FixedFieldChanged' || canBeReplaced) return void this.findings.push({ ...finding, message });
    // One edit, such as a new region, changes an immutable field in every part. Report it once for each blueprint.
    if (this.#unmovable.has(row.partOf)) return;
    this.#unmovable.add(row.partOf);
    const fix = `Restore the old value in ${whole}, or declare a new one under another name and delete this one.`;
    this.findings.push({ ...finding, message, fix });
  }

  /**
   * Whether the request redeclares or renames the object, so that its stored claims, edges and outputs no longer count.
   */
  #isRestated(key: ObjectKey): boolean {
    return this.vacated.has(key) || this.entries.get(key)?.document !== undefined;
  }

  /** Stored objects come first, so that a clash, such as overlapping ranges, is reported on the new object. */
  #overlaid(stored: ObjectKey[], own: ObjectKey[] = []): ObjectKey[] {
    const [old, added] = [new Set(stored), new Set(own)];
    const kept = stored.filter((key) => added.has(key) || !this.#isRestated(key));
    return unique(
      kept,
      own.filter((key) => !old.has(key)),
    );
  }
}

function index(map: Map<string, ObjectKey[]>, target: string, key: ObjectKey): void {
  const scopes = isId(target)
    ? [target, ...armIdOf(target).ancestors].map((id) => id.toLowerCase())
    : [target.toLowerCase()];
  for (const scope of scopes) {
    const keys = map.get(scope);
    if (keys) keys.push(key);
    else map.set(scope, [key]);
  }
}
