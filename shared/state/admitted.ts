// Pure functions that compute an object's row after a request is applied to it.
import { labelOf, parseKey, sameId, SECOND_MS, unique } from '../model/index.ts';
import type { Review } from '../model/service.ts';
import { scheduleOf } from './enqueue.ts';
import { entryOf, withEntries } from './history.ts';
import {
  AT_ONCE,
  blankProgress,
  isClearedAway,
  isGone,
  PENDING,
  withOutbox,
  type ObjectRow,
  type Progress,
  type State,
} from './object.ts';
import type { Work } from './requests.ts';
import { linksOf, withStale, WRITERS_GONE_MS } from './stale-links.ts';

/** The request that is being applied. */
export interface Stamp {
  requestId: string;
  revision: number;
  caller: string;
  review?: Review;
  now: number;
  /** The status to show for an object that must wait for these objects to be Ready. */
  waitingFor(keys: readonly string[]): State | undefined;
}

/** How long a batch's leader waits for its members' dependencies, so that all of them can share one PUT. */
export const GATHERING_MS = 30 * SECOND_MS;

const ASKED = {
  created: 'Declared.',
  configured: 'Its manifest was changed.',
  moved: 'Renamed.',
  deleted: 'Asked to be deleted.',
  detached: 'Asked to be removed, and left in Azure.',
  reconciled: 'Asked to be checked now.',
} as const;

/** True if there is no row, or only an unleased tombstone with no cleanup left. A new object can then start afresh. */
export function isVacant(row: ObjectRow | undefined): boolean {
  return !row || (isClearedAway(row) && !row.lease);
}

/** The row after one piece of work. Undefined if this request or a later one has already been applied to the row. */
export function applied(
  current: ObjectRow | undefined,
  work: Work,
  stamp: Stamp,
  inherited?: ObjectRow,
): ObjectRow | undefined {
  if (current && current.revision >= stamp.revision) return undefined;
  const { requestId, revision, caller, review, now } = stamp;
  const why = { requestMessage: review?.message, source: review?.source };
  const message = inherited
    ? `Renamed from ${labelOf(parseKey(inherited.key))}.`
    : work.action === 'unchanged'
      ? undefined
      : ASKED[work.action];
  const entries = message
    ? [entryOf({ event: 'Requested', message, caller, requestId, ...why, generation: work.generation }, now)]
    : [];
  const history = withEntries((inherited ?? current)?.history ?? [], entries, now);
  const role = { batch: work.batch && { ...work.batch, until: now + GATHERING_MS }, leader: work.leader };

  if (!work.declaration) {
    if (!current || isGone(current)) return undefined;
    const next = {
      ...current,
      ...role,
      revision,
      requestId,
      history,
      generation: work.generation,
      ...(work.deleting
        ? { deleting: work.deleting, successors: work.successors }
        : { retry: { revision, recreate: work.recreate ?? false } }),
    };
    return { ...next, ...scheduleOf(next, 'now') };
  }
  const declared = { ...work.declaration, ...role, revision, requestId, history, staleLinks: current?.staleLinks };
  if (inherited)
    return {
      ...declared,
      due: AT_ONCE,
      event: inherited.event,
      staleLinks: current && withStale(current.staleLinks, linksOf(current.progress), now + WRITERS_GONE_MS),
      progress: inheritedProgress(inherited.progress, work, current),
    };
  if (!current || isVacant(current))
    return { ...declared, due: AT_ONCE, progress: firstProgress(current, work, stamp) };
  const { due, lease, again, event, progress } = current;
  const next = { ...declared, due, lease, again, event, progress };
  return { ...next, ...scheduleOf(next, 'now') };
}

/**
 * The progress of a new object. Admission writes its edges, so they are recorded here. If the object depends on others
 * in the request, its status says so from the start, which saves a step.
 */
function firstProgress(tombstone: ObjectRow | undefined, work: Work, { now, revision, waitingFor }: Stamp): Progress {
  const { armId, edges = [], dependsOn = [], waitsFor = [], generation } = work;
  const {
    readyGenerations = [],
    readyRevision,
    armId: formerId,
    writtenAt,
    correlationIds,
  } = tombstone?.progress ?? {};
  // Reads may still show the resource that we have just deleted, and that deletion's event may be still to come.
  const lastWrite = sameId(formerId, armId) && { writtenAt, correlationIds };
  const outbox = formerId !== undefined && !sameId(formerId, armId) ? { unclaim: formerId } : undefined;
  const progress = {
    ...blankProgress(now),
    ...lastWrite,
    armId,
    edges,
    dependsOn,
    readyGenerations,
    readyRevision,
    outbox,
  };
  const state = waitsFor.length > 0 && waitingFor(waitsFor);
  return state ? { ...progress, state, generation, revision } : progress;
}

/**
 * The progress of a renamed object. It takes over the links of any tombstone under the new name, to remove them later.
 */
function inheritedProgress(progress: Progress, { edges = [] }: Work, tombstone: ObjectRow | undefined): Progress {
  const left = linksOf(tombstone?.progress ?? blankProgress(0));
  const { unlink, unlock, unclaim, ...outbox } = progress.outbox ?? {};
  return {
    ...progress,
    state: PENDING,
    edges: unique(edges, progress.holds, left.edges),
    claimed: false,
    relink: true,
    locks: left.locks,
    outputs: progress.outputs && { ...progress.outputs, at: 0 },
    outbox: withOutbox(undefined, outbox),
    readyGenerations: [],
  };
}

/**
 * The tombstone that a rename leaves under the old name. Its lease is dropped, so a running step can no longer write
 * the row.
 */
export function vacated(row: ObjectRow, work: Work, { revision, requestId, caller, now }: Stamp): ObjectRow {
  const { armId, edges, locks, outbox, readyGenerations, readyRevision } = row.progress;
  const state = { phase: 'Gone', reason: 'Moved', message: `Renamed to ${labelOf(parseKey(work.key))}.` } as const;
  const { unlink, unlock } = outbox ?? {};
  const generation = row.generation + 1;
  const renamed = entryOf({ event: 'Renamed', message: state.message, caller, requestId, generation }, now);
  return {
    ...row,
    revision,
    requestId,
    generation,
    history: withEntries(row.history, [renamed], now),
    deleting: { at: now, detach: true },
    movedTo: work.key,
    batch: undefined,
    leader: undefined,
    due: AT_ONCE,
    lease: undefined,
    staleLinks: withStale(row.staleLinks, linksOf(row.progress), now + WRITERS_GONE_MS),
    progress: {
      ...blankProgress(now),
      state,
      armId,
      edges,
      locks,
      readyGenerations,
      readyRevision,
      outbox: withOutbox(undefined, { unlink, unlock }),
    },
  };
}
