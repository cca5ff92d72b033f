import type { Siblings } from '../catalog/facts/types.ts';
import { sameId } from '../model/arm-id.ts';
import { canonical, isObject, listAt, objectAt, textAt, type Json, type JsonObject } from '../model/json.ts';
import { HIDDEN, isSecretMark, UNKNOWN } from '../model/values.ts';
import { keyReaderOf, mergeKeyedList } from './keyed-list.ts';
import { mergeObject } from './object.ts';
import { fieldOf, isIgnored, isMap, type Place } from './place.ts';
import { mergePlainList } from './plain-list.ts';
import { changeAt, NO_SIBLINGS, propose, record, trialOf, type Run, type Sides } from './run.ts';
import {
  isEmpty,
  isReference,
  isScalar,
  isSecret,
  sameScalar,
  writable,
  writableField,
  type Scalar,
} from './values.ts';

/** Compares one value three ways, records its differences in `run`, and answers with what to send. */
export function merge(run: Run, place: Place, sides: Sides, siblings = NO_SIBLINGS): Json | undefined {
  const { wanted, applied, live } = sides;
  if (place.facts.readOnly || place.facts.createOnly) return undefined;
  if (isPast(run, place, live) && (wanted === undefined || isIgnored(place) || isPast(run, place, wanted)))
    return undefined;
  if (isIgnored(place) || place.facts.leftWhen?.(siblings)) return writableField(place, live);
  if (isUnshown(place, live) && !isScalar(wanted ?? applied)) return mergeUnshown(run, place, sides);

  if (!isSaid(place, wanted)) {
    return isSaid(place, applied) ? mergeDropped(run, place, sides, siblings) : writableField(place, live);
  }
  if (isScalar(wanted)) return mergeScalar(run, place, wanted, sides, siblings);
  if (isReference(place, wanted)) return mergeReference(run, place, wanted, live, siblings);
  const isOtherSort = !isEmpty(live) && (isScalar(live) || Array.isArray(live) !== Array.isArray(wanted));
  const isNewEntry = isEmpty(wanted) && !isObject(live) && !Array.isArray(wanted);
  if (isOtherSort || isNewEntry) return propose(run, place, { live, to: wanted }, siblings);
  return mergeParts(run, place, sides, siblings);
}

function isPast({ now }: Run, { facts }: Place, value: Json | undefined): boolean {
  return now !== undefined && typeof value === 'string' && facts.isPast?.(value, now) === true;
}

function isSaid(place: Place, value: Json | undefined): boolean {
  return place.isEntry ? value !== undefined && value !== null : !isEmpty(value);
}

function isUnshown({ facts, shape }: Place, live: Json | undefined): boolean {
  return facts.writeOnly === true || shape?.secret === true || (facts.mayBeOmitted === true && isEmpty(live));
}

/** A list or an object that Azure does not return is treated as one value, and compared with what was last applied. */
function mergeUnshown(run: Run, place: Place, { wanted, applied, live }: Sides): Json | undefined {
  const [ours, before] = [wanted, applied].map((value) => (isEmpty(value) ? undefined : value));
  if (run.adopting || run.isWritten || canonical(ours) === canonical(before)) {
    if (run.holdsSecrets || ours === undefined) return writableField(place, live);
    run.resent.push(place.path);
    return ours;
  }
  // Azure keeps a value that a write omits, so only a list can be cleared, by sending it empty.
  const to = ours ?? (Array.isArray(before) ? [] : undefined);
  return to !== undefined && record(run, changeAt(run, place, before, to)) ? to : writableField(place, live);
}

function mergeScalar(run: Run, place: Place, wanted: Scalar, sides: Sides, siblings: Siblings): Json | undefined {
  const { applied, live } = sides;
  const isHidden = isSecret(place, wanted) || isUnshown(place, live);
  // A value that a plan cannot know yet is a change, except on adoption, which assumes that hidden values are already
  // applied.
  if (wanted === UNKNOWN && !(isHidden && run.adopting)) return propose(run, place, { live, to: wanted }, siblings);

  if (isHidden) {
    if (!isSecretMark(wanted) && wanted === live) return wanted;
    if (run.adopting || wanted === applied) {
      // What Azure shows of a secret can be a mask, which must not be sent as its value.
      if (run.holdsSecrets) return /^\**$/.test(String(live)) ? undefined : writable(place, live);
      run.resent.push(place.path);
      return wanted;
    }
    const from = isSecretMark(wanted) && applied !== undefined ? HIDDEN : applied;
    return record(run, changeAt(run, place, from, wanted)) ? wanted : writable(place, live);
  }

  if (place.facts.judge && !run.offline && typeof wanted === 'string' && typeof live === 'string') {
    const verdict = place.facts.judge({ wanted, applied: textAt(applied), live }, siblings);
    if (verdict === 'same') return live;
    const judged = { ...place, facts: { fixed: verdict === 'fixed' } };
    return propose(run, judged, { live, to: wanted }, siblings);
  }
  if (sameScalar(place, wanted, live, applied)) return live ?? wanted;
  return propose(run, place, { live, to: wanted }, siblings);
}

/** References are compared by id alone. When the target changes, no other field of the live reference is kept. */
function mergeReference(
  run: Run,
  place: Place,
  wanted: (JsonObject & { id: string }) | undefined,
  live: Json | undefined,
  siblings: Siblings,
): Json | undefined {
  const idPlace = { ...fieldOf(place, 'id'), facts: { fixed: place.facts.fixed, absent: place.facts.absent } };
  const liveId = textAt(live, 'id');
  const isSame = wanted?.id !== UNKNOWN && sameId(wanted?.id, liveId);
  if (isSame || isIgnored(idPlace)) return writable(place, live);
  const before = run.changes.length - run.fixed.length;
  propose(run, idPlace, { live: liveId, to: wanted?.id }, siblings);
  return run.changes.length - run.fixed.length > before ? wanted : writable(place, live);
}

/**
 * Clears a value that the manifest has dropped, unless the field cannot be cleared or someone else has since changed
 * the value.
 */
function mergeDropped(run: Run, place: Place, sides: Sides, siblings: Siblings): Json | undefined {
  const { applied, live } = sides;
  const { kept, fixed, absent, cleared, whole } = place.facts;
  const isAzures = place.shape?.readOnly || place.facts.backReference;
  const asItIs = () => writableField(place, live);
  if (!isSaid(place, live) || kept || (fixed && absent === undefined) || isAzures) return asItIs();

  if (isReference(place, applied)) {
    return sameId(applied.id, textAt(live, 'id')) ? mergeReference(run, place, undefined, live, siblings) : asItIs();
  }
  if (isScalar(applied)) {
    const isOurs = isSecretMark(applied) || sameScalar(place, applied, live);
    if (!isOurs || (fixed && live === absent)) return asItIs();
  } else if (Array.isArray(applied) || !(whole || place.isEntry)) {
    const isSameSort = !isScalar(live) && Array.isArray(live) === Array.isArray(applied);
    return isSameSort ? mergeParts(run, place, sides, siblings) : asItIs();
  }
  if (cleared !== undefined && matches(run, place, cleared, live)) return asItIs();
  return propose(run, place, { live, to: cleared }, siblings);
}

function matches(run: Run, place: Place, wanted: Json, live: Json | undefined): boolean {
  const trial = trialOf(run);
  merge(trial, place, { wanted, applied: undefined, live });
  return trial.changes.length === 0;
}

function mergeParts(run: Run, place: Place, sides: Sides, siblings: Siblings): Json | undefined {
  const { wanted, applied, live } = sides;
  const before = run.changes.length;

  if (Array.isArray(isSaid(place, wanted) ? wanted : applied)) {
    const lists = { wanted: listAt(wanted), applied: listAt(applied), live: listAt(live) };
    const keyOf = keyReaderOf(place, lists);
    const items = keyOf
      ? mergeKeyedList(run, place, lists, keyOf, merge)
      : mergePlainList(run, place, lists, siblings, merge);
    return items.length === 0 && !Array.isArray(live) ? undefined : items;
  }

  const objects = { wanted: objectAt(wanted) ?? {}, applied: objectAt(applied) ?? {}, live: objectAt(live) ?? {} };
  const merged = mergeObject(run, place, objects, merge);
  if (!isEmpty(merged)) return merged;
  // An emptied collection is sent empty, since some providers keep what a write leaves out.
  const isCleared = run.changes.length > before && !isMap(place) && !place.isEntry && place.name !== 'properties';
  return isObject(live) && !isCleared ? merged : undefined;
}
