import type { ActivityEntry } from '../model/activity.ts';
import { without, type HistoryEntry, type ObjectKey, type Ports, type Stored } from '../model/index.ts';
import type { Listed } from './activity.ts';
import { unclaim } from './claims.ts';
import { enqueue, recordingStaleLinks, scheduleOf } from './enqueue.ts';
import { entryOf, withEntries, type Happening } from './history.ts';
import { isClearedAway, type ObjectRow, type Progress } from './object.ts';
import { objectAddress, readObject, updateObject } from './objects.ts';
import { scheduleSoon } from './schedule.ts';
import { linksOf, withLinksRepaired, withStale, WRITERS_GONE_MS } from './stale-links.ts';
import { withUnlisted } from './unlisted.ts';

/** A scheduled message may come this early, by our clock, and still count. */
export const EARLY_MS = 250;

export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';
}

/**
 * One step's exclusive right to reconcile an object. The step replaces `progress` as it goes. Each save is merged with
 * whatever others have written to the row meanwhile.
 */
export class Lease {
  /** The row when the lease was taken. The step reconciles this generation, even if a later one arrives. */
  readonly row: ObjectRow;
  progress: Progress;
  /** The row as this step last wrote it. */
  stored: Stored<ObjectRow>;
  readonly #ports: Ports;
  #history: HistoryEntry[] = [];
  /**
   * The ids of activity entries that have been copied to the activity list. The next save removes them from the row.
   */
  readonly #listed = new Set<string>();

  private constructor(ports: Ports, stored: Stored<ObjectRow>) {
    [this.#ports, this.stored, this.row, this.progress] = [ports, stored, stored.value, stored.value.progress];
  }

  /**
   * Undefined when the row is missing, not due, or leased. The time is the later of our clock and `deliveredAt`, the
   * broker's, so that clock skew cannot make a scheduled message look early.
   */
  static take(
    ports: Ports,
    key: ObjectKey,
    deliveredAt: number,
    cached?: Stored<ObjectRow>,
  ): Promise<Lease | undefined> {
    return Lease.#take(ports, key, deliveredAt, EARLY_MS, cached);
  }

  /** Like `take`, but the row need not be due. */
  static takeEarly(ports: Ports, known: Stored<ObjectRow>, deliveredAt: number): Promise<Lease | undefined> {
    return Lease.#take(ports, known.value.key, deliveredAt, Infinity, known);
  }

  static async #take(
    ports: Ports,
    key: ObjectKey,
    deliveredAt: number,
    earlyMs: number,
    cached?: Stored<ObjectRow>,
  ): Promise<Lease | undefined> {
    const token = ports.random.uuid();
    const now = (): number => Math.max(ports.clock.now(), deliveredAt);
    const isFree = (row: ObjectRow): boolean => (row.lease ? row.lease.until <= now() : row.due <= now() + earlyMs);
    const leased = async (found: ObjectRow | undefined): Promise<ObjectRow | undefined> => {
      if (!found || !isFree(found)) return undefined;
      // The row's schedule entry may be far off. Add an early one, so that the sweep retries soon if this step dies.
      if (found.due > now() + ports.timing.sweepGraceMs) await scheduleSoon(ports, [key]);
      const row = withLinksRepaired(found, ports.clock.now());
      // The step whose lease expired may still be running and writing links, so record the row's links as stale.
      const staleLinks = row.lease
        ? withStale(row.staleLinks, linksOf(row.progress), now() + WRITERS_GONE_MS)
        : row.staleLinks;
      return {
        ...row,
        staleLinks,
        lease: { token, until: ports.clock.now() + ports.timing.leaseMs },
        again: undefined,
      };
    };
    // Use the cached row only if it looks free: the conditional write catches a stale one. If not, read it again.
    const stored = await updateObject(ports.store, key, leased, cached && isFree(cached.value) ? cached : undefined);
    const holder = stored?.value.lease;
    if (stored && holder?.token === token) return new Lease(ports, stored);
    // This may be the lease holder's own message, redelivered after its step failed. No other message would follow, so
    // send one for when the lease expires.
    if (holder) await ports.queue.wake([{ key, at: holder.until }]);
    return undefined;
  }

  record(happenings: readonly Happening[]): void {
    const { generation, requestId } = this.row;
    this.#history.push(
      ...happenings.map((each) => entryOf({ generation, requestId, ...each }, this.#ports.clock.now())),
    );
  }

  /** Stores the progress and renews the lease. */
  async save(): Promise<void> {
    await this.#write((row) => this.#renewed(row));
  }

  /**
   * Like `save`, and adds history. Saves nothing and returns false if a later request has changed the row, so that the
   * caller does not send an outdated write to Azure.
   */
  async saveIfCurrent(happenings: readonly Happening[]): Promise<boolean> {
    const before = this.#history.length;
    this.record(happenings);
    const saved = await this.#write((row) => (row.revision === this.row.revision ? this.#renewed(row) : undefined));
    if (!saved) this.#history.length = before;
    return saved;
  }

  /**
   * Makes sure that the row holds the new activity entries, then passes each to `publish`. Stops and returns false when
   * `publish` does. Makes no table call if there are no entries.
   */
  async flushActivity(publish: (entry: Listed<ActivityEntry>) => Promise<boolean>): Promise<boolean> {
    const stored = (): Listed<ActivityEntry>[] => this.stored.value.progress.unlisted ?? [];
    const { unlisted = [] } = this.#toStore(this.stored.value);
    if (unlisted.at(-1)?.item.id !== stored().at(-1)?.item.id) await this.save();
    for (const entry of stored()) {
      if (!(await publish(entry))) return false;
      this.#listed.add(entry.item.id);
    }
    return true;
  }

  async renewIfOld(): Promise<void> {
    const leftMs = (this.stored.value.lease?.until ?? 0) - this.#ports.clock.now();
    if (leftMs < this.#ports.timing.leaseMs / 2) await this.save();
  }

  /** Releases the lease, and returns when the row is next due: at `due`, or sooner if it was enqueued meanwhile. */
  async release(due: number): Promise<number> {
    await this.#write((row) => {
      const released = { ...row, lease: undefined, again: undefined, due };
      return { ...released, ...scheduleOf(released, row.again) };
    });
    return this.stored.value.due;
  }

  /**
   * Call this after `LeaseLost`. It reports the links that this step may have written, which the new lease holder
   * cannot know.
   */
  async abandon(): Promise<void> {
    const [first, last] = [linksOf(this.row.progress), linksOf(this.progress)];
    const links = { edges: [...first.edges, ...last.edges], locks: [...first.locks, ...last.locks] };
    await enqueue(this.#ports, [this.row.key], recordingStaleLinks(links));
  }

  /**
   * Removes an old tombstone and its claim. The claim was kept so that, if the object was declared again, its id would
   * resolve at once.
   */
  async expire(): Promise<boolean> {
    const { key, progress, staleLinks } = this.row;
    const { store } = this.#ports;
    if (!isClearedAway(this.row) || staleLinks) return false;
    const isUnchanged = async (): Promise<boolean> => (await readObject(store, key))?.etag === this.stored.etag;
    if (progress.armId) await unclaim(store, { id: progress.armId, key }, isUnchanged);
    return store.remove(objectAddress(key), this.stored.etag);
  }

  #toStore(row: ObjectRow): Progress {
    return withUnlisted(row, this.progress, this.#history, this.#listed, this.#ports.clock.now());
  }

  #renewed(row: ObjectRow): ObjectRow {
    return {
      ...row,
      lease: row.lease && { ...row.lease, until: this.#ports.clock.now() + this.#ports.timing.leaseMs },
    };
  }

  async #write(change: (row: ObjectRow) => ObjectRow | undefined): Promise<boolean> {
    let written: ObjectRow | undefined;
    const merge = (row: ObjectRow | undefined): ObjectRow | undefined => {
      if (!row?.lease || row.lease.token !== this.row.lease?.token) throw new LeaseLost();
      const now = this.#ports.clock.now();
      const dropped = { edges: without(row.progress.edges, this.progress.edges), locks: [] };
      const staleLinks = withStale(row.staleLinks, dropped, now + WRITERS_GONE_MS);
      const history = withEntries(row.history, this.#history, now);
      return (written = change({ ...row, staleLinks, history, progress: this.#toStore(row) }));
    };
    this.stored = (await updateObject(this.#ports.store, this.row.key, merge, this.stored)) ?? this.stored;
    if (written) this.#history = [];
    return written !== undefined;
  }
}
