import type { Siblings } from '../catalog/facts/types.ts';
import { concealed } from '../model/conceal.ts';
import type { Json, JsonObject } from '../model/json.ts';
import { UNKNOWN } from '../model/values.ts';
import type { Change } from '../model/views.ts';
import type { Place } from './place.ts';
import { isEmpty, shown, writable } from './values.ts';

export interface Write {
  method: 'PUT' | 'POST' | 'DELETE';
  id: string;
  via?: Via;
  body?: JsonObject;
  etag?: string;
  /** Query parameters. */
  options?: Record<string, string>;
  /** The paths of the changes that this write makes. */
  paths: string[];
  /** The write creates the resource, and must not overwrite one that someone else has created meanwhile. */
  isNew?: boolean;
}

/** Describes a write that, unlike a plain PUT, does not apply the whole wanted body. */
export interface Via {
  /** An action or an endpoint under the resource's id. */
  path?: string;
  /** The part of the wanted body that counts as applied once the call has succeeded. */
  sets?: JsonObject;
}

/** A write to a child's own endpoint. */
export interface ChildWrite {
  write: Write;
  followsParent: boolean;
}

/** One value in the manifest, in what was last applied, and in Azure. */
export interface Sides<T = Json | undefined> {
  wanted: T;
  applied: T;
  live: T;
}

/** One comparison: its settings, and what it has found so far. */
export interface Run {
  live: JsonObject;
  now: number | undefined;
  /** Nothing was applied before. */
  adopting: boolean;
  /** Secrets and write-only values are sent only when they change. */
  holdsSecrets: boolean;
  /** Our last write carried `wanted`, and succeeded. */
  isWritten: boolean;
  /** `live` is an earlier manifest, not Azure's answer. */
  offline: boolean;
  accept: ((change: Change) => boolean) | undefined;
  /** In lower case. */
  declaredChildren: ReadonlySet<string>;
  secretNames: ReadonlySet<string>;
  secrets: readonly string[];
  changes: Change[];
  fixed: Change[];
  deferred: Change[];
  /** Paths of the secrets that a write carries although they have not changed. */
  resent: string[];
  childWrites: ChildWrite[];
}

/** Records the differences at a place, and answers with the value to send. */
export type Merge = (run: Run, place: Place, sides: Sides, siblings?: Siblings) => Json | undefined;

export const NO_SIBLINGS: Siblings = { wanted: {}, live: {}, merged: {} };

/** For asking whether values differ without recording anything. */
export function trialOf(run: Run): Run {
  return { ...run, accept: undefined, changes: [], fixed: [], deferred: [], resent: [], childWrites: [] };
}

export function changeAt(run: Run, place: Place, from: Json | undefined, to: Json | undefined): Change {
  const change: Change = { path: place.path };
  if (from !== undefined) change.from = concealed(shown(place, from, run.secretNames), run.secrets);
  if (to !== undefined) change.to = shown(place, to, run.secretNames);
  // With no `from`, `to` is left as it is: stored notes of write-only values hold digests of the manifest's own text.
  // Views and plans redact it later.
  if (change.to !== undefined && from !== undefined) change.to = concealed(change.to, run.secrets);
  return change;
}

/** Adds the change to the run. Returns false, and adds nothing, if `accept` says to leave the difference alone. */
export function record(run: Run, change: Change): boolean {
  if (run.accept?.(change)) return false;
  run.changes.push(change);
  return true;
}

/**
 * Records a change to a whole value, and returns the value to send. That is the live value if the field is immutable or
 * the difference is accepted.
 */
export function propose(
  run: Run,
  place: Place,
  { live, to }: { live: Json | undefined; to: Json | undefined },
  siblings: Siblings,
): Json | undefined {
  const from = writable(place, live);
  const change = changeAt(run, place, from, to);
  if (!record(run, change)) return from;
  if (!isFixed(place, from, to, siblings)) return to;
  run.fixed.push(change);
  return from;
}

function isFixed({ facts }: Place, from: Json | undefined, to: Json | undefined, siblings: Siblings): boolean {
  if (!facts.fixed || JSON.stringify([from, to]).includes(UNKNOWN)) return false;
  // If Azure shows no value and the catalog has no default, send the change and let Azure accept or refuse it.
  if (isEmpty(from) && facts.absent === undefined) return false;
  return facts.fixed === true || facts.fixed(from, to, siblings);
}
