import { sameId } from '../../model/arm-id.ts';
import { groupBy, mapAll, unique } from '../../model/collections.ts';
import { parseKey, type ObjectKey } from '../../model/manifest.ts';
import type { Ports, Store, Stored } from '../../model/ports.ts';
import { SECOND_MS } from '../../model/time.ts';
import {
  addNamespace,
  ALWAYS,
  applied,
  AT_ONCE,
  citing,
  claimAll,
  enqueue,
  entriesBeyond,
  GATHERING_MS,
  isGone,
  isReadOnly,
  isReady,
  isVacant,
  readObject,
  readRow,
  recordingStaleLinks,
  scheduleSoon,
  snapshotOf,
  updateObject,
  vacated,
  writeEdges,
  writeIndex,
  writeObjects,
  type Claim,
  type ObjectRow,
  type Stamp,
  type Work,
} from '../../state/index.ts';
import { longestChainFirst } from './chain-order.ts';

type Rows = Map<ObjectKey, Stored<ObjectRow> | undefined>;

const FALLBACK_MS = 5 * SECOND_MS;

/**
 * Writes a request to its objects. Safe to repeat from the start. Links are written first, and each row after its
 * dependencies, so that an early step never sees a dependency at an older revision than its own object.
 */
export async function applyWork(ports: Ports, work: readonly Work[], stamp: Stamp): Promise<void> {
  const { store } = ports;
  const snapshot = snapshotOf(
    store,
    work.map(({ key }) => key),
  );
  const rows: Rows = new Map(await mapAll(work, async ({ key }) => [key, await readObject(snapshot, key)] as const));
  const isAhead = ({ key }: Work): boolean => (rows.get(key)?.value.revision ?? 0) >= stamp.revision;
  const fresh = work.filter(
    (each) => each.declaration && !isAhead(each) && (each.movedFrom || isVacant(rows.get(each.key)?.value)),
  );
  const namespaces = unique(
    work.filter(({ action }) => action === 'created' || action === 'moved').map(({ key }) => parseKey(key).namespace),
  );

  const indexed = work
    .filter((each) => !isAhead(each))
    .flatMap(({ key, declaration }) => (declaration ? entriesBeyond(declaration, rows.get(key)?.value) : []))
    .map((entry) => ({ ...entry, revision: stamp.revision }));

  await Promise.all([
    writeIndex(store, indexed),
    writeEdges(
      store,
      fresh.flatMap(({ key, edges = [] }) => edges.map((to) => ({ from: key, to }))),
    ),
    claimAll(
      store,
      work.flatMap((each) => (isAhead(each) ? [] : newClaimOf(each, rows.get(each.key)?.value))),
      snapshot,
    ),
    mapAll(namespaces, (key) => addNamespace(store, key)),
  ]);
  for (const [key, implied] of work[0]?.reorders ?? []) {
    await enqueue(ports, [key], {
      urgency: () => undefined,
      amend: (row) => (row.revision < stamp.revision ? { implied } : {}),
    });
  }
  const unbatched = new Set<Work>();
  for (const run of runsOf(work)) for (const each of await applyRun(store, run, rows, stamp)) unbatched.add(each);
  // Another instance that is finishing this request may have written these rows first, and their steps may have dropped
  // edges that we then wrote again. Report those edges as stale.
  await mapAll(
    fresh.filter((each) => unbatched.has(each)),
    ({ key, edges = [] }) => enqueue(ports, [key], recordingStaleLinks({ edges, locks: [] })),
  );

  const keys = longestChainFirst(work).flatMap(({ key, movedFrom }) => (movedFrom ? [key, movedFrom] : [key]));
  const led = new Set(work.flatMap(({ key, leader }) => (leader ? [key] : [])));
  const waiting = fresh.filter(({ key, waitsFor, movedFrom }) => waitsFor?.length && !movedFrom && !led.has(key));
  const parked = new Map(waiting.map((each) => [each.key, each]));
  const first = keys.filter((key) => !parked.has(key) && !led.has(key)).map((key) => ({ key }));
  // Batch members get a delayed message, in case a later request replaces their leader before it has run the batch.
  const fallbacks = [...led].map((key) => ({ key, at: stamp.now + GATHERING_MS + FALLBACK_MS }));
  if (first.length + fallbacks.length > 0) await ports.queue.wake([...first, ...fallbacks]);
  await scheduleSoon(ports, keys);
  await enqueueUnblocked(ports, [...parked.values()]);
  await wakeByName(ports, work);
}

/** The claim of an object that begins to manage its id. The next request must find it, even before any step has run. */
function newClaimOf({ key, armId, claims, declaration, movedFrom }: Work, row: ObjectRow | undefined): Claim[] {
  if (!declaration || !armId || !claims || movedFrom) return [];
  // A row that is not vacant keeps its progress, so a claim counts only for the id that it already names.
  const hasNone = row && (isGone(row) || isReadOnly(row.manifest)) && sameId(row.progress.armId, armId);
  return isVacant(row) || hasNone ? [{ id: armId, key }] : [];
}

/** Stretches of work that can share transactions. A move is a transaction of its own. */
function runsOf(work: readonly Work[]): Work[][] {
  const runs: Work[][] = [];
  let last: string | undefined;
  for (const each of work) {
    const namespace = each.movedFrom ? undefined : parseKey(each.key).namespace;
    if (namespace === undefined || namespace !== last) runs.push([]);
    runs.at(-1)?.push(each);
    last = namespace;
  }
  return runs;
}

/** Returns the work that was written row by row because its transaction failed. */
async function applyRun(store: Store, run: readonly Work[], rows: Rows, stamp: Stamp): Promise<Work[]> {
  const [first] = run;
  if (!first) return [];
  if (first.movedFrom) return move(store, first, first.movedFrom, stamp).then(() => []);
  const writes = run.flatMap((work) => {
    const current = rows.get(work.key);
    const value = applied(current?.value, work, stamp);
    return value ? [{ work, row: value, etag: current?.etag }] : [];
  });
  const written = await writeObjects(store, writes);
  // Another writer changed one of the rows, so its transaction failed. Write the rest singly, still in order.
  const rest = writes.slice(written).map(({ work }) => work);
  for (const work of rest) {
    await updateObject(store, work.key, (current) => {
      const next = applied(current, work, stamp);
      // The row has changed since we chose whether to write its edges, so have its first step write them.
      return next && isVacant(current) ? { ...next, progress: { ...next.progress, relink: true } } : next;
    });
  }
  return rest;
}

/** Both rows of a rename change in one transaction, so that the resource always has exactly one object. */
async function move(store: Store, work: Work, from: ObjectKey, stamp: Stamp): Promise<void> {
  for (let written = 0; written === 0;) {
    const [old, current] = await mapAll([from, work.key], (key) => readObject(store, key));
    const inherited = old && !isGone(old.value) ? old : undefined;
    const value = applied(current?.value, work, stamp, inherited?.value);
    if (!value) return;
    const left = inherited ? [{ row: vacated(inherited.value, work, stamp), etag: inherited.etag }] : [];
    written = await writeObjects(store, [{ row: value, etag: current?.etag }, ...left]);
  }
}

/**
 * A new object that waits for a dependency gets no message, since the dependency enqueues it on becoming Ready. Enqueue
 * those whose dependency became Ready before their row was written.
 */
async function enqueueUnblocked(ports: Ports, parked: readonly Work[]): Promise<void> {
  const awaited = groupBy(
    parked.flatMap(({ key, waitsFor = [] }) => waitsFor.map((other) => ({ key, other }))),
    ({ other }) => other,
  );
  const snapshot = snapshotOf(ports.store, [...awaited.keys()]);
  const unblocked = await mapAll(awaited, async ([other, waiters]) => {
    const row = await readRow(snapshot, other);
    return row && (isReady(row) || row.progress.readyRevision === row.revision) ? waiters.map(({ key }) => key) : [];
  });
  await enqueue(ports, unblocked.flat(), { urgency: (row) => (row.due === AT_ONCE ? 'now' : undefined) });
}

/**
 * Enqueues objects of earlier requests that were waiting for one of these names to be declared. A name need not be new
 * to the request: an object that was still being deleted when the request was checked may have gone since.
 */
async function wakeByName(ports: Ports, work: readonly Work[]): Promise<void> {
  const keys = new Set(work.map(({ key }) => key));
  const names = work.flatMap(({ key, action, declaration }) => (declaration && action !== 'unchanged' ? [key] : []));
  const snapshot = snapshotOf(ports.store, names);
  const waiting = await mapAll(names, (name) => citing(snapshot, name, 'exact'));
  await enqueue(
    ports,
    waiting.flat().filter((key) => !keys.has(key)),
    ALWAYS,
  );
}
