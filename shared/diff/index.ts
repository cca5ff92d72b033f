import { etagOf } from '../catalog/facts.ts';
import type { JsonObject } from '../model/json.ts';
import type { Change } from '../model/views.ts';
import { merge } from './merge.ts';
import { mergeObject } from './object.ts';
import { rootOf } from './place.ts';
import type { Run, Write } from './run.ts';
import { leftOutOfUpdates, setterWrites, withoutFields } from './setters.ts';
import { secretNamesIn } from './values.ts';

export { foundIn, unionOf, withoutSecrets } from './applied.ts';
export {
  asInline,
  endpointOf,
  hasOwnEndpoint,
  inlineBodies,
  inlineIds,
  isEssentialChild,
  lacksEssentialChild,
  listNameOf,
  memberIds,
  withoutInline,
} from './inline.ts';
export { destinationOf, hasSetter, setByPut, withoutFields } from './setters.ts';
export { withoutPast } from './past.ts';
export { childIn, siblingsIn, withChildWrites } from './siblings.ts';
export { isNotApplied } from './taken.ts';
export { creationChanges, redact, withoutCarried } from './shown.ts';
export type { Via, Write } from './run.ts';

export interface CompareInput {
  id: string;
  /** May hold secret marks, and in a plan UNKNOWN. */
  wanted: JsonObject;
  /** `wanted` as last applied. Absent on adoption. */
  applied?: JsonObject;
  live: JsonObject;
  ignore: string[];
  /** The current time. If absent, no value is treated as expired (see the `isPast` fact). */
  now?: number;
  /** Differences to leave alone: they are not reported, and the live value is kept. */
  accept?: (change: Change) => boolean;
  /** Ids that other objects manage: never removed or changed through their parent. */
  declaredChildren?: string[];
  /** Someone else may have set the resource's secrets, so ours are sent only when they change. */
  holdsSecrets?: boolean;
  /** Our last write carried `wanted`, and succeeded. `applied` may still hold values that the write dropped. */
  isWritten?: boolean;
  /** Secret values that Azure may echo. They are redacted from every change. */
  secrets?: readonly string[];
}

export interface Comparison {
  /** Redacted, and so safe to show. */
  changes: Change[];
  /** Those of `changes` that Azure cannot make in place. No write carries them. */
  fixed: Change[];
  /** The next write. It is given also when nothing differs, to retry a Failed resource. */
  write: Write;
  /** All the writes that are needed, in order, starting with `write`. */
  writes: Write[];
  /** Paths of the secrets that the writes carry although they have not changed. */
  resent: string[];
  /** Changes that must wait, and are not in `changes`. */
  deferred: Change[];
}

/** Compares the manifest, what was last applied and Azure's answer, and merges them into the next write. */
export function compare(input: CompareInput): Comparison {
  const { run, body } = walk(input, false);
  const { changes, fixed, deferred, resent, childWrites } = run;

  const changed = changes.map(({ path }) => path);
  const whole: Write = { method: 'PUT', id: input.id, body, etag: etagOf(input.live), paths: changed };
  const calls = setterWrites(whole, input.wanted, changed);
  const ofOthers = new Set([...calls, ...childWrites.map(({ write }) => write)].flatMap((write) => write.paths));
  const paths = changed.filter((path) => !ofOthers.has(path));
  const leftOut = leftOutOfUpdates(input.id, input.wanted);
  const own: Write = { ...whole, body: withoutFields(body, leftOut), paths };
  // Children go first, so that the parent's write is the last one and completes the manifest.
  const waiting = childWrites.findIndex(({ followsParent }) => followsParent);
  const writes = childWrites.map(({ write }) => write);
  if (paths.length > 0 || writes.length + calls.length === 0)
    writes.splice(waiting < 0 ? writes.length : waiting, 0, own);
  // Setter calls go before all others: one may replace an expired secret that makes every other write fail.
  writes.unshift(...calls);
  const carried =
    writes.includes(own) || childWrites.length > 0 ? resent.filter((path) => !leftOut.includes(path)) : [];
  return { changes, fixed, write: writes[0] ?? own, writes, deferred, resent: carried };
}

function walk(input: CompareInput, offline: boolean): { run: Run; body: JsonObject } {
  const { id, wanted, applied, live } = input;
  const run: Run = {
    live,
    now: input.now,
    adopting: applied === undefined,
    holdsSecrets: input.holdsSecrets ?? false,
    isWritten: input.isWritten ?? false,
    offline,
    accept: input.accept,
    declaredChildren: new Set(input.declaredChildren?.map((child) => child.toLowerCase())),
    secretNames: secretNamesIn([wanted, applied ?? null]),
    secrets: input.secrets ?? [],
    changes: [],
    fixed: [],
    deferred: [],
    resent: [],
    childWrites: [],
  };
  return { run, body: mergeObject(run, rootOf(id, input.ignore), { wanted, applied: applied ?? {}, live }, merge) };
}

/**
 * Immutable fields that differ between two manifests' bodies. A field that `before` lacks is left for `compare` to
 * check against Azure.
 */
export function fixedChanges(id: string, before: JsonObject, after: JsonObject, ignore: string[]): Change[] {
  const { run } = walk({ id, wanted: after, applied: before, live: before, ignore }, true);
  return run.fixed.filter(({ from }) => from !== undefined);
}
