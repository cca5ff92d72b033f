// The reconcile decision. It is pure: it yields look-ups, and returns the next state and one action.
import { MINUTE_MS, unique, without, type ArmResponse } from '../model/index.ts';
import type { Happening } from '../state/history.ts';
import { isGone, isReady, operationOf, PENDING, targetOf, TOMBSTONE_MS, type Progress } from '../state/object.ts';
import { isFailing, isResource } from './resolve.ts';
import { apply } from './rules/apply.ts';
import { isLeftInParent } from './rules/contents.ts';
import { linkTo, whileNextAreUnready } from './rules/dependencies.ts';
import {
  ask,
  gates,
  post,
  when,
  type Action,
  type Asking,
  type Draft,
  type Rest,
  type Send,
  type Situation,
} from './rules/draft.ts';
import { followWrite } from './rules/operation.ts';
import { passive } from './rules/passive.ts';
import { forget, remove } from './rules/remove.ts';
import { finishBeforeLeaving } from './rules/replace.ts';
import { share } from './rules/sharing.ts';
import { takeShare, type CombinedWrite } from './rules/siblings.ts';
import { again, enter, failed, watchDelayMs } from './rules/status.ts';

export interface Move<A = Action> {
  progress: Progress;
  history: Happening[];
  action: A;
}

export function next(situation: Situation): Asking<Move> {
  return decide(situation, choose);
}

/** The first rule that answers an action decides. */
function* choose(draft: Draft): Asking<Action> {
  const { row, progress } = draft;
  if (isGone(row)) return yield* tombstone(draft);
  beginRevision(draft);
  return (
    (yield* gates(
      when(() => (progress.relink ? { type: 'link' } : linkTo(draft, progress.holds))),
      whileNextAreUnready(draft),
    )) ??
    (isResource(row.manifest) ? undefined : yield* passive(draft)) ??
    (yield* share(draft)) ??
    (row.deleting ? ((yield* gates(finishBeforeLeaving(draft))) ?? (yield* forget(draft))) : undefined) ??
    (yield* gates(followWrite(draft))) ??
    (row.deleting ? yield* remove(draft) : yield* apply(draft))
  );
}

export function afterAnswer(
  situation: Situation,
  action: Send,
  response: ArmResponse,
  combined?: CombinedWrite,
): Asking<Move<Rest>> {
  return decide(situation, (draft) =>
    combined ? takeShare(draft, action, combined, response) : action.onAnswer(draft, response),
  );
}

/** A table error or a bug of ours backs off like any failure. */
export function afterError(situation: Situation, message: string): Asking<Move<Rest>> {
  const fix = 'It is tried again by itself. If it lasts, look for step.failed in the logs.';
  return decide(situation, (draft) =>
    when(() => {
      const rest = failed(draft, { class: 'transient', code: 'InternalError', message, fix });
      return { ...rest, quiet: rest.state?.phase === 'Retrying' };
    }),
  );
}

/** For an object whose write has to wait for another run. */
export function restWith(situation: Situation, rest: Rest): Asking<Move<Rest>> {
  return decide(situation, () => when(() => rest));
}

export function draftOf(situation: Situation): Draft {
  const progress = { ...situation.row.progress };
  return { ...situation, row: { ...situation.row, progress }, progress, history: [] };
}

function* decide<A extends Action>(situation: Situation, rule: (draft: Draft) => Asking<A>): Asking<Move<A>> {
  const draft = draftOf(situation);
  const action = yield* rule(draft);
  if (action.type === 'rest') conclude(draft, action);
  return { progress: draft.progress, history: draft.history, action };
}

/**
 * Each request resets the object's back-off and conflict. An explicit `reconcile` also retries the values that Azure
 * did not take.
 */
function beginRevision({ row, progress }: Draft): void {
  if (progress.state.phase === 'Gone') progress.state = PENDING;
  if (progress.attempted === row.revision) return;
  Object.assign(progress, { attempted: row.revision, backoff: undefined, conflict: undefined, part: undefined });
  if (row.retry?.revision === row.revision) progress.notes = progress.notes?.filter(({ rejected }) => !rejected);
}

/**
 * Locks are held by object key, so after a rename the old key's tombstone keeps them until the operation that took them
 * has ended.
 */
function* tombstone(draft: Draft): Asking<Rest> {
  const { row, progress, now } = draft;
  draft.cited = [];
  if (now >= progress.since + TOMBSTONE_MS) {
    if (!(yield* isLeftInParent(row))) return { type: 'rest', expired: true };
    progress.since = now;
  }
  const heir = row.movedTo && progress.locks.length > 0 ? yield* ask('heir', row.movedTo) : undefined;
  const operation = heir && operationOf(heir.progress);
  if (!operation || operation.revision >= row.revision) return { type: 'rest' };
  return { ...again(watchDelayMs(now - operation.startedAt, MINUTE_MS)), keepLocks: true };
}

/** What every step ends with: the status, and letting go of the locks and edges that it no longer needs. */
function conclude(draft: Draft, { state, quiet, keepLocks }: Rest): void {
  const { row, progress, cited, done } = draft;
  const wasReady = isReady(row);
  const staysReady = quiet && progress.state.phase === 'Ready' && progress.generation === row.generation;
  if (state && !staysReady) enter(draft, state);
  if ((isReady(row) && !wasReady) || (state && isFailing(row))) post(draft, { wakeWaiting: [targetOf(row)] });
  // Borrowed locks end with the run, so release the rest too. Keeping only some would break the sorted locking order.
  if (!operationOf(progress) && !(keepLocks && !done.locks?.borrowed.length)) {
    post(draft, { unlock: progress.locks });
    progress.locks = [];
  }
  if (!cited) return;
  const kept = unique(cited, progress.holds);
  post(draft, { unlink: without(progress.edges, kept) });
  progress.edges = kept;
}
