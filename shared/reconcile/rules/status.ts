// The ways for a step to end, and the status that each leaves.
import type { ArmFailure } from '../../catalog/errors.ts';
import { labelOf, listed, MINUTE_MS, parseKey, SECOND_MS, unique } from '../../model/index.ts';
import { isId, type State } from '../../state/object.ts';
import type { Draft, Rest } from './draft.ts';

/** Stored in place of the names of other namespaces' objects. A reader who may see those objects gets their names. */
export const FOREIGN_OBJECT = 'an object in another namespace';

const MOST_NAMED = 20;
const READY_GENERATIONS_KEPT = 20;
const STALLED_CAP_MS = 40 * MINUTE_MS;

/** After `stallAfter` failures running, waiting is unlikely to help. */
const BACKOFFS: Record<ArmFailure['class'], { firstMs: number; factor: number; capMs: number; stallAfter: number }> = {
  stale: { firstMs: 100, factor: 3, capMs: MINUTE_MS, stallAfter: 20 },
  busy: { firstMs: 2 * SECOND_MS, factor: 2, capMs: MINUTE_MS, stallAfter: 120 },
  throttled: { firstMs: SECOND_MS, factor: 2, capMs: MINUTE_MS, stallAfter: 120 },
  transient: { firstMs: SECOND_MS, factor: 2, capMs: 5 * MINUTE_MS, stallAfter: 12 },
  dependency: { firstMs: 2 * SECOND_MS, factor: 2, capMs: 5 * MINUTE_MS, stallAfter: 10 },
  person: { firstMs: 30 * SECOND_MS, factor: 3, capMs: STALLED_CAP_MS, stallAfter: 1 },
};

export function again(againInMs: number, state?: State): Rest {
  return { type: 'rest', state, againInMs };
}

export function ready(message: string, reason = 'Succeeded'): Rest {
  return { type: 'rest', state: { phase: 'Ready', reason, message } };
}

export function stalled(reason: string, message: string, fix: string): Rest {
  return { type: 'rest', state: { phase: 'Stalled', reason, message, fix } };
}

export function waiting(keys: readonly string[], reason: string, message: string, fix?: string): Rest {
  return {
    type: 'rest',
    state: { phase: 'Waiting', reason, message, fix, waitingFor: unique(keys).slice(0, MOST_NAMED) },
  };
}

export function waitingForReady(keys: readonly string[]): Rest {
  return waiting(keys, 'WaitingForDependency', `Waiting for ${namesOf(keys)} to be Ready.`);
}

/** Counts the failure and backs off. No failure is final: a stalled object is still tried, slowly. */
export function failed({ progress, chance }: Draft, failure: ArmFailure): Rest {
  const failures = (progress.backoff?.failures ?? 0) + 1;
  const { firstMs, factor, capMs, stallAfter } = BACKOFFS[failure.class];
  const phase = failures >= stallAfter ? 'Stalled' : 'Retrying';
  const delayMs = Math.min(phase === 'Stalled' ? STALLED_CAP_MS : capMs, firstMs * factor ** (failures - 1));
  progress.backoff = { failures, class: failure.class };
  // Up to a quarter more, so that objects which failed together do not come back together.
  const againInMs = Math.round(Math.max(delayMs, failure.retryAfterMs ?? 0) * (1 + chance / 4));
  return again(againInMs, { phase, reason: failure.code, message: failure.message, fix: failure.fix });
}

/** The polling delay for a change that raises no event. It grows with the time already waited. */
export function watchDelayMs(sinceMs: number, capMs: number): number {
  return Math.round(Math.min(capMs, Math.max(3 * SECOND_MS, sinceMs / 4)));
}

/** Polls for as long as the status lasts. With a `pace` of 4, each wait is as long as all those before it. */
export function watching(draft: Draft, rest: Rest, capMs: number, pace = 1): Rest {
  return { ...rest, againInMs: watchDelayMs(pace * timeIn(draft, rest.state?.reason), capMs) };
}

/** How long the object has given this reason, at this generation. `since` can be by a clock that is ahead of ours. */
export function timeIn({ progress, row, now }: Draft, reason: string | undefined): number {
  const isSame = progress.state.reason === reason && progress.generation === row.generation;
  return isSame ? Math.max(0, now - progress.since) : 0;
}

export function enter(draft: Draft, state: State): void {
  const { progress, row, now } = draft;
  const before = progress.state;
  if (before.phase !== state.phase || before.reason !== state.reason || progress.generation !== row.generation)
    progress.since = now;
  Object.assign(progress, { state, generation: row.generation, revision: row.revision });
  // Dependants can go on while dropped members wait for their replacements, but the request is not done.
  if ((state.phase === 'Ready' && !state.waitingFor) || state.phase === 'Gone') {
    progress.readyRevision = row.revision;
    progress.readyGenerations = unique(progress.readyGenerations, [row.generation]).slice(-READY_GENERATIONS_KEPT);
  }
  // Slow retries that end the same way must not crowd out the rest of its history.
  const stall = state.phase === 'Stalled' ? `${row.generation} ${state.reason}` : undefined;
  if (stall && stall !== progress.lastStall)
    draft.history.push({ event: 'Stalled', message: `${state.reason}: ${state.message}` });
  if (stall || state.phase === 'Ready') progress.lastStall = stall;
}

/** `Kind/name` for an object's key; an ARM id as it is. */
export function namesOf(keysOrIds: readonly string[]): string {
  return listed(unique(keysOrIds).map((name) => (isId(name) ? name : labelOf(parseKey(name)))));
}

/** Like `namesOf`, but hides other namespaces' objects, which readers of `row` may have no right to know of. */
export function namesFor(row: { key: string }, keysOrIds: readonly string[]): string {
  const isForeign = (name: string): boolean => !isId(name) && parseKey(name).namespace !== parseKey(row.key).namespace;
  const own = keysOrIds.filter((name) => !isForeign(name));
  const foreign = own.length < keysOrIds.length ? FOREIGN_OBJECT : '';
  return [namesOf(own), foreign].filter(Boolean).join(' and ');
}

export function pathsOf(changes: readonly { path: string }[]): string {
  return listed(changes.map(({ path }) => path));
}
