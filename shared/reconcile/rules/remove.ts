// Removes an object: forgets it, or deletes its resource once every guard allows that.
import { UNREADABLE } from '../../arm/answers.ts';
import { commandFor, consentCommand } from '../../blueprints/commands.ts';
import { etagOf, factsOf, goesWithParent, isSetting } from '../../catalog/facts.ts';
import { HOUR_MS, inScopes, isWithin, listed, sameId, SECOND_MS, textsIn, type JsonObject } from '../../model/index.ts';
import { removerOf } from '../../state/history.ts';
import {
  blankProgress,
  detaches,
  IDLE,
  isReadOnly,
  isReady,
  lifeOf,
  operationOf,
  targetOf,
  willDelete,
  type ObjectRow,
} from '../../state/object.ts';
import { attachedToStay } from './attached.ts';
import { contentsOf, dataAtRisk } from './contents.ts';
import { setHolds, whileHeld, whileSuccessorsArePending } from './dependencies.ts';
import { WHOLE } from './differences.ts';
import { all, ask, gates, post, when, type Action, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import { mayBeReplaced, parentDeclaring, parentIdOf, parentOf, survivingMembers } from './members.ts';
import { read, revokeSuccess, whileBusy, whileUnanswered } from './operation.ts';
import { keepOnly } from './outputs.ts';
import { seeAttestedDeletion, whileIdIsUnsafe } from './own-deletion.ts';
import {
  amendLife,
  CONFIRMING,
  confirming,
  isInOtherParent,
  isSomeoneElses,
  lagMs,
  lateWriteMs,
  PARENT_MAX_AGE_MS,
  whileRechecking,
} from './ownership.ts';
import { deleteTemporary } from './replace.ts';
import { send } from './send.ts';
import { again, failed, namesFor, stalled, timeIn, waiting, waitingForReady, watching } from './status.ts';
import { takeLocks, whileLocksAreLifted, whilePaced, whilePaused } from './turns.ts';

/** Each must let the deletion pass, in this order, on the read that the DELETE is made from. */
const GUARDS: ((draft: Draft, id: string, live: JsonObject) => Rule)[] = [
  isStillOurs,
  holdsNothingOfOthers,
  takesNothingAlong,
  hasConsent,
];

/**
 * Turns the object into a tombstone, and removes its edges. Its claim no longer counts, and expires with the tombstone.
 */
export function gone(draft: Draft, reason: 'Deleted' | 'Detached', message: string): Rest {
  setHolds(draft, []);
  keepOnly(draft, []);
  post(draft, { wakeWaiting: [targetOf(draft.row)] });
  const { armId, edges, locks, outbox, readyGenerations, correlationIds, writtenAt } = draft.progress;
  draft.progress = draft.row.progress = {
    ...blankProgress(draft.now),
    armId,
    edges,
    locks,
    outbox,
    readyGenerations,
    correlationIds,
    writtenAt: reason === 'Deleted' ? writtenAt : undefined,
  };
  draft.cited = [];
  draft.history.push({ event: reason, message, caller: removerOf(draft.row) });
  return { type: 'rest', state: { phase: 'Gone', reason, message } };
}

/** Removes at once an object whose resource we have never touched, or are to leave in Azure. */
export function* forget(draft: Draft): Rule {
  const { row, progress, done } = draft;
  const parent = row.deleting?.detach || isReadOnly(row.manifest) ? undefined : yield* parentDeclaring(row);
  if (parent) {
    // The parent must first take over what this object had set, to clear what its own manifest lacks.
    const wait = yield* gates(when(() => (isReady(parent) ? undefined : waitingForReady([parent.key]))));
    if (!wait) post(draft, { wake: [parent.key] });
    return wait ?? gone(draft, 'Detached', `Left in Azure, since ${namesFor(row, [parent.key])} declares it inline.`);
  }
  if (!detaches(row))
    return lifeOf(row) ? undefined : gone(draft, 'Deleted', 'Removed. It had not been created in Azure.');
  // A parent finds its detached children by their claims, so a read-only object, which has none, takes one now.
  const id = progress.exists !== false && !progress.claimed && !done.manager ? progress.armId : undefined;
  // Do not claim an id that the namespace may only cite: that would keep its owner from deleting the parent.
  const claiming =
    id === undefined || !inScopes(id, draft.scopes) ? undefined : yield* gates(when(() => ({ type: 'claim', id })));
  return claiming ?? gone(draft, 'Detached', describeDetached(row));
}

function detachInstead({ row }: Draft): string {
  return `run ${commandFor('delete', row.key)} --detach to leave it in Azure`;
}

function describeDetached(row: ObjectRow): string {
  const { write, replacement, armId = '' } = row.progress;
  if (replacement) return `Forgotten in the middle of a replacement. ${replacement.temporaryId} may be left in Azure.`;
  const last = write.is === 'verifying' ? write.written : operationOf(row.progress);
  if (last?.purpose === 'delete') return 'Forgotten. Azure had already been told to delete it, which cannot be undone.';
  const left = 'Forgotten, and left in Azure.';
  if (row.deleting?.detach) return left;
  if (isSetting(armId)) return `${left} It is a setting, which goes only with its parent.`;
  return lifeOf(row)?.origin === 'adopted' ? `${left} It was adopted, not created.` : left;
}

export function* remove(draft: Draft): Asking<Action> {
  const { progress, scopes } = draft;
  const id = progress.armId ?? '';
  const outside = stalled(
    'ScopeDenied',
    `${id} is outside its namespace's scopes.`,
    `Restore the scope, or ${detachInstead(draft)}.`,
  );
  // A timed-out PUT may still succeed. Wait for its deadline, or it could recreate the resource after our DELETE.
  const lateWrite = confirming(
    'A write that got no answer may yet take effect. Deleting it after that.',
    lateWriteMs(draft),
  );
  const held =
    (yield* gates(verifyDeletion(draft, id))) ??
    (inScopes(id, scopes) ? undefined : outside) ??
    (yield* gates(
      whilePaused(draft, 'It would be deleted.'),
      whileSuccessorsArePending(draft),
      whileLocksAreLifted(draft),
    )) ??
    (yield* whileParentGoes(draft, id)) ??
    (yield* gates(when(() => lateWrite))) ??
    (yield* whileHeld(draft, function* (holder) {
      return isDeletedWithParent(holder, id) && !(yield* ask('pause', holder));
    })) ??
    (yield* gates(
      takeLocks(draft, id, progress.applied ?? {}, []),
      whilePaced(draft, id, 'delete'),
      deleteTemporary(draft),
    ));
  const seen = held ?? (yield* read(draft, id));
  if (seen.type !== 'seen') return seen;

  const { live } = seen;
  // Soon after a write, one 404 proves nothing: ARM's replicas lag.
  const lagging = confirming('Not found, but it was written too recently to be sure. Looking once more.', lagMs(draft));
  const whileUnsure = (): Rest | undefined => lagging ?? whileIdIsUnsafe(draft) ?? whileRechecking(draft, false);
  const wait = yield* gates(when(() => (live ? whileBusy(draft, live) : whileUnsure())));
  if (wait || !live) return wait ?? gone(draft, 'Deleted', 'It is no longer in Azure.');
  for (const guard of GUARDS) {
    const action = yield* guard(draft, id, live);
    if (action) return action;
  }
  const options = factsOf(id).deleteOptions?.(live);
  const write = { method: 'DELETE' as const, id, options, etag: etagOf(live), paths: [WHOLE] };
  const forecast = { writes: [write], changes: [], resent: [] };
  return (yield* gates(whileUnanswered(draft))) ?? send(draft, { write, purpose: 'delete', changes: [], forecast });
}

/** Azure has taken our DELETE, but only its not-found answer shows that the resource has gone. */
function* verifyDeletion(draft: Draft, id: string): Rule {
  const { progress } = draft;
  if (progress.write.is !== 'verifying') return undefined;
  const { written } = progress.write;
  if (written.purpose === 'delete') {
    const seen = yield* read(draft, id);
    if (seen.type === 'rest') return seen;
    if (!seen.live && !lateWriteMs(draft))
      return whileIdIsUnsafe(draft) ?? gone(draft, 'Deleted', 'Deleted from Azure.');
    if (seen.live && factsOf(id).isOnlyReset) return gone(draft, 'Deleted', 'Reset in Azure, which always shows one.');
    const waitMs = seen.live ? Math.min(lagMs(draft), SECOND_MS + timeIn(draft, CONFIRMING)) : 0;
    const wait =
      whileBusy(draft, seen.live) ?? confirming('Azure took the deletion, but still shows it. Looking again.', waitMs);
    if (wait) return wait;
    seeAttestedDeletion(draft);
    if (seen.live && !isSomeoneElses(draft.row, id, seen.live)) {
      revokeSuccess(draft, written);
      const fix = `It is tried again by itself. If it lasts, delete it in the portal, or ${detachInstead(draft)}.`;
      const message = 'Azure took the deletion, but the resource is still there.';
      return failed(draft, { class: 'transient', code: 'NotDeleted', message, fix });
    }
  }
  progress.write = IDLE;
  return undefined;
}

function isDeletedWithParent(child: ObjectRow | undefined, parentId: string): boolean {
  const id = child?.progress.armId;
  const isSure = child !== undefined && willDelete(child) && !mayBeReplaced(child);
  return isSure && id !== undefined && goesWithParent(id) && sameId(parentIdOf(id), parentId);
}

/** Some children cannot be deleted by themselves, such as a cluster's last system pool. */
function* whileParentGoes(draft: Draft, id: string): Rule {
  const { progress, row } = draft;
  const parent = isDeletedWithParent(row, parentIdOf(id) ?? '') ? yield* parentOf(id) : undefined;
  if (!parent || !willDelete(parent)) return undefined;
  // Azure deletes this child with its parent. Drop holds that come only from depends-on, or the two can deadlock.
  const cited = textsIn(progress.applied);
  setHolds(
    draft,
    progress.holds.filter((held) => isWithin(id, held) || cited.some((text) => isWithin(text, held))),
  );
  // Wake the parent, which may be waiting for this child. If one request deleted both, the parent waits only if it read
  // the child before the request reached the child's row: it then names the child, or its first step is still running.
  const isInFirstStep = parent.lease !== undefined && parent.progress.revision !== parent.revision;
  const mayHaveReadEarly = isInFirstStep || parent.progress.state.waitingFor?.includes(row.key);
  const shouldWake =
    progress.revision === row.revision
      ? progress.state.reason !== 'WaitingForParent'
      : parent.revision !== row.revision || mayHaveReadEarly;
  if (shouldWake) post(draft, { wake: [parent.key] });
  return waiting([parent.key], 'WaitingForParent', `It goes with ${namesFor(row, [parent.key])}.`);
}

function* isStillOurs(draft: Draft, id: string, live: JsonObject): Rule {
  const { row } = draft;
  const wasUnsure = lifeOf(row)?.recheckAt !== undefined;
  // A cached read of the parent may be stale, so confirm with a fresh one before giving the child up.
  const replaced =
    isSomeoneElses(row, id, live) ||
    ((yield* isInOtherParent(row, id, PARENT_MAX_AGE_MS)) && (yield* isInOtherParent(row, id, 0)));
  if (replaced === undefined) return failed(draft, UNREADABLE);
  const wait = yield* gates(when(() => whileRechecking(draft, replaced)));
  if (wait) return wait;
  if (replaced)
    return gone(draft, 'Detached', 'Left in Azure: ours was deleted, and someone else made another of the same name.');
  amendLife(draft, { members: survivingMembers(row, id, live, false) });
  // The recheck showed that the resource is ours. Start again, since it may now be deleted with its parent.
  return yield* gates(when(() => (wasUnsure ? again(0) : undefined)));
}

function* holdsNothingOfOthers(draft: Draft, id: string, live: JsonObject): Rule {
  const contents = yield* contentsOf(draft.row, id, live);
  if (!contents) {
    const fix = `Give the app's identity the right to read what is inside it, or ${detachInstead(draft)}.`;
    const message = 'What it holds could not be read, so it is not deleted yet.';
    return failed(draft, { class: 'transient', code: 'ContentsUnreadable', message, fix });
  }
  const managers = yield* all(contents, (inner) => ask('claimant', inner));
  const foreign = contents.filter((_, at) => !willDelete(managers[at]));
  const message = `Not deleted: it holds ${listed(foreign)}, which Plumbline would not delete.`;
  const fix = `Delete or move what it holds, or ${detachInstead(draft)}.`;
  if (foreign.length > 0) return watching(draft, stalled('NotEmpty', message, fix), HOUR_MS / 2, 4);
  const leaving = managers.flatMap((manager) => (manager && !isDeletedWithParent(manager, id) ? [manager.key] : []));
  const wait = waiting(leaving, 'WaitingForContents', 'Waiting for what it holds to be deleted.');
  return yield* gates(when(() => (leaving.length > 0 ? watching(draft, wait, HOUR_MS / 2) : undefined)));
}

function* takesNothingAlong(draft: Draft, id: string, live: JsonObject): Rule {
  const staying = yield* attachedToStay(draft.row, id, live);
  if (staying.length === 0) return undefined;
  const message = `Not deleted: Azure would delete ${listed(staying)} with it, which Plumbline would not delete.`;
  const fix = `Apply it again with ${factsOf(id).takesAlong?.unless} and then delete it, or delete that too, or ${detachInstead(draft)}.`;
  return watching(draft, stalled('NotEmpty', message, fix), HOUR_MS / 2, 4);
}

function* hasConsent(draft: Draft, id: string, live: JsonObject): Rule {
  const { key, deleting } = draft.row;
  const risk = deleting?.consent ? undefined : yield* dataAtRisk(id, live);
  const fix = `Run ${consentCommand(key)}, or ${detachInstead(draft)}.`;
  return risk
    ? watching(draft, stalled('DeletionNeedsConsent', `Not deleted: it ${risk}.`, fix), HOUR_MS, 4)
    : undefined;
}
