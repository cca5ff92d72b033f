// Turns the need to create or update into the write, and into what must be stored before it.
import { withDefaults } from '../../catalog/facts.ts';
import {
  compare,
  creationChanges,
  hasSetter,
  inlineIds,
  setByPut,
  unionOf,
  withoutPast,
  withoutSecrets,
  type Comparison,
  type Write,
} from '../../diff/index.ts';
import { finishBody } from '../../mapping/well-known.ts';
import { canonical, digestOf, outsideScopes, sameId, unique, without, type JsonObject } from '../../model/index.ts';
import { unrepairedDrift, type Happening } from '../../state/history.ts';
import { IDLE, lifeOf, type Life, type Note, type Progress } from '../../state/object.ts';
import { targetsOf, type Located, type Need } from '../resolve.ts';
import { openSecrets } from '../secrets.ts';
import { whileCounterpartObstructs } from './counterpart.ts';
import { whileCitedAreAbsent, whileUnmet } from './dependencies.ts';
import { inputOf, noteOf, overlaps, WHOLE, type Subject } from './differences.ts';
import { gates, when, type Action, type Asking, type Draft, type Rule } from './draft.ts';
import { addedChildren, withEssentialChildren } from './essential.ts';
import { wasDeletedSince } from './members.ts';
import { whileUnanswered } from './operation.ts';
import { whileOwnDeletionMayLand } from './own-deletion.ts';
import {
  afterDeletions,
  bodiesBeforeUpdate,
  lagMs,
  whileDeletionMayNotShow,
  whileParentIsReplaced,
  withBody,
} from './ownership.ts';
import { send, type Order } from './send.ts';
import { driftEntry } from './settle.ts';
import { namesOf, pathsOf, stalled } from './status.ts';
import { takeLocks, whileCarriedAreBusy, whileConflictsAreDeleted, whilePaced, whilePaused } from './turns.ts';

const MOST_NOTES = 200;

/** The gates of every write but an object's deletion. `what` finishes the sentence "It would …". */
export function whileWriteIsUnsafe(draft: Draft, write: Write, what: string): Rule {
  return gates(
    whileUnanswered(draft),
    whilePaused(draft, `It would ${what}`),
    when(() => whileOwnDeletionMayLand(draft)),
    when(() => whileDeletionMayNotShow(draft, write)),
  );
}

export function whileWriteMustWait(draft: Draft, { id, wanted, needs }: Located): Rule {
  return gates(whileCitedAreAbsent(draft, needs), takeLocks(draft, id, wanted, needs), whilePaced(draft, id, 'write'));
}

export function* create(draft: Draft, located: Located): Asking<Action> {
  const { progress, row, correlationId } = draft;
  const whole = yield* withEssentialChildren(draft, located);
  if ('type' in whole) return whole;
  const { id, wanted, ownerIdentity } = whole;
  // A child that is not in Azure cannot be what its parent is failing on, so it waits for the parent after all.
  const needs = whole.needs.map((need): Need => (need.hasFailed ? { ...need, state: 'unready' } : need));
  // `link` wakes a failing parent at each step while a write is `verifying`, which would cut its back-off short. So stop
  // verifying, unless reads may still show what we have deleted.
  const last = progress.write.is === 'verifying' ? progress.write.written : undefined;
  const isVerified = last && (last.purpose !== 'delete' || lagMs(draft) === 0);
  if (isVerified && needs.some(({ hasFailed }) => hasFailed)) progress.write = IDLE;
  const subject = { ...located, needs, spared: addedChildren(located, whole) };
  const { body, defaults } = withDefaults(id, withoutPast(id, wanted, draft.now));
  const changes = [...creationChanges(id, wanted), ...defaults];
  const write: Write = { method: 'PUT', id, body: yield* finishBody(id, body), paths: [WHOLE], isNew: true };

  const before = lifeOf(row);
  // Missing but still `known`: Azure accepted a creation that no read has shown. With no identity, only content can tell.
  const mayShow = before?.is === 'known' && !before.identity && !wasDeletedSince(row, id, before.since);
  const accepted = mayShow && progress.sent ? [progress.sent] : [];
  const earlier = before?.is === 'creating' ? before.sent : accepted;
  const sent = withBody(earlier, wanted);
  // What was adopted stays adopted, even if we have had to make it again.
  const life = { origin: before?.origin ?? 'created', identity: before?.identity, ownerIdentity, existed: false };
  const members = withMembers(draft, inlineIds(id, wanted));
  return yield* change(draft, subject, 'create it', {
    write,
    changes,
    forecast: { writes: [write], changes, resent: [] },
    purpose: progress.appliedDigest === undefined ? 'create' : 'recreate',
    intent: {
      ownership: { ...life, since: afterDeletions(draft), members, is: 'creating', sent, correlationId },
      applied: unionOf(withoutSecrets(wanted), earlier.length > 0 ? progress.applied : undefined),
      notes: undefined,
      suspects: undefined,
    },
  });
}

/** `besideConflict`: other fields are in a conflict, which this write must not prolong. */
export function* update(
  draft: Draft,
  subject: Subject,
  live: JsonObject,
  comparison: Comparison,
  besideConflict: boolean,
): Asking<Action> {
  const { progress } = draft;
  const { id, wanted } = subject;
  const { write, writes, changes, resent } = comparison;
  const made = changes.filter(({ path }) => write.paths.length === 0 || overlaps(path, write.paths));
  // Differences that survived our last write. If they survive this write too, they are taken as Azure's own values.
  const last = canonical(progress.sent) === canonical(wanted) ? lastPaths(progress) : [];
  const outlived =
    write.paths.length > 0 ? made.filter(({ path }) => last.includes(WHOLE) || overlaps(path, last)) : [];
  const written = sameId(write.id, id) ? inlineIds(id, write.body) : write.isNew ? [write.id.toLowerCase()] : [];
  const members = withMembers(draft, without(written, inlineIds(id, live)));
  const life = lifeOf(draft.row);
  return yield* change(draft, subject, `change ${pathsOf(changes)}`, {
    write,
    before: live,
    changes: made,
    forecast: { writes, changes, resent },
    purpose: progress.appliedDigest === digestOf(wanted) ? 'repair' : 'update',
    contested: besideConflict ? false : undefined,
    intent: {
      ownership: life ? { ...life, members, formerBodies: bodiesBeforeUpdate(draft) } : progress.ownership,
      // The secrets that a resource was adopted with count as applied, or a write that fails would make them a change.
      applied: unionOf(withoutSecrets(setByPut(id, wanted)), progress.applied ?? wanted),
      suspects: outlived.slice(0, MOST_NOTES).map((each) => noteOf(subject, each).digest),
    },
  });
}

function withMembers(draft: Draft, made: readonly string[]): Life['members'] {
  return {
    ...lifeOf(draft.row)?.members,
    ...Object.fromEntries(made.map((member) => [member, afterDeletions(draft)])),
  };
}

function lastPaths({ write }: Progress): string[] {
  return write.is === 'verifying' ? write.written.paths : [];
}

function* change(draft: Draft, subject: Subject, what: string, order: Order): Asking<Action> {
  const { progress, row } = draft;
  const { wanted, needs } = subject;
  const { write, forecast } = order;
  const isCreation = write.paths.includes(WHOLE);
  const wait = yield* gates(
    whileWriteIsUnsafe(draft, write, `${what}.`),
    whileUnmet(draft, needs),
    whileConflictsAreDeleted(draft),
    isCreation ? whileParentIsReplaced(draft, subject) : whileCarriedAreBusy(draft, subject, write.body),
    whileWriteMustWait(draft, subject),
    ...(isCreation ? [whileCounterpartObstructs(draft, subject.id, wanted)] : []),
  );
  const secrets = openSecrets(draft.cipher, subject.secrets);
  const held = wait ?? unusableSecrets(draft, subject, secrets);
  if (held) return held;

  const isDrift = progress.appliedDigest === digestOf(wanted);
  const drift = driftEntry(draft, isCreation ? undefined : forecast.changes);
  const input = { ...inputOf(draft, subject, {}), applied: unionOf(order.intent?.applied, wanted) };
  const notesFrom = (live: JsonObject): Note[] =>
    compare({ ...input, live })
      .changes.filter(({ path }) => (isCreation || overlaps(path, write.paths)) && !hasSetter(subject.id, wanted, path))
      .slice(0, MOST_NOTES)
      .map((difference) => noteOf(subject, difference));
  return send(draft, {
    ...order,
    secrets,
    notesFrom,
    contested: order.contested ?? (isDrift || write.paths.some((path) => overlaps(path, lastPaths(progress)))),
    history: isDrift && !wasTried(draft, drift) ? [drift] : [],
    intent: {
      ...order.intent,
      sent: wanted,
      // Once another body has been sent, returning to the old manifest is an update, and not a drift repair.
      appliedDigest: isDrift || progress.appliedDigest === undefined ? progress.appliedDigest : '',
      holds: unique(progress.holds, targetsOf(needs)),
      eventsSeen: row.event?.count,
    },
  });
}

/**
 * Whether a repair of this drift has already been tried. A back-off alone does not tell, since a failed read sets one
 * too.
 */
function wasTried({ progress, row }: Draft, { changes = [] }: Happening): boolean {
  if (progress.write.is === 'verifying') return true;
  if (!progress.backoff) return false;
  if (progress.sent || progress.repairing) return true;
  // A write that Azure refused leaves no trace but its entry.
  const earlier = unrepairedDrift(row.history);
  return earlier !== undefined && (earlier.changes ?? []).every(({ path }, at) => path === changes[at]?.path);
}

function unusableSecrets(
  { row, scopes }: Draft,
  { secrets }: Located,
  opened: Map<string, string>,
): Action | undefined {
  const sealed = [...secrets]
    .filter(([mark]) => !opened.has(mark))
    .map(([, { entry }]) => entry.slice(0, entry.lastIndexOf('/')));
  if (sealed.length > 0)
    return stalled(
      'SecretUnreadable',
      `No configured key opens ${namesOf(sealed)}.`,
      'Restore the key, or apply the Secret again.',
    );
  if (outsideScopes(undefined, [...opened.values()], scopes).length === 0) return undefined;
  const message = `A Secret that it reads holds an id outside the scopes of namespace ${row.manifest.metadata.namespace}.`;
  return stalled('ScopeDenied', message, 'Correct the id, or have the scope added to the namespace.');
}
