import { isObject, type JsonObject } from '../model/json.ts';
import { fieldOf, rootOf, type Place } from './place.ts';

/** A new resource's body without expired values, which Azure would refuse. */
export function withoutPast(id: string, body: JsonObject, now: number): JsonObject {
  const kept = (place: Place, object: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(object).flatMap(([name, value]) => {
        const field = fieldOf(place, name);
        if (typeof value === 'string' && field.facts.isPast?.(value, now)) return [];
        return [[name, isObject(value) && field.tree ? kept(field, value) : value]];
      }),
    );
  return kept(rootOf(id), body);
}
