import type { Address, Store } from '../model/ports.ts';
import type { Commit } from './commit.ts';
import { NewerFormat } from './rows.ts';

/**
 * Marks the table as in use. If a restore and a first request race, only one of them can create this row. A request
 * reads the row only while its namespace has no head.
 *
 * In format 1 every request was committed on this row. Format 2 shuts those releases out: they know nothing of the
 * namespaces' heads, so their requests would get numbers that are too low, and be accepted but never applied.
 */
export interface Installation {
  format: number;
  /** No request had a higher number when the row reached format 2, or was restored. */
  number: number;
  /** Committed in format 1, and perhaps not yet applied to every object. */
  pending: Commit[];
}

export const INSTALLATION: Address = { table: 'control', partition: 'requests', key: 'head' };
const INSTALLATION_FORMAT = 2;

export function installationAt(number: number): Installation {
  return { format: INSTALLATION_FORMAT, number, pending: [] };
}

export function readInstallation(store: Store): Promise<Installation | undefined> {
  return updateInstallation(store, () => undefined);
}

/** Undefined when the table has never been used. */
export function upgradeInstallation(store: Store): Promise<Installation | undefined> {
  return updateInstallation(store, (row) =>
    row && row.format < INSTALLATION_FORMAT ? { ...installationAt(row.number), pending: row.pending } : undefined,
  );
}

/** False when a restore, or a request to an earlier release, has taken the table first. */
export async function createInstallation(store: Store): Promise<boolean> {
  return (await updateInstallation(store, (row) => (row ? undefined : installationAt(0))))?.number === 0;
}

export async function clearFromInstallation(store: Store, { attempt }: Commit): Promise<void> {
  await updateInstallation(store, (row) => {
    const pending = row?.pending.filter((other) => other.attempt !== attempt) ?? [];
    return row && pending.length < row.pending.length ? { ...row, pending } : undefined;
  });
}

/** Like `update`, which would refuse this row because its format is above `FORMAT`. */
async function updateInstallation(
  store: Store,
  change: (row: Installation | undefined) => Installation | undefined,
): Promise<Installation | undefined> {
  for (;;) {
    const stored = await store.get<Installation>(INSTALLATION);
    if (stored && stored.value.format > INSTALLATION_FORMAT)
      throw new NewerFormat('The table was upgraded by a newer release of Plumbline.');
    const row = change(stored?.value);
    if (!row || (await store.put(INSTALLATION, row, stored?.etag ?? null))) return row ?? stored?.value;
  }
}
