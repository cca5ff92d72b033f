import { unique } from '../model/collections.ts';
import type { ObjectKey } from '../model/manifest.ts';
import type { Ports, Stored } from '../model/ports.ts';
import type { HistoryEntry } from '../model/views.ts';
import { linksOf, withFormer } from './table/former.ts';
import { entryOf, withEntries, type Happening } from './table/history.ts';
import { AT_ONCE, type ObjectRow, type Progress } from './table/row.ts';
import { objectAddress, update } from './table/rows.ts';

/** A scheduled message may come this early, by our clock, and still count. */
const EARLY_MS = 250;

export class LeaseLost extends Error {
  override readonly name = 'LeaseLost';
}

/** One step's hold on a row. The step changes `progress` freely; whatever others write meanwhile is kept. */
export class Lease {
  /** The row as the lease found it. The step works to this generation, whatever arrives later. */
  readonly row: ObjectRow;
  progress: Progress;
  readonly #ports: Ports;
  readonly #token: string;
  readonly #deliveredAt: number;
  #stored: Stored<ObjectRow>;
  #history: HistoryEntry[] = [];

  private constructor(ports: Ports, stored: Stored<ObjectRow>, token: string, deliveredAt: number) {
    this.#deliveredAt = deliveredAt;
    this.#ports = ports;
    this.#stored = stored;
    this.#token = token;
    this.row = stored.value;
    this.progress = structuredClone(stored.value.progress);
  }

  /** Undefined when the row is not there, not due, or leased. */
  static async take(
    ports: Ports,
    key: ObjectKey,
    deliveredAt: number,
    known?: Stored<ObjectRow>,
  ): Promise<Lease | undefined> {
    const token = ports.random.uuid();
    const now = (): number => Math.max(ports.clock.now(), deliveredAt);
    const isFree = (row: ObjectRow): boolean => (row.lease ? row.lease.until <= now() : row.due <= now() + EARLY_MS);
    const leased = (row: ObjectRow | undefined): ObjectRow | undefined => {
      if (!row || !isFree(row)) return undefined;
      const lease = { token, until: ports.clock.now() + ports.timing.leaseMs };
      return { ...row, lease, again: undefined, litter: undefined, progress: withLitter(row, now()) };
    };
    // The ETag proves a remembered row when we write over it. Nothing would prove a refusal.
    const stored = await update(
      ports.store,
      objectAddress(key),
      leased,
      known && isFree(known.value) ? known : undefined,
    );
    const holder = stored?.value.lease;
    if (stored && holder?.token === token) return new Lease(ports, stored, token, deliveredAt);
    // This may be the holder's own message, redelivered after it failed. Then nothing else would come.
    if (holder) await ports.queue.wake([{ key, at: holder.until }]);
    return undefined;
  }

  /** The row with this step's progress so far. */
  get draft(): ObjectRow {
    return { ...this.row, progress: this.progress };
  }

  /** The row as this step last wrote it. */
  get stored(): Stored<ObjectRow> {
    return this.#stored;
  }

  /** The broker's clock counts too: it decided that the message was due. */
  hasCome(time: number): boolean {
    return time <= Math.max(this.#ports.clock.now(), this.#deliveredAt) + EARLY_MS;
  }

  record(happening: Happening): void {
    const { generation, requestId } = this.row;
    this.#history.push(entryOf({ generation, requestId, ...happening }, this.#ports.clock.now()));
  }

  /** Stores the progress and renews the lease. */
  async save(): Promise<void> {
    await this.#write(() => ({ lease: this.#renewed() }));
  }

  /** The same, with more history, unless a later request has arrived: a stale wish must not reach Azure. */
  async saveIfCurrent(happenings: readonly Happening[]): Promise<boolean> {
    const before = this.#history.length;
    for (const happening of happenings) this.record(happening);
    const saved = await this.#write((row) =>
      row.revision === this.row.revision ? { lease: this.#renewed() } : undefined,
    );
    if (!saved) this.#history.length = before;
    return saved;
  }

  async renewIfOld(): Promise<void> {
    const left = (this.#stored.value.lease?.until ?? 0) - this.#ports.clock.now();
    if (left < this.#ports.timing.leaseMs / 2) await this.save();
  }

  /** Lets go, and answers when the row is due: at `due`, or at once if it was poked meanwhile. */
  async release(due: number): Promise<number> {
    const { operation, failures } = this.progress;
    await this.#write(({ again, deleting }) => {
      const heeded = operation ? again && deleting?.detach : again === 'now' || (again === 'hint' && !failures);
      return { lease: undefined, again: undefined, due: heeded ? AT_ONCE : due };
    });
    return this.#stored.value.due;
  }

  /** Removes the row, unless something has been written to it since. */
  async removeRow(): Promise<boolean> {
    return this.#ports.store.remove(objectAddress(this.row.key), this.#stored.etag);
  }

  #renewed(): ObjectRow['lease'] {
    return { token: this.#token, until: this.#ports.clock.now() + this.#ports.timing.leaseMs };
  }

  async #write(schedule: (row: ObjectRow) => Partial<ObjectRow> | undefined): Promise<boolean> {
    let written = false;
    const merge = (row: ObjectRow | undefined): ObjectRow | undefined => {
      if (row?.lease?.token !== this.#token) throw new LeaseLost();
      const changes = schedule(row);
      written = changes !== undefined;
      const history = withEntries(row.history, this.#history, this.#ports.clock.now());
      return changes && { ...row, ...changes, history, progress: this.progress };
    };
    this.#stored = (await update(this.#ports.store, objectAddress(this.row.key), merge, this.#stored)) ?? this.#stored;
    if (written) this.#history = [];
    return written;
  }
}

function withLitter({ progress, litter, lease }: ObjectRow, now: number): Progress {
  // The step whose lease has run out may still be at work.
  const taken = lease ? { ...progress, former: withFormer(progress.former, linksOf(progress), now) } : progress;
  if (!litter) return taken;
  const [edges, locks] = [unique(progress.edges, litter.edges), unique(progress.locks, litter.locks)];
  return { ...taken, edges, locks, relink: true, claimed: false };
}
