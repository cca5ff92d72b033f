// Makes Azure match the manifest: find the resource, read it, and then create it, update it or leave it.
import { hasFailed, provisioningStateOf } from '../../arm/answers.ts';
import { commandFor } from '../../blueprints/commands.ts';
import { etagOf, holdsData } from '../../catalog/facts.ts';
import { outOfReach } from '../../catalog/reach.ts';
import { foundIn, setByPut, unionOf } from '../../diff/index.ts';
import { statusOf } from '../../mapping/status.ts';
import { resolveWellKnown } from '../../mapping/well-known.ts';
import {
  annotation,
  digestOf,
  HOUR_MS,
  inScopes,
  listed,
  reachesPlumbline,
  sameId,
  SECOND_MS,
  textAt,
  without,
  type JsonObject,
} from '../../model/index.ts';
import { isCreation, isReadOnly, isReady, lifeOf, type Written } from '../../state/object.ts';
import { unmet, type Located, type Resolved } from '../resolve.ts';
import { givenSecrets, secretsOf } from '../secrets.ts';
import { create, update, whileWriteMustWait } from './change.ts';
import { link, pendingSuccessors, setHolds, waitFor, waitForAzure, whileUnmet } from './dependencies.ts';
import { differences, disputed, WHOLE } from './differences.ts';
import { ask, gates, post, when, type Action, type Asking, type Draft, type Rule } from './draft.ts';
import { addedChildren, withEssentialChildren } from './essential.ts';
import { whenGrantDiffers, whenHeldElsewhere } from './grants.ts';
import { judgeHealth, whileStopped } from './health.ts';
import { inUseAmong, withMembersInUse } from './in-use.ts';
import { declaredChildren, releasedMembers } from './members.ts';
import { PROVISIONING_FAILED, read, revokeSuccess, whileBusy, writeFailed } from './operation.ts';
import { seeAttestedDeletion, seeCalledOffDeletion, whileOwnDeletionMayNotShow } from './own-deletion.ts';
import { isReplaced, lagMs, lateWriteMs, seeFound, seeMissing, whileRechecking } from './ownership.ts';
import { continueReplacement, replaceOrRefuse } from './replace.ts';
import * as settle from './settle.ts';
import { again, failed, namesFor, ready, stalled, watching } from './status.ts';
import { noteUndeclared, whileRemovalIsUnsure } from './undeclared.ts';

const MOST_STALE_READS = 3;

export function* apply(draft: Draft): Asking<Action> {
  const located = yield* locate(draft);
  if ('type' in located) return located;
  const { write } = draft.progress;
  // A value sent by a setter (a call other than the resource's PUT) counts as applied only once it is observed, so
  // continue a replacement only after `observe`.
  const followsSetter = write.is === 'verifying' && write.written.via?.path !== undefined;
  const replacing = followsSetter ? undefined : yield* continueReplacement(draft, located);
  if (replacing) return replacing;
  // If a write is likely, wait for its locks and pacing first, so that the step's one read is made under the lock.
  const early = expectsWrite(draft, located) ? yield* whileWriteMustWait(draft, located) : undefined;
  const seen = early ?? (yield* read(draft, located.id));
  if (seen.type !== 'seen') return seen;
  const { live } = seen;
  return (
    (yield* gates(
      when(() => whileBusy(draft, live)),
      whileUnverified(draft, live),
    )) ??
    (yield* observe(draft, located, live)) ??
    (followsSetter ? yield* continueReplacement(draft, located) : undefined) ??
    (live ? yield* whenFound(draft, located, live) : yield* whenMissing(draft, located))
  );
}

/** Follows the object's references to its id and its body. */
function* locate(draft: Draft): Asking<Located | Action> {
  const { progress, row } = draft;
  const resolved = yield* ask('resolved', row);
  const { id, needs, complete } = resolved;
  const linking = yield* gates(when(() => link(draft, needs)));
  if (linking || id === undefined) return linking ?? waitFor(draft, unmet(needs));
  // An existing resource can be compared with Azure while a dependency is not Ready. Only writes must wait.
  const canCompare = complete && progress.exists && progress.readyGenerations.includes(row.generation);
  return (
    outOfScope(draft, resolved) ??
    (yield* takeId(draft, id)) ??
    (canCompare ? undefined : yield* gates(whileUnmet(draft, needs))) ??
    (complete ? { ...resolved, id } : yield* lookUpNames(draft, resolved, id))
  );
}

/** Admission checks this too, but cannot see values that come later, nor a change to the settings. */
function outOfScope({ row, scopes }: Draft, resolved: Resolved): Action | undefined {
  const producers = resolved.producers.filter((each) => !inScopes(each, scopes));
  const outside = [...outOfReach(row.manifest, resolved, scopes), ...producers];
  if (outside.length === 0) return undefined;
  if (outside.some((each) => reachesPlumbline(each, scopes))) {
    const message = `${listed(outside)} is, or has power over, one of Plumbline's own resources.`;
    return stalled('ScopeDenied', message, `Correct the id, or run ${commandFor('delete', row.key)} --detach.`);
  }
  const message = `${listed(outside)} is outside the scopes of namespace ${row.manifest.metadata.namespace}.`;
  return stalled(
    'ScopeDenied',
    message,
    'Correct the id, or have the scope added to the namespace or the use allowed.',
  );
}

/** Two objects cannot manage one ARM id. */
function* takeId(draft: Draft, id: string): Rule {
  const { progress, row, done } = draft;
  if (!sameId(progress.armId, id)) {
    const message = `It manages ${progress.armId}, but its owner now puts it at ${id}.`;
    if (lifeOf(row))
      return stalled('IdChanged', message, 'Restore the owner, or delete this object and apply it again.');
    // Dependants' edges still point to the old id, or to the object's key if it had no id.
    post(draft, { unclaim: progress.armId, wakeAll: [progress.armId?.toLowerCase() ?? row.key] });
    Object.assign(progress, { armId: id, claimed: false, exists: undefined, azure: undefined });
  }
  if (isReadOnly(row.manifest)) {
    if (progress.claimed) post(draft, { unclaim: id });
    progress.claimed = false;
    return undefined;
  }
  progress.claimed ||= done.manager === row.key;
  if (progress.claimed) return undefined;
  if (done.manager === undefined) return yield* gates(when(() => ({ type: 'claim', id })));
  const fix = 'Remove one of the two, or give this one the reconcile policy skip.';
  return watching(
    draft,
    stalled('AlreadyManaged', `${id} is already managed by ${namesFor(row, [done.manager])}.`, fix),
    HOUR_MS,
  );
}

/** Names such as a built-in role's are looked up once, and remembered. */
function* lookUpNames(draft: Draft, resolved: Resolved, id: string): Asking<Located | Action> {
  const { progress } = draft;
  const names = resolved.template.inputs.flatMap((input) => (input.type === 'wellKnown' ? [input.name] : []));
  const unknown = names.filter((name) => textAt(progress.wellKnown, name) === undefined);
  for (const name of unknown) {
    const found = yield* resolveWellKnown(name, id);
    const message = `Azure's list has nothing named ${JSON.stringify(name)}, or could not be read.`;
    const fix = 'Check the spelling of wellKnownName, or cite it by armId.';
    if (found === undefined) return failed(draft, { class: 'person', code: 'UnknownWellKnownName', message, fix });
    progress.wellKnown = { ...progress.wellKnown, [name]: found };
  }
  if (unknown.length > 0) return yield* locate(draft);
  // Only a plan gets here before the dependencies are Ready. It shows the values that they will supply as unknown.
  if (unmet(resolved.needs).length > 0) return { ...resolved, id };
  return stalled(
    'NotAResource',
    'It cites an object that has no resource in Azure.',
    'Correct the kind in the reference.',
  );
}

function expectsWrite({ row, progress, hadTurn }: Draft, { wanted, needs }: Located): boolean {
  if (isReadOnly(row.manifest) || unmet(needs).length > 0 || progress.write.is !== 'idle' || hadTurn) return false;
  // A Ready object with a deferred removal must not queue for locks just to read: that would hold up its dependants.
  const isChanged = !isReady(row) && progress.appliedDigest !== digestOf(wanted);
  return progress.locks.length > 0 || progress.slot?.kind === 'write' || isChanged;
}

/** A wait, while Azure shows the resource as it was before our write. */
function* whileUnverified(draft: Draft, live: JsonObject | undefined): Rule {
  const { progress } = draft;
  const written = progress.write.is === 'verifying' ? progress.write.written : undefined;
  if (!written || written.method === 'DELETE' || !sameId(written.id, progress.armId)) return undefined;
  const staleReads = (written.staleReads ?? 0) + 1;
  const isStale = !live || (written.staleEtag !== undefined && etagOf(live) === written.staleEtag);
  if (isStale && staleReads <= MOST_STALE_READS) {
    progress.write = { is: 'verifying', written: { ...written, staleReads } };
    return again(staleReads * SECOND_MS);
  }
  // With no ETag, a difference may be a stale read's, or come from an earlier write of ours that lands late. So wait
  // before taking it as Azure's own value.
  if (live && progress.suspects?.length && !etagOf(live)) {
    const waitMs = Math.max(lagMs(draft), lateWriteMs(draft));
    if (waitMs > 0) return again(waitMs);
    // The earlier write may have landed after this one. Without suspects, a difference is written again.
    if ((progress.lateWriteDeadline ?? 0) > (progress.writtenAt ?? 0)) progress.suspects = undefined;
  }
  if (!hasFailed(provisioningStateOf(live))) return undefined;
  revokeSuccess(draft, written);
  return yield* writeFailed(draft, PROVISIONING_FAILED);
}

/** Records what the read showed: whether the resource exists, who owns it, and its read-only values. */
function* observe(draft: Draft, located: Located, live: JsonObject | undefined): Rule {
  const { progress, row } = draft;
  const isManaged = !isReadOnly(row.manifest);
  seeAttestedDeletion(draft);
  const replaced = live !== undefined && isReplaced(row, located, live);
  const wait = yield* gates(
    when(() => whileOwnDeletionMayNotShow(draft, live)),
    when(() => whileRechecking(draft, replaced && isManaged && lifeOf(row)?.origin === 'created')),
  );
  if (wait) return wait;
  if (!live) seeCalledOffDeletion(draft, located.id);
  if (!live) seeMissing(draft, located);
  if (!live && !lateWriteMs(draft)) setHolds(draft, []);
  Object.assign(progress, { exists: live !== undefined, undeclared: undefined, heldBy: undefined });
  progress.given = givenSecrets(progress.given, located.secrets);
  const secrets = secretsOf(draft.cipher, row, located.secrets);
  progress.azure = live && statusOf(located.template.armType, live, [located.wanted, progress.applied], secrets);
  if (!live || !isManaged) return undefined;

  const { sent, write } = progress;
  const written = write.is === 'verifying' && sameId(write.written.id, located.id) ? write.written : undefined;
  if (sent)
    progress.applied = unionOf(progress.applied, unionOf(foundIn(live, sent), written && inForce(written, sent)));
  yield* seeFound(draft, located, live, replaced);
  return undefined;
}

/** The fields that a successful write has set, whether or not Azure shows them. */
function inForce(written: Written, sent: JsonObject): JsonObject | undefined {
  if (written.via) return written.via.sets;
  return isCreation(written) ? sent : setByPut(written.id, sent);
}

function onlyReports({ row, progress }: Draft, { wanted }: Located): boolean {
  return annotation(row.manifest, 'drift') === 'report' && progress.appliedDigest === digestOf(wanted);
}

function* whenMissing(draft: Draft, located: Located): Asking<Action> {
  const { row } = draft;
  const { id } = located;
  if (isReadOnly(row.manifest))
    return settle.rest(draft, waitForAzure(draft, [id], 'Its policy is skip, and it is not in Azure.'));
  const held = yield* whenHeldElsewhere(draft, located);
  if (held) return held;
  const mayRecreate =
    row.retry?.recreate && row.retry.revision === row.revision && lifeOf(row)?.existedAt !== row.revision;
  if (!mayRecreate && lifeOf(row)?.existed && holdsData(id)) return settle.lostData(draft);
  if (!mayRecreate && onlyReports(draft, located)) return settle.lost(draft);
  if (disputed(draft, [{ path: WHOLE }]).length > 0) return settle.inConflict(draft, [{ path: WHOLE }]);
  return yield* create(draft, located);
}

function* whenFound(draft: Draft, located: Located, live: JsonObject): Asking<Action> {
  const { row } = draft;
  if (isReadOnly(row.manifest))
    return yield* settle.publishing(draft, located, live, () =>
      ready('Found in Azure. Its policy is skip, so it is only read.'),
    );
  // A child waits for its parent to be Ready, so only the parent can retry a creation that failed on that child.
  const isUnfinished = hasFailed(provisioningStateOf(live)) && lifeOf(row)?.existed === false;
  const whole = isUnfinished ? yield* withEssentialChildren(draft, located) : located;
  if ('type' in whole) return whole;
  const declared = without(yield* declaredChildren(draft, located), addedChildren(located, whole));
  const released = without(releasedMembers(row, whole, live), declared);
  const successors = row.replacedMembers ? yield* pendingSuccessors(row) : [];
  const unwanted = yield* noteUndeclared(draft, whole, live, released);
  // Under `drift: report`, a write for a manifest change must not also remove undeclared members. So they count as
  // drift only once the manifest is applied.
  const isTooEarly = annotation(row.manifest, 'drift') === 'report' && !onlyReports(draft, located);
  const inUse = annotation(row.manifest, 'drift') === 'report' ? [] : inUseAmong(unwanted, live);
  const subject = {
    ...whole,
    unwanted: isTooEarly ? [] : without(unwanted, inUse),
    spared: [...declared, ...released, ...(successors.length > 0 ? (row.replacedMembers ?? []) : [])],
  };

  const found = differences(draft, subject, live);
  const { changes, notes, rejected, fixed } = found;
  const state = provisioningStateOf(live);
  if (hasFailed(state)) changes.push({ path: 'properties.provisioningState', from: state, to: 'Succeeded' });
  if (changes.length === 0 && rejected.length > 0) return settle.notApplied(draft, rejected, notes);
  if (changes.length === 0)
    return yield* judgeHealth(draft, located, live, !onlyReports(draft, located), () => {
      const rest = withMembersInUse(draft, settle.matched(draft, subject, { ...found, released, successors }), inUse);
      return isTooEarly && unwanted.length > 0 && onlyReports(draft, located) ? { ...rest, againInMs: 0 } : rest;
    });
  if (onlyReports(draft, located))
    return yield* judgeHealth(draft, located, live, false, () => settle.drifted(draft, changes, notes));
  const replacing = yield* whenGrantDiffers(draft, located, live, changes);
  if (replacing) return replacing;
  const stopped = yield* gates(when(() => whileStopped(draft, located, live)));
  if (stopped) return stopped;
  if (fixed.length > 0) return yield* replaceOrRefuse(draft, subject, fixed);

  const left = disputed(draft, changes);
  if (left.length === changes.length) return settle.inConflict(draft, left);
  const unsure = yield* gates(whileRemovalIsUnsure(draft, subject));
  if (unsure) return unsure;
  // Fields outside the conflict are still repaired.
  const rest =
    left.length > 0
      ? differences(
          draft,
          subject,
          live,
          left.map(({ path }) => path),
        )
      : found;
  return yield* update(draft, subject, live, rest, left.length > 0);
}
