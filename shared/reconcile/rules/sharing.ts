/*
 * Of the objects that declare one resource group, only the claim's holder writes to Azure, under the usual rules. The
 * others follow it. A holder that is no longer the leader passes the claim on, and keeps its record of whose the group
 * is until the new holder has stored a copy. So a crash cannot lose that record, and no outdated copy of it stays.
 *
 * A removal is stored before its step reads the other declarers. Of two that leave at once, one therefore sees that both
 * are leaving. A newcomer is Ready only once it has written its edge and then seen the holder stay, so a holder that
 * leaves later sees it.
 */
import { statusOf } from '../../mapping/status.ts';
import { formatPath, inScopes, listed, MINUTE_MS, sameId, without, type ObjectKey } from '../../model/index.ts';
import { IDLE, isReadOnly, isReady, lifeOf, operationOf, type ObjectRow } from '../../state/object.ts';
import { declarationsOf, isShareable, leaderOf } from '../../state/sharing.ts';
import { sharingNeeds, unmet, type Located } from '../resolve.ts';
import { disagreements } from '../../mapping/group-terms.ts';
import { link, setHolds, waitFor } from './dependencies.ts';
import { differences } from './differences.ts';
import { ask, gates, post, rowsAt, when, type Action, type Asking, type Draft, type Rest, type Rule } from './draft.ts';
import { wasDeletedSince } from './members.ts';
import { read } from './operation.ts';
import { gone } from './remove.ts';
import * as settle from './settle.ts';
import { ready, stalled, waiting, watching } from './status.ts';

const SHARED = 'WaitingForSharedGroup';

interface Sharing {
  id: string;
  others: ObjectRow[];
  /** The claim's holder. */
  manager: ObjectKey | undefined;
  leader: ObjectRow;
}

/** Returns undefined if the usual rules apply: the object is the group's only declarer, or the one that writes it. */
export function* share(draft: Draft): Rule {
  const { row, progress } = draft;
  const sharing = yield* sharingOf(draft);
  if (!sharing) return undefined;
  const { id, others, manager, leader } = sharing;
  const isLeader = leader.key === row.key;
  const held = yield* gates(
    when(() => (manager === undefined && isLeader ? { type: 'claim', id } : undefined)),
    manager === row.key ? whileManaging(draft, sharing) : whileFollowing(draft, sharing),
  );
  if (held) return held;
  if (isReadOnly(row.manifest)) return undefined;
  if (row.deleting && !isLeader) return gone(draft, 'Detached', describeLettingGo(leader));
  // A plan shows the writes that the request leads to, whichever object makes them.
  inherit(draft, id, others);
  const isOverridden = !isLeader && disagreements(row.manifest, leader.manifest).length > 0;
  progress.sharedOrigin = undefined;
  return isOverridden ? overridden(draft, leader) : undefined;
}

function* sharingOf({ row, progress, done }: Draft): Asking<Sharing | undefined> {
  const id = progress.armId;
  if (!isShareable(id) || (!row.deleting && !sameId((yield* ask('resolved', row)).id, id))) return undefined;
  // The claim is read first: a holder writes its edge before it passes the claim on.
  const early = progress.claimed ? undefined : yield* ask('claimant', id);
  const linked = yield* ask('citing', declarationsOf(id));
  const isLinked = linked.includes(row.key);
  // An object that has just turned to `skip` takes part only to pass on its record.
  if (isReadOnly(row.manifest) && !(lifeOf(row) && (progress.claimed || isLinked))) return undefined;
  const manager = done.manager ?? (linked.length > 0 ? yield* ask('claimant', id) : early)?.key;
  const rows = yield* rowsAt(without([...linked, ...(manager ? [manager] : [])], [row.key]));
  const others = rows.filter((other) => sameId(other.progress.armId, id));
  const leader = leaderOf([row, ...others], manager);
  return leader && (others.length > 0 || isLinked) ? { id, others, manager, leader } : undefined;
}

function* whileManaging(draft: Draft, { id, others, leader }: Sharing): Rule {
  const { row } = draft;
  inherit(draft, id, others);
  const former = others.filter(lifeOf).map(({ key }) => key);
  if (former.length > 0) {
    post(draft, { wake: former });
    return { ...awaiting(draft, 'Taking the group over from another object that declares it.'), quiet: true };
  }
  if (leader.key === row.key) return undefined;
  draft.progress.claimed = false;
  return yield* when(() => link(draft, sharingNeeds(row, id)) ?? { type: 'claim', id, heir: leader.key });
}

/** Copies the former claim holder's record of the resource, including its running write. */
function inherit({ row, progress }: Draft, id: string, others: readonly ObjectRow[]): void {
  const former = lifeOf(row) ? undefined : others.find(lifeOf);
  const life = former && lifeOf(former);
  if (!former || !life) return;
  const { write, writtenAt, lateWriteDeadline, correlationIds, exists, applied, sent, appliedDigest, notes } =
    former.progress;
  Object.assign(progress, { write, writtenAt, lateWriteDeadline, correlationIds, exists });
  Object.assign(progress, { applied, sent, appliedDigest, notes });
  const { is, sent: bodies, correlationId, ...known } = { sent: undefined, correlationId: undefined, ...life };
  progress.ownership = wasDeletedSince(former, id, life.since) ? { ...known, is: 'lost' } : life;
}

function* whileFollowing(draft: Draft, { id, others, manager: key, leader }: Sharing): Rule {
  const { row, progress } = draft;
  const manager = others.find((other) => other.key === key);
  const isLeader = leader.key === row.key;
  progress.claimed = false;
  if (row.deleting && !isLeader && !lifeOf(row)) return undefined;

  const resolved = row.deleting ? undefined : yield* ask('resolved', row);
  const linking = link(draft, [...(resolved?.needs ?? []), ...sharingNeeds(row, id)]);
  if (linking) return linking;
  if (lifeOf(row) && manager && lifeOf(manager)) forgetRecord(draft, manager);
  if (lifeOf(row) || isLeader || manager?.key !== leader.key) {
    post(draft, { wake: [manager?.key ?? leader.key] });
    return awaiting(draft, 'The group is passing between the objects that declare it.');
  }
  return resolved && !isReadOnly(row.manifest) ? yield* follow(draft, { ...resolved, id }, manager) : undefined;
}

function forgetRecord(draft: Draft, manager: ObjectRow): void {
  const { progress } = draft;
  Object.assign(progress, { ownership: { is: 'unknown' }, write: IDLE, lateWriteDeadline: undefined });
  Object.assign(progress, { applied: undefined, sent: undefined, appliedDigest: undefined, notes: undefined });
  Object.assign(progress, { drift: undefined, warnings: undefined, sharedOrigin: lifeOf(manager)?.origin });
  setHolds(draft, []);
  post(draft, { wake: [manager.key] });
}

/**
 * A follower is Ready when the claim's holder is, and Azure matches the follower's manifest. No status names the
 * holder, which may be in another namespace.
 */
function* follow(draft: Draft, located: Located, manager: ObjectRow): Asking<Action> {
  const { row, progress, scopes } = draft;
  const { id, needs, template, wanted } = located;
  if (!inScopes(id, scopes))
    return stalled(
      'ScopeDenied',
      `${id} is outside its namespace's scopes.`,
      'Restore the scope, or delete the object.',
    );
  progress.sharedOrigin = lifeOf(manager)?.origin;
  if (disagreements(row.manifest, manager.manifest).length > 0) return overridden(draft, manager);
  if (unmet(needs).length > 0) return waitFor(draft, unmet(needs));
  if (!isReady(manager)) return whileManagerWorks(draft, manager);

  const seen = yield* read(draft, id);
  if (seen.type !== 'seen') return seen;
  const { live } = seen;
  const asManager = { ...draft, row: manager, progress: manager.progress };
  const changes = live && differences(asManager, { ...located, spared: [] }, live).changes;
  progress.exists = live !== undefined;
  if (!live || (changes?.length && !manager.progress.drift)) {
    post(draft, { hint: [manager.key] });
    return awaiting(draft, 'The group is not as declared. Another object that declares it is putting that right.');
  }
  progress.azure = statusOf(template.armType, live, [wanted], []);
  progress.drift = manager.progress.drift;
  return yield* settle.publishing(draft, located, live, () =>
    progress.drift
      ? ready('It changed in Azure. Its drift policy is report, so it is left.', 'Drifted')
      : ready('Azure matches the manifest. The group is shared with others that declare it.'),
  );
}

function whileManagerWorks(draft: Draft, { revision, progress }: ObjectRow): Rest {
  const { phase, reason } = progress.state;
  const message = `The object that writes this shared group is ${phase}: ${reason}.`;
  if (progress.revision !== revision || (phase !== 'Stalled' && phase !== 'Paused'))
    return awaiting(draft, 'Waiting for another object that declares the group to be Ready.');
  const fix = 'Ask those who share the group with you. It goes on by itself once that is mended.';
  return watching(draft, { type: 'rest', state: { phase, reason, message, fix } }, 5 * MINUTE_MS);
}

/**
 * Admission refuses a disagreement, unless two requests race or one takes over. An object that was Ready then stays
 * Ready, for its dependants.
 */
function overridden(draft: Draft, leader: ObjectRow): Rest {
  const { row, progress } = draft;
  const paths = listed(disagreements(row.manifest, leader.manifest).map(({ path }) => formatPath(path)));
  const message = `Another declaration of this shared group is in force, and differs in ${paths}.`;
  const fix = 'Give the manifest the same values, or apply it with takeOver (--take-over).';
  const wasReady = progress.readyGenerations.includes(row.generation);
  const state = { phase: wasReady ? 'Ready' : 'Stalled', reason: 'SharedGroupDiffers', message, fix } as const;
  return watching(draft, { type: 'rest', state }, 30 * MINUTE_MS, 4);
}

/**
 * The other declarers enqueue this object when they have done their part. Polling covers a declarer that was removed
 * meanwhile.
 */
function awaiting(draft: Draft, message: string): Rest {
  return watching(draft, waiting([], SHARED, message), MINUTE_MS);
}

function describeLettingGo({ deleting, progress }: ObjectRow): string {
  if (operationOf(progress)?.purpose === 'delete') return 'Forgotten. Azure has been told to delete the group.';
  return deleting
    ? 'Forgotten. What becomes of the group is left to the last object that declared it.'
    : 'Forgotten, and left in Azure, since another object declares the group too.';
}
