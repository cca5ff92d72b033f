import { objectAt, textAt, valueAt, type Json, type JsonObject } from '../model/json.ts';
import { UNKNOWN } from '../model/values.ts';
import { isIgnored, itemOf, type Place } from './place.ts';
import type { Run, Sides } from './run.ts';

export interface Key {
  label: string;
  folded: string;
  /** The item's fields that make up the key. */
  names: string[];
}

export type KeyReader = (item: Json) => Key | undefined;

/** One item of a keyed list, on each side that has it. */
export interface Item {
  place: Place;
  /** The ARM id that the item has if it is a child resource. */
  id: string;
  wanted?: JsonObject;
  applied?: JsonObject;
  live?: Json;
  /** The manifest lists the item or used to, the item is not ignored, and no other object manages it. */
  isOurs: boolean;
}

export function childIdOf(list: Place, item: Json | undefined): string {
  const segment = list.facts.endpoint?.segment ?? list.name;
  const stated = list.facts.hasOtherSegment ? undefined : textAt(item, 'id');
  return stated ?? `${list.id}/${segment}/${textAt(item, 'name') ?? ''}`;
}

/** Azure's items in its order, then those that only the manifest has. */
export function alignItems(run: Run, list: Place, lists: Sides<Json[]>, keyOf: KeyReader): Item[] {
  const positions = new Map(lists.wanted.map((item, at) => [keyOf(item)?.folded, at]));
  const formerly = new Map(lists.applied.map((item) => [keyOf(item)?.folded, item]));
  const found = new Set<number | undefined>();

  const itemFor = (live: Json | undefined, key: Key | undefined, position: number | undefined): Item => {
    const wanted = position === undefined ? undefined : objectAt(lists.wanted[position]);
    const applied = key && objectAt(formerly.get(key.folded));
    const place = itemOf(list, (wanted && keyOf(wanted)?.label) ?? key?.label ?? '*', position);
    const id = childIdOf(list, live ?? wanted);
    // A reference to a declared child is not the child itself.
    const isChild = textAt(live ?? wanted, 'name') !== undefined;
    const isDeclared = isChild && run.declaredChildren.has(id.toLowerCase());
    const isOurs = Boolean(wanted ?? applied) && !isIgnored(place) && !isDeclared;
    return { place, id, wanted: wanted && withKeyOf(live, key, wanted), applied, live, isOurs };
  };

  const inAzure = lists.live.map((live) => {
    const key = keyOf(live);
    const position = key && !key.folded.includes(UNKNOWN) ? positions.get(key.folded) : undefined;
    found.add(position);
    return itemFor(live, key, position);
  });
  const added = lists.wanted.flatMap((wanted, at) => (found.has(at) ? [] : [itemFor(undefined, keyOf(wanted), at)]));
  return [...inAzure, ...added];
}

/** Copies Azure's spelling of the key fields into `wanted`, so that a key that matched is not reported as a change. */
function withKeyOf(live: Json | undefined, key: Key | undefined, wanted: JsonObject): JsonObject {
  if (live === undefined || !key) return wanted;
  return { ...wanted, ...Object.fromEntries(key.names.map((name) => [name, valueAt(live, name)])) };
}
