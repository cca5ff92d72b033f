import { isObject, textAt, type Json } from '../model/json.ts';
import { HIDDEN } from '../model/values.ts';
import type { Change } from '../model/views.ts';
import { placeAt, type Place } from './place.ts';

/**
 * Whether a difference that remains after our write means that Azure did not accept the value. False if Azure only
 * filled in a default, spells the value differently, or never returns the field.
 */
export function isNotApplied(id: string, { path, from: live, to: wanted }: Change): boolean {
  if (wanted === HIDDEN) return false;
  // Azure may replace a dropped plain value with a default. A list item or a reference has no default, so it should
  // have gone.
  if (wanted === undefined)
    return !placeAt(id, path).isEntry && (/(]|\.id)$/.test(path) || textAt(live, 'id') !== undefined);
  return live === undefined ? isAlwaysShown(placeAt(id, path), wanted) : !covers(live, wanted);
}

/** Entries, list items, references and switches with a known default cannot be write-only. */
function isAlwaysShown({ path, name, isEntry, facts }: Place, wanted: Json): boolean {
  return isEntry || path.endsWith(']') || name === 'id' || facts.absent !== undefined || Array.isArray(wanted);
}

function covers(live: Json | undefined, wanted: Json | undefined): boolean {
  if (live === undefined || live === null || wanted === undefined || wanted === HIDDEN) return true;
  if (Array.isArray(wanted) && Array.isArray(live))
    return wanted.length === live.length && wanted.every((item) => live.some((other) => covers(other, item)));
  if (isObject(wanted) && isObject(live))
    return Object.entries(wanted).every(([name, item]) => covers(live[name], item));
  return typeof live !== 'object' && typeof wanted !== 'object' && spelling(live) === spelling(wanted);
}

function spelling(value: string | number | boolean): string {
  return String(value)
    .toLowerCase()
    .replaceAll(/\s|(\/32|[/.])$/g, '');
}
