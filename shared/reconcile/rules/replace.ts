// Changes a child's fixed fields by making it anew, while a temporary sibling carries its load.
import { compareIdentities, identityOf } from '../../catalog/identity.ts';
import { asInline, compare, endpointOf, inlineIds, unionOf, withoutSecrets } from '../../diff/index.ts';
import { armIdOf, MINUTE_MS, sameId, SECOND_MS, unique, type Change, type JsonObject } from '../../model/index.ts';
import { detaches, IDLE, isReadOnly, lifeOf, type Progress } from '../../state/object.ts';
import type { Replacement } from '../../state/replacement.ts';
import { targetsOf, type Located } from '../resolve.ts';
import { openSecrets } from '../secrets.ts';
import { update, whileWriteIsUnsafe } from './change.ts';
import { whileCitedAreAbsent, whileUnmet } from './dependencies.ts';
import { differences, inputOf, noteOf, type Subject } from './differences.ts';
import { ask, gates, when, type Action, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import { declaredChildren, parentDeclaring, parentIdOf } from './members.ts';
import { followWrite, read, whileBusy, whileUnanswered } from './operation.ts';
import { afterDeletions, amendLife, confirming, lagMs, lateWriteMs } from './ownership.ts';
import { isMadeByReplacing, isOursToDelete, replacementAdvice } from './replace-consent.ts';
import { firstMove, move, nextMove, withChild, type Move, type ReplacementContext } from './replace-moves.ts';
import { obstacleTo, initialContext, problemsBefore, writesFrom } from './replace-start.ts';
import { send } from './send.ts';
import { unchangeable } from './settle.ts';
import { again, enter, stalled, watching } from './status.ts';
import { isOurTemporary } from './temporaries.ts';
import { takeLocks, whileConflictsAreDeleted, whilePaced } from './turns.ts';

/** Starts a replacement if the manifest allows one for each of these changes, and otherwise stalls. */
export function* replaceOrRefuse(draft: Draft, subject: Subject, fixed: Change[]): Asking<Action> {
  const { row } = draft;
  const refused = fixed.filter((change) => !isMadeByReplacing(row, subject, change));
  const [change] = fixed;
  if (!change || refused.length > 0) {
    const rest = unchangeable(draft, refused);
    const fix = refused.map((each) => replacementAdvice(row, subject, each)).find(Boolean);
    return fix && rest.state ? { ...rest, state: { ...rest.state, fix } } : rest;
  }
  const parent = yield* read(draft, endpointOf(subject.id) ? (parentIdOf(subject.id) ?? '') : subject.id);
  if (parent.type !== 'seen') return parent;
  const context = parent.live && (yield* initialContext(row, inputWithNotes(draft, subject), parent.live, change));
  if (!context) return again(3 * SECOND_MS);
  const wait = yield* gates(
    when(() => whileBusy(draft, parent.live) ?? whileBusy(draft, context.child) ?? whileUnsettled(draft, false)),
  );
  const first = firstMove(context);
  const earlier = wait ?? (yield* callSetters(draft, subject, context, first));
  if (earlier) return earlier;
  const [problem] = yield* problemsBefore(row, context);
  return problem ? blocked(draft, problem) : yield* carryOut(draft, subject, context, first);
}

function inputWithNotes(draft: Draft, subject: Subject): ReplacementContext['input'] {
  const noted = new Set(draft.progress.notes?.map(({ digest }) => digest));
  return { ...inputOf(draft, subject, {}), accept: (change) => noted.has(noteOf(subject, change).digest) };
}

/**
 * Sends the parent's new secret before the next move, since no child can be created while the old secret is expired.
 */
function* callSetters(draft: Draft, subject: Subject | undefined, context: ReplacementContext, next: Move): Rule {
  if (!subject || sameId(subject.id, context.replacement.id)) return undefined;
  const found = differences(draft, subject, context.liveParent);
  const calls = found.writes.filter(({ via }) => via?.path);
  if (calls.length === 0) return undefined;
  const later = (yield* writesFrom(draft.row, context, next)).filter(({ via }) => !via?.path);
  return yield* update(draft, subject, context.liveParent, { ...found, writes: [...calls, ...later] }, false);
}

function blocked(draft: Draft, { code, message, fix }: { code: string; message: string; fix: string }): Rest {
  return watching(draft, stalled(code, message, fix), 10 * MINUTE_MS, 4);
}

/** A read may not show our last write yet, and a deletion made on such a read could take the last nodes. */
function whileUnsettled(draft: Draft, showsLastWrite: boolean): Rest | undefined {
  const message = "Making sure that Azure's answers are current, before the next step of a replacement.";
  return confirming(message, Math.max(lateWriteMs(draft), showsLastWrite ? 0 : lagMs(draft)));
}

/**
 * The next write of the replacement in progress. Without `located`, the object is being removed, and wants no changes.
 */
export function* continueReplacement(draft: Draft, located?: Located): Rule {
  const { row, progress } = draft;
  const { replacement } = progress;
  const facts = replacement && endpointOf(replacement.id)?.replacement;
  if (!replacement || !facts) return undefined;
  const { id, temporaryId, stage } = replacement;
  if (isReadOnly(row.manifest)) {
    const message = `Its policy is skip, so its replacement cannot finish, and ${temporaryId} stays.`;
    return stalled('ReplacementUnfinished', message, 'Take the policy away until it is Ready.');
  }
  const bodies: (JsonObject | undefined)[] = [];
  for (const each of [parentIdOf(id) ?? '', id, temporaryId]) {
    const seen = yield* read(draft, each);
    if (seen.type !== 'seen') return seen;
    const busy = yield* gates(when(() => whileBusy(draft, seen.live)));
    if (busy) return busy;
    bodies.push(seen.live);
  }
  const [liveParent, child, sibling] = bodies;
  const showsLastWrite = stage === 'removing' ? !child : ['clearing', 'withdrawing'].includes(stage) && !sibling;
  const wait = yield* gates(when(() => whileUnsettled(draft, showsLastWrite)));
  if (wait) return wait;
  if (!liveParent || compareIdentities(replacement.parentIdentity, identityOf(liveParent)) === 'different')
    return finish(draft);

  const temporary = (yield* isOurTemporary(replacement, sibling)) ? sibling : undefined;
  const subject = located && { ...located, spared: yield* declaredChildren(draft, located) };
  if (subject && isDropped(draft, subject, id)) return leaveToParent(draft, replacement, temporary);
  const input = subject ? inputWithNotes(draft, subject) : { id, wanted: {}, applied: {}, ignore: [] };
  const mayReplace = (change: Change): boolean => isMadeByReplacing(row, input, change);
  const current = (progress.replacement = observed(draft, replacement, child));
  const context: ReplacementContext = { replacement: current, facts, child, temporary, liveParent, input, mayReplace };
  const next = nextMove(context);
  if (!next) return (sibling && (yield* whileUnmarked(draft, temporaryId))) ?? finish(draft);
  const obstacle =
    (child && obstacleTo(context, id, child)) ?? (temporary && obstacleTo(context, temporaryId, temporary));
  if (obstacle) return blocked(draft, obstacle);
  return (yield* callSetters(draft, subject, context, next)) ?? (yield* carryOut(draft, subject, context, next));
}

/**
 * A sibling with the temporary name but without our tag may be someone else's. Stall, and neither delete it nor
 * silently leave it.
 */
function* whileUnmarked(draft: Draft, temporaryId: string): Rule {
  if (yield* ask('claimant', temporaryId)) return undefined;
  const message = `${temporaryId} lacks the tag that Plumbline gave it for a replacement, so it is not deleted.`;
  return blocked(draft, { code: 'ReplacementUnfinished', message, fix: 'Delete it in Azure, or declare it.' });
}

/** What appears under the child's name, after it was seen gone and before we made it, is someone else's. */
function observed(draft: Draft, replacement: Replacement, child: JsonObject | undefined): Replacement {
  if (!child) return { ...replacement, stage: 'removed' };
  if (replacement.stage !== 'removed') return replacement;
  const { [replacement.id.toLowerCase()]: former, ...members } = lifeOf(draft.row)?.members ?? {};
  amendLife(draft, sameId(replacement.id, draft.progress.armId) ? { origin: 'adopted' } : { members });
  return { ...replacement, stage: 'remaking', asked: undefined };
}

/** The manifest has dropped the member, and nothing says that it must stay or wait. */
function isDropped({ row }: Draft, { id, wanted, spared }: Subject, childId: string): boolean {
  const staying = [id, ...inlineIds(id, wanted), ...spared, ...(row.replacedMembers ?? [])];
  return !staying.some((each) => sameId(each, childId)) && isOursToDelete(row, id, childId);
}

/**
 * Hands the temporary sibling to the parent, which removes it like any dropped member: after additions, and never as
 * the last essential child.
 */
function leaveToParent(draft: Draft, { temporaryId }: Replacement, temporary: JsonObject | undefined): undefined {
  if (temporary) {
    draft.progress.applied = unionOf(draft.progress.applied, asInline(temporaryId, {}));
    amendLife(draft, { members: { ...lifeOf(draft.row)?.members, [temporaryId.toLowerCase()]: draft.now } });
  }
  return finish(draft);
}

function finish({ progress, history }: Draft): undefined {
  const { stage, id = '' } = progress.replacement ?? {};
  if (stage === 'clearing') history.push({ event: 'Replaced', message: `Replaced ${armIdOf(id).name} in Azure.` });
  progress.replacement = undefined;
  if (progress.write.is === 'verifying') progress.write = IDLE;
  return undefined;
}

function* carryOut(
  draft: Draft,
  subject: Subject | undefined,
  context: ReplacementContext,
  next: Move,
): Asking<Action> {
  const { row, progress } = draft;
  const { input } = context;
  const { id } = context.replacement;
  const { wanted = {}, needs = [] } = subject ?? {};
  const wait = yield* gates(
    whileWriteIsUnsafe(draft, next.write, `go on with this: ${next.summary}`),
    whileUnmet(draft, needs),
    whileConflictsAreDeleted(draft),
    whileCitedAreAbsent(draft, needs),
    takeLocks(draft, input.id, wanted, needs),
    whilePaced(draft, next.write.id, next.write.method === 'DELETE' ? 'delete' : 'write'),
  );
  if (wait) return wait;

  const child = context.child ?? context.replacement.original;
  const { changes } = compare({
    ...input,
    live: sameId(id, input.id) ? child : withChild(context.liveParent, id, child),
  });
  const notes = (next.notTaken ?? []).map((change) => noteOf(input, change));
  const intent: Partial<Progress> = {
    ...(notes.length > 0 && { notes: unique(progress.notes ?? [], notes) }),
    ...(subject && {
      applied: unionOf(withoutSecrets(wanted), progress.applied ?? wanted),
      sent: wanted,
      appliedDigest: '',
      holds: unique(progress.holds, targetsOf(needs)),
    }),
    ...(next.write.isNew && sameId(next.write.id, id) && { ownership: ownedAnew(draft, id) }),
  };
  const forecast = { writes: yield* writesFrom(row, context, next), changes, resent: [] };
  return sendMove(draft, next, { forecast, intent, secrets: subject && openSecrets(draft.cipher, subject.secrets) });
}

/** Restarts the ownership record's time, so that the old child's deletion event is not taken for the new child's. */
function ownedAnew(draft: Draft, id: string): Progress['ownership'] {
  const { ownership, armId } = draft.progress;
  if (ownership.is === 'unknown') return ownership;
  const since = afterDeletions(draft);
  return sameId(id, armId)
    ? { ...ownership, since }
    : { ...ownership, members: { ...ownership.members, [id.toLowerCase()]: since } };
}

function sendMove(
  draft: Draft,
  { write, replacement, summary }: Move,
  order: Pick<Parameters<typeof send>[1], 'forecast' | 'intent' | 'secrets'>,
): Action {
  const { progress, now, timing } = draft;
  const action = send(draft, {
    ...order,
    write,
    purpose: 'update',
    changes: replacement.stage === 'remaking' ? order.forecast.changes : [],
    history: progress.backoff ? [] : [{ event: 'Replacing', message: summary }],
    intent: { ...order.intent, replacement },
  });
  if (progress.write.is !== 'sent') return action;
  progress.write = { is: 'sent', operation: { ...progress.write.operation, summary } };
  // A DELETE that gets no answer may land late too, on a child that by then carries the load.
  progress.lateWriteDeadline = now + 2 * timing.leaseMs;
  if (progress.state.phase === 'Applying') enter(draft, { phase: 'Applying', reason: 'Replacing', message: summary });
  return action;
}

/**
 * An object that leaves its resource in Azure first finishes its replacement, so that the resource exists. `--detach`
 * does not wait.
 */
export function* finishBeforeLeaving(draft: Draft): Rule {
  const { row, progress } = draft;
  if (!progress.replacement || !row.deleting || row.deleting.detach || isReadOnly(row.manifest)) return undefined;
  if (!detaches(row) && !(yield* parentDeclaring(row))) return undefined;
  return (yield* followWrite(draft)) ?? (yield* continueReplacement(draft));
}

/**
 * Deletes a child's temporary sibling before the child itself. A parent's DELETE removes its members' temporary
 * siblings.
 */
export function* deleteTemporary(draft: Draft): Rule {
  const { replacement, armId } = draft.progress;
  const facts = replacement && endpointOf(replacement.id)?.replacement;
  if (!replacement || !facts || !sameId(replacement.id, armId)) return undefined;
  const seen = yield* read(draft, replacement.temporaryId);
  if (seen.type !== 'seen') return seen;
  const wait = yield* gates(when(() => whileBusy(draft, seen.live) ?? whileUnsettled(draft, false)));
  if (wait) return wait;
  if (!(yield* isOurTemporary(replacement, seen.live))) return void (draft.progress.replacement = undefined);
  const next = move({ replacement, facts }, replacement.stage, 'Deleting', {
    method: 'DELETE',
    id: replacement.temporaryId,
  });
  const forecast = { writes: [next.write], changes: [], resent: [] };
  return (yield* gates(whileUnanswered(draft))) ?? sendMove(draft, next, { forecast });
}
