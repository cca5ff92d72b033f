// The ways in which a step ends with no write.
import { commandFor } from '../../blueprints/commands.ts';
import { inlineIds, unionOf } from '../../diff/index.ts';
import {
  canonical,
  digestOf,
  HOUR_MS,
  isoOf,
  listed,
  MINUTE_MS,
  SECOND_MS,
  type Change,
  type JsonObject,
} from '../../model/index.ts';
import { briefChanges, type Happening } from '../../state/history.ts';
import { IDLE, isReady, lifeOf, type Note } from '../../state/object.ts';
import { targetsOf, type Located } from '../resolve.ts';
import { setHolds } from './dependencies.ts';
import { backsOffUntil, describeChange, showValue, type Subject } from './differences.ts';
import { gates, type Action, type Asking, type Draft, type Rest } from './draft.ts';
import { publishOutputs } from './outputs.ts';
import { amendLife, lateWriteMs } from './ownership.ts';
import { namesOf, pathsOf, ready, stalled, watching } from './status.ts';

const SECOND_LOOK_MS = 15 * SECOND_MS;
const REPAIRS_WORTH_A_WARNING = 3;

/** The read has accounted for our last write and for every event so far. */
export function rest({ progress, row }: Draft, outcome: Rest): Rest {
  const cleared = { suspects: undefined, backoff: undefined, part: undefined };
  Object.assign(progress, { ...cleared, write: IDLE, eventsSeen: row.event?.count });
  return outcome;
}

/** What the object exports is stored before it counts as Ready. */
export function* publishing(draft: Draft, located: Located, live: JsonObject, settle: () => Rest): Asking<Action> {
  const { progress, row } = draft;
  const unpublished = yield* gates(publishOutputs(draft, located, live));
  if (unpublished && unpublished.type !== 'rest') return unpublished;
  // An event came but the read shows no change. The replica may be stale, so read again soon.
  const isUnexplained =
    isReady(row) && progress.write.is !== 'verifying' && (row.event?.count ?? 0) > (progress.eventsSeen ?? 0);
  const { backoff } = progress;
  const outcome = rest(draft, settle());
  if (unpublished) progress.backoff = backoff;
  return (
    unpublished ??
    (isUnexplained && !progress.drift ? { ...outcome, againInMs: outcome.againInMs ?? SECOND_LOOK_MS } : outcome)
  );
}

interface Match {
  notes: Note[];
  deferred: Change[];
  released: string[];
  successors: string[];
}

export function matched(draft: Draft, { id, wanted, needs, spared }: Subject, match: Match): Rest {
  const { progress, row, now } = draft;
  const { notes, deferred, released, successors } = match;
  const { conflict } = progress;
  const isContested = conflict && conflict.repairs >= REPAIRS_WORTH_A_WARNING && now < conflict.lastAt + HOUR_MS;
  const warnings = [
    notes.length > 0 && `Azure shows ${pathsOf(notes)} in its own way, or not at all.`,
    deferred.length > 0 && `${pathsOf(deferred)} cannot be removed yet, and will be when it can.`,
    isContested &&
      `Fighting with ${conflict.rival ?? 'another writer'} over ${listed(conflict.paths)}: repaired ${conflict.repairs} times.`,
  ].filter((warning) => typeof warning === 'string');
  const leftMs = lateWriteMs(draft);
  const isPartial = successors.length + deferred.length > 0;
  // Keep old fields in `applied` while their removal is deferred, or an unanswered write may still set them, so that
  // they are cleared later.
  const applied = isPartial || leftMs > 0 ? unionOf(progress.applied, wanted) : wanted;
  Object.assign(progress, { notes, warnings, applied, drift: undefined, sent: undefined });
  if (successors.length > 0) {
    const message = `The members that it has dropped stay until ${namesOf(successors)} is Ready.`;
    const fix = 'To go on without that, apply this object by itself.';
    const state = { phase: 'Ready', reason: 'WaitingForReplacement', message, fix, waitingFor: successors } as const;
    return watching(draft, { type: 'rest', state }, 5 * MINUTE_MS);
  }
  if (isPartial)
    return watching(draft, ready(`${pathsOf(deferred)} is still in Azure. The rest matches the manifest.`), HOUR_MS);

  progress.appliedDigest = digestOf(wanted);
  const inUse = new Set([...inlineIds(id, wanted), ...spared]);
  const members = Object.entries(lifeOf(row)?.members ?? {}).filter(([member]) => leftMs > 0 || inUse.has(member));
  amendLife(draft, { members: Object.fromEntries(members), formerBodies: undefined });
  setHolds(draft, targetsOf(needs));
  if (released.length > 0 && leftMs === 0)
    draft.history.push({ event: 'Detached', message: describeReleased(released) });
  const message =
    notes.length > 0 ? `Applied. Azure does not show ${pathsOf(notes)} as it was sent.` : 'Azure matches the manifest.';
  return { ...ready(message), againInMs: leftMs > 0 ? leftMs + SECOND_MS : undefined };
}

export function describeReleased(members: readonly string[]): string {
  return `${listed(members)} was adopted, not created, and is left in Azure.`;
}

/** Without `changes`, the whole resource has gone. The cause is the last event, if one has come since we looked. */
export function driftEntry({ row, progress }: Draft, changes: Change[] | undefined): Happening {
  const isNews = (row.event?.count ?? 0) > (progress.eventsSeen ?? 0);
  const { caller, correlationId } = (isNews && row.event) || {};
  const message = `${caller ?? 'Someone'} ${changes ? `changed ${pathsOf(changes)}` : 'deleted it'} outside Plumbline.`;
  const made = changes?.map(({ path, from, to }) => ({ path, from: to, to: from }));
  return { event: 'Drifted', message, caller, correlationId, requestId: undefined, changes: made };
}

export function drifted(draft: Draft, changes: Change[], notes: Note[]): Rest {
  const drift = briefChanges(changes);
  if (canonical(drift) !== canonical(draft.progress.drift)) draft.history.push(driftEntry(draft, changes));
  Object.assign(draft.progress, { drift, notes });
  return ready(`${pathsOf(changes)} changed in Azure. Its drift policy is report, so it is left.`, 'Drifted');
}

function deletedOutside(draft: Draft, why: string, fix: string): Rest {
  if (draft.progress.state.reason !== 'DeletedOutside') draft.history.push(driftEntry(draft, undefined));
  return rest(draft, stalled('DeletedOutside', `It was deleted in Azure. ${why}`, fix));
}

export function lost(draft: Draft): Rest {
  const fix = 'Set plumbline.dev/drift to repair, or delete the object.';
  return deletedOutside(draft, 'Its drift policy is report, so it is not made again.', fix);
}

export function lostData(draft: Draft): Rest {
  const fix = `Recover it in Azure, from soft delete or a backup. To start empty, run ${commandFor('reconcile', draft.row.key)} --recreate.`;
  return watching(
    draft,
    deletedOutside(draft, 'It may have held data, so it is not made anew empty.', fix),
    HOUR_MS,
    4,
  );
}

export function notApplied(draft: Draft, changes: readonly Change[], notes: Note[]): Rest {
  Object.assign(draft.progress, { notes, warnings: undefined });
  const values = changes.map(({ path, from, to }) => `${path} (wanted ${showValue(to)}, live ${showValue(from)})`);
  const fix =
    `Look for an Azure Policy that changes it, and then run ${commandFor('reconcile', draft.row.key)}. ` +
    'Or give the manifest the value that Azure has, or name the field in plumbline.dev/ignore.';
  return rest(draft, stalled('ValueNotApplied', `Azure did not take ${listed(values)}.`, fix));
}

export function unchangeable(draft: Draft, fixed: Change[]): Rest {
  const message = `Azure cannot change ${listed(fixed.map(describeChange))} after creation.`;
  const fix = 'Give the manifest the value that Azure has, or declare a new resource under another name.';
  return rest(draft, { ...stalled('FixedFieldChanged', message, fix), fixed });
}

export function inConflict(draft: Draft, changes: Change[]): Rest {
  const { progress, row, now } = draft;
  const { conflict } = progress;
  const until = conflict ? backsOffUntil(conflict) : now;
  const message =
    `Fighting with ${row.event?.caller ?? conflict?.rival ?? 'another writer'} over ${pathsOf(changes)}, which was ` +
    `changed back after each of ${conflict?.repairs} repairs. Backing off until ${isoOf(until)}.`;
  const fix = 'Stop the other writer, give both the same value, or name the field in plumbline.dev/ignore.';
  progress.drift = briefChanges(changes);
  return rest(draft, { ...stalled('FieldConflict', message, fix), againInMs: until - now });
}
