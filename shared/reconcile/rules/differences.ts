// Which differences between the manifest and Azure need a write. Values that Azure sets in its own way do not, nor do
// fields in a conflict with another writer.
import { isAlwaysThere } from '../../catalog/facts.ts';
import { asInline, compare, isNotApplied, unionOf, type CompareInput, type Comparison } from '../../diff/index.ts';
import {
  annotation,
  canonical,
  digestOf,
  HIDDEN,
  HOUR_MS,
  MINUTE_MS,
  type Change,
  type JsonObject,
} from '../../model/index.ts';
import { lifeOf, type Note, type Progress } from '../../state/object.ts';
import type { Located } from '../resolve.ts';
import { secretsOf } from '../secrets.ts';
import type { Draft } from './draft.ts';

/** The path of a change that is the whole resource coming or going. */
export const WHOLE = '(resource)';

const REPAIRS_BEFORE_BACKING_OFF = 4;
const FIRST_BACKOFF_MS = 5 * MINUTE_MS;
/** A conflict that has been quiet for this long is over. */
const QUIET_MS = 15 * MINUTE_MS;

/** The resource, the members that no write may touch, and those that others added and that must go. */
export type Subject = Located & { spared: string[]; unwanted?: string[] };

export function inputOf({ row, progress, cipher, now }: Draft, subject: Subject, live: JsonObject): CompareInput {
  const { id, wanted, template, spared, unwanted = [] } = subject;
  return {
    id,
    wanted,
    live,
    now,
    // Treat an unwanted member as applied, so that the diff removes it like one that the manifest has dropped.
    applied: unwanted.reduce((applied, member) => unionOf(applied, asInline(member, {})), progress.applied),
    ignore: template.ignore,
    declaredChildren: spared,
    isWritten:
      progress.write.is === 'verifying' &&
      !progress.write.written.via &&
      canonical(progress.sent) === canonical(wanted),
    secrets: secretsOf(cipher, row, subject.secrets),
    holdsSecrets:
      !isAlwaysThere(id) && lifeOf(row)?.origin !== 'created' && annotation(row.manifest, 'policy') !== 'manage',
  };
}

/**
 * Leaves out the `disputed` paths, and values that are Azure's own: those already noted, and those that have now
 * survived two writes in a row.
 */
export function differences(
  draft: Draft,
  subject: Subject,
  live: JsonObject,
  disputed: string[] = [],
): Comparison & { notes: Note[]; rejected: Change[] } {
  const { write, suspects = [], notes: earlier = [] } = draft.progress;
  const { count = 0, echoed } = draft.row.event ?? {};
  // Until an event has arrived with our correlation id, one event since the write may be that write's own.
  const undisturbed = write.is === 'verifying' && count - write.written.eventsSeen <= (echoed ? 0 : 1);
  const known = new Set([...earlier.map(({ digest }) => digest), ...(undisturbed ? suspects : [])]);
  const noted = new Map<string, { note: Note; change: Change }>();
  const accept = (change: Change): boolean => {
    if (disputed.includes(change.path)) return true;
    const note = known.size > 0 ? noteOf(subject, change) : undefined;
    if (!note || !known.has(note.digest)) return false;
    noted.set(note.digest, { note, change });
    return true;
  };
  const comparison = compare({ ...inputOf(draft, subject, live), accept });
  const found = [...noted.values()];
  return {
    ...comparison,
    notes: found.map(({ note }) => note),
    rejected: found.flatMap(({ note, change }) => (note.rejected ? [change] : [])),
  };
}

export function noteOf({ id, wanted }: Pick<Located, 'id' | 'wanted'>, change: Change): Note {
  const { path, from, to } = change;
  // Redacted secrets all look the same, so a note about one must expire with any change to the body.
  const secrets = canonical(to).includes(HIDDEN) ? wanted : null;
  return { path, digest: digestOf([path, from, to, secrets]), rejected: isNotApplied(id, change) || undefined };
}

export function overlaps(path: string, paths: readonly string[]): boolean {
  const within = (inner: string, outer: string): boolean =>
    inner.startsWith(outer) && ['', '.', '['].includes(inner.charAt(outer.length));
  return paths.some((other) => within(path, other) || within(other, path));
}

/** The current conflict with another writer, if it overlaps these paths. */
export function conflictOver({ conflict }: Progress, paths: readonly string[], now: number): Progress['conflict'] {
  const isCurrent = conflict && now < backsOffUntil(conflict) + QUIET_MS;
  return isCurrent && paths.some((path) => overlaps(path, conflict.paths)) ? conflict : undefined;
}

export function backsOffUntil({ repairs, lastAt }: NonNullable<Progress['conflict']>): number {
  const beyond = repairs - REPAIRS_BEFORE_BACKING_OFF;
  return beyond < 0 ? lastAt : lastAt + Math.min(HOUR_MS, FIRST_BACKOFF_MS * 2 ** beyond);
}

/** The changes that are left for now, since another writer keeps undoing them. */
export function disputed({ progress: { conflict }, now }: Draft, changes: readonly Change[]): Change[] {
  const isBackingOff = conflict && conflict.repairs >= REPAIRS_BEFORE_BACKING_OFF && now < backsOffUntil(conflict);
  return isBackingOff ? changes.filter(({ path }) => overlaps(path, conflict.paths)) : [];
}

export function showValue(value: Change['from']): string {
  return value === undefined ? 'nothing' : JSON.stringify(value).slice(0, 200);
}

export function describeChange({ path, from, to }: Change): string {
  return `${path} from ${showValue(from)} to ${showValue(to)}`;
}
