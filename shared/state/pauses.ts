import { resumeCommand } from '../blueprints/commands.ts';
import {
  isoOf,
  isWithin,
  mapAll,
  ownersOfPart,
  parseKey,
  type Address,
  type ObjectKey,
  type Ports,
} from '../model/index.ts';
import type { ObjectRow } from './object.ts';
import { readRow } from './objects.ts';
import { FORMAT, read, update } from './rows.ts';

/** With neither a namespace nor a key, everything is paused. */
export interface Pause {
  namespace?: string;
  key?: ObjectKey;
  armId?: string;
  caller: string;
  since: number;
  until?: number;
  reason?: string;
}

/**
 * Pauses are stored apart from objects, so that no apply can lift one. They share one row, so that checking them before
 * an ARM write costs one read.
 */
export interface PausesRow {
  format: number;
  pauses: Pause[];
}

export const PAUSES: Address = { table: 'control', partition: 'pauses', key: 'all' };

export function inForce(row: PausesRow | undefined, now: number): Pause[] {
  return (row?.pauses ?? []).filter(({ until }) => until === undefined || until > now);
}

/** `change` gets the pauses in force, and answers undefined to write nothing. */
export async function updatePauses(
  { store, clock }: Ports,
  change: (pauses: Pause[]) => Pause[] | undefined,
): Promise<void> {
  await update<PausesRow>(store, PAUSES, (row) => {
    const pauses = change(inForce(row, clock.now()));
    return pauses && { format: FORMAT, pauses };
  });
}

export async function readPauses({ store, clock }: Ports): Promise<Pause[]> {
  const pauses = inForce((await read<PausesRow>(store, PAUSES))?.value, clock.now());
  // An object may have been paused before it had an id.
  return mapAll(pauses, async (pause) =>
    pause.key === undefined || pause.armId !== undefined
      ? pause
      : { ...pause, armId: (await readRow(store, pause.key))?.progress.armId },
  );
}

export function covers(pause: Pause, row: ObjectRow): boolean {
  if (pause.namespace !== undefined && pause.namespace !== parseKey(row.key).namespace) return false;
  if (pause.key === undefined || pause.key === row.key || pause.key === row.partOf) return true;
  if (row.partOf && ownersOfPart(row.manifest).includes(pause.key)) return true;
  return pause.armId !== undefined && row.progress.armId !== undefined && isWithin(row.progress.armId, pause.armId);
}

/** The pause that lasts longest, of those that cover the row. */
export function pauseOver(pauses: readonly Pause[], row: ObjectRow): Pause | undefined {
  const end = ({ until }: Pause): number => until ?? Number.MAX_SAFE_INTEGER;
  return pauses.filter((pause) => covers(pause, row)).sort((a, b) => end(b) - end(a))[0];
}

export function describePause({ caller, until, reason }: Pause): string {
  const end = until === undefined ? '' : ` until ${isoOf(until)}`;
  return `Paused by ${caller}${end}${reason ? `: ${reason}` : '.'}`;
}

/** Pauses nest, so an object resumes only when every pause that covers it has been lifted. */
export function fixForPauses(pauses: readonly Pause[], row: ObjectRow): string {
  const commands = pauses.filter((pause) => covers(pause, row)).map(resumeCommand);
  return `Run ${commands.join(' and ')}.`;
}
