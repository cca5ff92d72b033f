// Writes a backup's objects back into the table.
import { groupBy, isoOf, mapAll, parseKey, unique, type Ports, type Store } from '../model/index.ts';
import { claim, unclaim } from './claims.ts';
import { writeEdges } from './edges.ts';
import { decode, encode } from './format-1.ts';
import { AT_ONCE, IDLE, isGone, isReadOnly, lifeOf, operationOf, type ObjectRow } from './object.ts';
import { NAMESPACES, objectAddress, readRow } from './objects.ts';
import { inForce, PAUSES, type Pause, type PausesRow } from './pauses.ts';
import { FORMAT, update } from './rows.ts';
import type { SavedInstallation, SavedObject } from './saved.ts';
import { scheduleSoon } from './schedule.ts';
import { entryName, outputAddress } from './values.ts';

/** Tags a row with the restore that wrote it. */
export type Marker = <T extends object>(value: T) => T;

export async function writeInstallation(
  { store, clock }: Ports,
  saved: SavedInstallation,
  caller: string,
  mark: Marker,
): Promise<void> {
  const since = clock.now();
  const everything: Pause = { caller, since, reason: `Restored from a backup of ${isoOf(saved.takenAt)}.` };
  await update<PausesRow>(store, PAUSES, (current) => {
    const others = [...inForce(saved.pauses, since), ...inForce(current, since)].filter(({ namespace }) => namespace);
    const byReach = new Map(others.map((pause) => [pause.key ?? pause.namespace, pause]));
    return mark({ format: FORMAT, pauses: [...byReach.values(), everything] });
  });
  const namespaces = saved.namespaces.map((key) => ({ key, value: mark({ format: FORMAT }) }));
  await store.putAll(NAMESPACES.table, NAMESPACES.partition, namespaces);
}

/** Writes only what is not there yet, so that neither an older copy nor a late repeat replaces a row. */
export async function insertObjects(store: Store, objects: readonly SavedObject[], mark: Marker): Promise<void> {
  const outputs = objects.flatMap((object) => object.outputs);
  await mapAll(outputs, (output) => store.put(outputAddress(entryName(output.holder, output.name)), output, null));
  for (const [namespace, group] of groupBy(objects, ({ row }) => parseKey(row.key).namespace)) {
    const writes = group.map(({ row }) => ({
      ...objectAddress(row.key),
      value: mark(encode(withoutWorkInProgress(decode(row)))),
      condition: null,
    }));
    const written = await store.putAll('objects', namespace, writes);
    await mapAll(writes.slice(written), (write) => store.put(write, write.value, null));
  }
}

/**
 * The row without the state of steps and operations that were in progress at the backup. Their outcome says nothing of
 * Azure now, so the first step reads the resource instead, and waits if an operation is still running.
 *
 * Consent to delete data, or to recreate a lost data store empty, is dropped too: it may have been withdrawn since, and
 * the store filled again.
 */
function withoutWorkInProgress(row: ObjectRow): ObjectRow {
  const { progress, deleting, retry } = row;
  const { ownership, notes = [], outputs } = progress;
  return {
    ...row,
    deleting: deleting && { ...deleting, consent: undefined },
    retry: retry && { ...retry, recreate: false },
    due: AT_ONCE,
    lease: undefined,
    again: undefined,
    staleLinks: undefined,
    progress: {
      ...progress,
      write: IDLE,
      slot: undefined,
      locks: [],
      outbox: undefined,
      claimed: false,
      ownership: ownership.is === 'unknown' ? ownership : { ...ownership, recheckAt: undefined },
      notes: unique(notes, operationOf(progress)?.notes ?? []),
      outputs: outputs && { ...outputs, at: 0 },
    },
  };
}

/** Makes the edges, claims and schedule entries that the rows call for. */
export async function linkRestored(ports: Ports, rows: readonly ObjectRow[]): Promise<void> {
  const { store } = ports;
  await writeEdges(
    store,
    rows.flatMap(({ key, progress }) => progress.edges.map((to) => ({ from: key, to }))),
  );
  await mapAll(
    groupBy(rows.filter(claims), ({ progress }) => progress.armId?.toLowerCase() ?? ''),
    async ([, rivals]) => {
      for (const row of rivals) await takeClaim(store, row);
    },
  );
  await scheduleSoon(
    ports,
    rows.map(({ key }) => key),
  );
}

/**
 * A detached object's tombstone keeps its claim, which is how a resource group finds the resources that were left in
 * it.
 */
function claims(row: ObjectRow): boolean {
  const { armId, state } = row.progress;
  return armId !== undefined && (isGone(row) ? state.reason === 'Detached' : !isReadOnly(row.manifest));
}

/**
 * A backup reads rows at different times, so one object may still be deleting an id that another has since claimed. The
 * claim goes to the object with the higher `rankOf`.
 */
async function takeClaim(store: Store, row: ObjectRow): Promise<void> {
  const own = { id: row.progress.armId ?? '', key: row.key };
  const manager = await claim(store, own);
  if (manager === row.key || rankOf(row) <= rankOf(await readRow(store, manager))) return;
  await unclaim(store, { ...own, key: manager }, () => Promise.resolve(true));
  await claim(store, own);
}

function rankOf(row: ObjectRow | undefined): number {
  return !row || !lifeOf(row) ? 0 : row.deleting ? 1 : 2;
}

/**
 * Whether to enqueue a restored object at once. The others are first reconciled by the sweep, or when the pause is
 * lifted.
 */
export function needsFirstStep(row: ObjectRow): boolean {
  return !isGone(row) && (row.progress.state.phase !== 'Ready' || row.progress.revision !== row.revision);
}
