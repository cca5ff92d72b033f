import type { RateLimit } from '../catalog/rate-limits.ts';
import type { Store } from '../model/ports.ts';
import { FORMAT, read, update } from './rows.ts';

/** Our model of one of Azure's token buckets. Slots handed out in advance put `emptyAt` in the future. */
export interface Bucket extends RateLimit {
  emptyAt: number;
  blockedUntil?: number;
  /** Slots booked in this bucket before this epoch are void. */
  epoch?: number;
}

export interface Pace {
  format: number;
  /** Goes up with each 429, which shows that the slots already handed out were too close together. */
  epoch: number;
  buckets: Record<string, Bucket>;
}

const PACES = { table: 'control', partition: 'pace' } as const;

export async function readPace(store: Store, key: string): Promise<Pace | undefined> {
  return (await read<Pace>(store, { ...PACES, key }))?.value;
}

/** `edit` changes the pace in place, and may be called again with a newer one. */
export async function updatePace(store: Store, key: string, edit: (pace: Pace) => void): Promise<Pace | undefined> {
  const stored = await update<Pace>(store, { ...PACES, key }, (pace = { format: FORMAT, epoch: 0, buckets: {} }) => {
    edit(pace);
    return pace;
  });
  return stored?.value;
}
