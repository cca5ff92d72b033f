import { hasUnmarkedEnums } from '../catalog/facts.ts';
import { foldDuration, foldIPv6 } from '../catalog/facts/folds.ts';
import { isGuid, isWithin, parseArmId, sameId } from '../model/arm-id.ts';
import { isObject, textAt, valueAt, type Json, type JsonObject } from '../model/json.ts';
import { HIDDEN, isSecretMark } from '../model/values.ts';
import { fieldOf, itemOf, type Place } from './place.ts';

export type Scalar = string | number | boolean;

const ARM_ID = /^\/(subscriptions|providers)\//i;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-]\d\d:\d\d)$/;
/** What Azure adds to a reference when it answers with the whole target. */
const ENVELOPE = new Set(['name', 'type', 'etag', 'location', 'tags', 'sku', 'zones', 'kind', 'properties']);

/** For fields that the catalog lacks, where the name is all there is to go by. */
const SECRET_NAME = /(password|secret|connectionString|(shared|access|account|private|api|primary|secondary)Key)$/i;

export function isSecret(place: Place, value: Json | undefined): boolean {
  if (isSecretMark(value)) return true;
  return place.shape?.secret ?? (typeof value === 'string' && !place.isEntry && SECRET_NAME.test(place.name));
}

export function isScalar(value: Json | undefined): value is Scalar {
  return value !== undefined && typeof value !== 'object';
}

/** Null, an absent value, and an empty list or object all count as not set. */
export function isEmpty(value: Json | undefined): boolean {
  return value === undefined || value === null || (typeof value === 'object' && Object.keys(value).length === 0);
}

/** The one spelling that all equivalent values share. */
export function foldScalar(place: Place, value: Scalar): string {
  if (typeof value !== 'string') return String(value);
  if (place.facts.fold) return place.facts.fold(value);
  if (place.shape?.isEnum || ARM_ID.test(value) || isGuid(value)) return value.toLowerCase();
  if (TIMESTAMP.test(value)) return String(Date.parse(value) || value);
  return foldIPv6(value) ?? foldDuration(value) ?? value;
}

/** Whether Azure's value is the one that was asked for. */
export function sameScalar(place: Place, wanted: Scalar, live: Json | undefined, applied?: Json): boolean {
  const actual = live ?? place.facts.absent;
  // Azure leaves out false, zero and empty text.
  if (actual === undefined || actual === null) return !wanted && !place.isEntry;
  if (!isScalar(actual)) return false;
  if (wanted === actual || foldScalar(place, wanted) === foldScalar(place, actual)) return true;
  if (place.facts.fold || String(wanted).toLowerCase() !== String(actual).toLowerCase()) return false;
  // The value may be an enum that the catalog does not mark, so a difference in case counts only if the manifest has
  // just changed the value.
  const mayBeEnum = !place.shape || (!place.isEntry && /^\w+$/.test(String(wanted)) && hasUnmarkedEnums(place.id));
  return mayBeEnum && (applied ?? wanted) === wanted;
}

/** Whether a manifest's value points at another resource, rather than describing something of its own. */
export function isReference(place: Place, value: Json | undefined): value is JsonObject & { id: string } {
  if (!isObject(value) || typeof value.id !== 'string' || place.path === '') return false;
  const others = Object.keys(value).filter((name) => name !== 'id');
  return others.length === 0 || (others.every((name) => ENVELOPE.has(name)) && isExpanded(place, value));
}

function isExpanded(place: Place, value: JsonObject): boolean {
  const id = textAt(value, 'id');
  if (id === undefined || place.path === '' || isWithin(id, place.id)) return false;
  if (place.shape) return place.shape.isReference;
  const isResource = sameId(textAt(value, 'type'), parseArmId(id)?.type) || value.etag !== undefined;
  return isResource && valueAt(value, 'properties', 'provisioningState') !== undefined;
}

/** A live value as it can be sent back: no nulls, nothing read-only or refused, and references by id alone. */
export function writable(place: Place, live: Json | undefined): Json | undefined {
  if (live === null || place.facts.readOnly || place.facts.createOnly) return undefined;
  if (Array.isArray(live)) {
    const item = itemOf(place, '*');
    return live.map((value) => writable(item, value) ?? null);
  }
  if (!isObject(live)) return live;

  const expanded = isExpanded(place, live);
  const entries = Object.entries(live).flatMap(([name, value]) => {
    if (expanded && ENVELOPE.has(name)) return [];
    const field = fieldOf(place, name);
    const kept = field.facts.onlyWhen?.(live) === false ? undefined : writableField(field, value);
    return kept === undefined ? [] : [[name, kept] as const];
  });
  return Object.fromEntries(entries);
}

/** As `writable`, for a field that the manifest does not mention. */
export function writableField(place: Place, live: Json | undefined): Json | undefined {
  // Keep `name` and `id` even where the SDK marks them read-only: they identify a child or a reference.
  const identifies = place.name === 'name' || place.name === 'id';
  const isAzures = place.facts.backReference || (place.shape?.readOnly && !identifies);
  return isAzures ? undefined : writable(place, live);
}

/** A value that is safe to show. Fields called one of `secretNames` are hidden wherever they are. */
export function shown(place: Place, value: Json, secretNames?: ReadonlySet<string>): Json {
  if (value === null) return value;
  if (isSecret(place, value) || place.facts.sensitive || secretNames?.has(place.name.toLowerCase())) return HIDDEN;
  if (Array.isArray(value)) {
    const item = itemOf(place, '*');
    return value.map((member) => shown(item, member, secretNames));
  }
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([name, member]) =>
      member === undefined ? [] : [[name, shown(fieldOf(place, name), member, secretNames)]],
    ),
  );
}

export { secretNamesIn } from '../model/values.ts';
