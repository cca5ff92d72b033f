import type { Siblings } from '../catalog/facts/types.ts';
import { isObject, valueAt, type Json, type JsonObject } from '../model/json.ts';
import { fieldOf, isMap, keyFolder, type Place } from './place.ts';
import { changeAt, propose, type Merge, type Run, type Sides } from './run.ts';
import { foldScalar, isEmpty, isScalar, writable } from './values.ts';

interface Field extends Sides {
  place: Place;
}

/** Merges an object field by field, and then settles the fields that depend on each other. */
export function mergeObject(run: Run, place: Place, sides: Sides<JsonObject>, merge: Merge): JsonObject {
  const foldKey = keyFolder(place);
  const fields = fieldsOf(place, sides);
  for (const field of fields.values()) {
    const plural = field.place.facts.plural && fields.get(foldKey(field.place.facts.plural));
    if (plural) respell(field, plural, sides.live);
  }

  // Without a prototype, a tag called `__proto__` is a key like any other.
  const merged = Object.create(null) as JsonObject;
  const siblings: Siblings = { wanted: sides.wanted, live: sides.live, merged };
  const excluded = new Set<Field | undefined>();

  for (const field of inTurn([...fields.values()])) {
    const [changes, fixed] = [run.changes.length, run.fixed.length];
    const isUnsaid = field.wanted === undefined || (isEmpty(field.wanted) && !field.place.isEntry);
    if (isUnsaid && excluded.has(field)) {
      const from = writable(field.place, field.live);
      if (!isEmpty(from)) run.changes.push(changeAt(run, field.place, from, undefined));
      continue;
    }
    const isRival = isUnsaid && place.facts.whole && isMap(place) && !isEmpty(sides.wanted);
    const value = isRival
      ? propose(run, field.place, { live: field.live, to: undefined }, siblings)
      : merge(run, field.place, field, siblings);
    if (value !== undefined) merged[field.place.name] = value;
    if (!isUnsaid && run.changes.length > changes && run.fixed.length === fixed) {
      for (const name of field.place.facts.excludes ?? []) excluded.add(fields.get(foldKey(name)));
    }
  }

  // Runs even when nothing differs, since the unchanged body is sent to retry a Failed resource.
  place.facts.finish?.(siblings);
  const isAllowed = (name: string) => {
    const field = fields.get(foldKey(name));
    return !isEmpty(field?.wanted) || (field?.place.facts.onlyWhen?.(merged) ?? true);
  };
  return Object.fromEntries(Object.entries(merged).filter(([name]) => isAllowed(name)));
}

/** Each field with its three values, under Azure's spelling of its name where Azure has one. */
function fieldsOf(place: Place, sides: Sides<JsonObject>): Map<string, Field> {
  const foldKey = keyFolder(place);
  const fields = new Map<string, Field>();
  const clashing = clashingKeys(sides, foldKey);
  for (const side of ['live', 'wanted', 'applied'] as const) {
    for (const [name, value] of Object.entries(sides[side])) {
      if (value === undefined || value === null) continue;
      const key = clashing.has(foldKey(name)) ? name : foldKey(name);
      const field = fields.get(key) ?? {
        place: fieldOf(place, name),
        wanted: undefined,
        applied: undefined,
        live: undefined,
      };
      field[side] = value;
      fields.set(key, field);
    }
  }
  return fields;
}

/**
 * Keys that differ only in case within one object. They show that the object is a case-sensitive map, so they are not
 * folded.
 */
function clashingKeys(sides: Sides<JsonObject>, foldKey: (key: string) => string): Set<string> {
  const clashing = new Set<string>();
  for (const object of [sides.wanted, sides.live]) {
    const seen = new Set<string>();
    for (const key of Object.keys(object).map(foldKey)) (seen.has(key) ? clashing : seen).add(key);
  }
  return clashing;
}

/**
 * Fields that the manifest sets come first, since they may exclude others. Fields whose `leftWhen` reads their siblings
 * come last.
 */
function inTurn(fields: Field[]): Field[] {
  const turnOf = ({ place, wanted }: Field) => (place.facts.leftWhen ? 2 : isEmpty(wanted) ? 1 : 0);
  return [0, 1, 2].flatMap((turn) => fields.filter((field) => turnOf(field) === turn));
}

/**
 * Some values can be given in a singular or a plural field. If the manifest has Azure's values in the other form, use
 * Azure's form, so that no change is reported.
 */
function respell(singular: Field, plural: Field, live: JsonObject): void {
  const alone = singular.place.facts.onlyWhen?.(live) === false ? undefined : singular.live;
  const meaningOf = (side: keyof Sides) => {
    const values = [singular[side] ?? [], plural[side] ?? []].flat().filter((value) => value !== '');
    return JSON.stringify([...new Set(values.map((value) => spell(singular.place, value)))].sort());
  };
  for (const side of ['wanted', 'applied'] as const) {
    const isSaid = !isEmpty(singular[side]) || !isEmpty(plural[side]);
    if (isSaid && meaningOf(side) === meaningOf('live')) [singular[side], plural[side]] = [alone, plural.live];
  }
}

function spell(place: Place, value: Json): string {
  const scalar = isObject(value) ? valueAt(value, 'id') : value;
  return isScalar(scalar) ? foldScalar(place, scalar) : JSON.stringify(value);
}
