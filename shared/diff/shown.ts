import { concealed } from '../model/conceal.ts';
import { isObject, objectAt, textAt, type Json, type JsonObject } from '../model/json.ts';
import type { Change } from '../model/views.ts';
import { keyReaderOf } from './keyed-list.ts';
import { fieldOf, isIgnored, itemOf, rootOf, type Place } from './place.ts';
import { isEmpty, secretNamesIn, shown } from './values.ts';

/** Every value of a new resource, for a plan. */
export function creationChanges(id: string, body: JsonObject): Change[] {
  return leavesOf(rootOf(id), body);
}

function leavesOf(place: Place, value: Json | undefined): Change[] {
  if (value === undefined || value === null || (isEmpty(value) && !place.isEntry)) return [];
  if (isObject(value) && !isEmpty(value) && !place.shape?.secret) {
    return Object.entries(value).flatMap(([name, member]) => leavesOf(fieldOf(place, name), member));
  }
  const keyOf = Array.isArray(value) && keyReaderOf(place, { wanted: value, applied: [], live: [] });
  if (!keyOf || !Array.isArray(value)) return [{ path: place.path, to: concealed(shown(place, value)) }];
  return value.flatMap((item) => leavesOf(itemOf(place, keyOf(item)?.label ?? '*'), item));
}

/** A body that is safe to show. `sources` are the manifest's bodies, now and before, which tell where secrets went. */
export function redact(id: string, body: JsonObject, sources: (JsonObject | undefined)[] = []): JsonObject {
  const secretNames = secretNamesIn(sources.map((source) => source ?? null));
  return concealed(objectAt(shown(rootOf(id), body, secretNames)) ?? {});
}

/**
 * A write's body without the values that Azure or others control, which the write only copies from the live resource.
 */
export function withoutCarried(id: string, body: JsonObject, ignore?: string[]): Json {
  return ownPart(rootOf(id, ignore), body);
}

function ownPart(place: Place, value: Json): Json {
  if (Array.isArray(value))
    return value.map((item, at) => ownPart(itemOf(place, textAt(item, 'name') ?? '*', at), item));
  if (!isObject(value)) return value;
  const own = Object.entries(value).flatMap(([name, member]) => {
    const field = fieldOf(place, name);
    const isCarried = isIgnored(field) || field.facts.leftWhen?.({ wanted: value, live: value, merged: value });
    return isCarried ? [] : [[name, ownPart(field, member ?? null)] as const];
  });
  return Object.fromEntries(own);
}
