import { canonical, isObject, textAt, type Json, type JsonObject } from '../model/json.ts';
import { isSecretMark } from '../model/values.ts';

/**
 * A deep union of two bodies, in which `second` wins. Until Azure matches a manifest, any write since the last match
 * may have set values, and we must be able to clear them all.
 */
export function unionOf(first: JsonObject | undefined, second: JsonObject | undefined): JsonObject {
  return unite(first ?? {}, second ?? {}) as JsonObject;
}

function unite(first: Json | undefined, second: Json | undefined): Json | undefined {
  if (isObject(first) && isObject(second)) {
    const names = new Set([...Object.keys(first), ...Object.keys(second)]);
    return Object.fromEntries([...names].map((name) => [name, unite(own(first, name), own(second, name))]));
  }
  if (Array.isArray(first) && Array.isArray(second)) {
    const items = new Map(second.map((item) => [itemKey(item), item]));
    for (const item of first) items.set(itemKey(item), unite(item, items.get(itemKey(item))) ?? null);
    return [...items.values()];
  }
  return second ?? first;
}

/**
 * The part of `body` that `live` also has. For a write whose outcome is uncertain, this is what it is known to have
 * set.
 */
export function foundIn(live: JsonObject, body: JsonObject): JsonObject {
  return shared(live, body) as JsonObject;
}

function shared(live: Json | undefined, value: Json | undefined): Json | undefined {
  if (isObject(live) && isObject(value)) {
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, shared(own(live, name), item)]));
  }
  if (Array.isArray(live) && Array.isArray(value)) {
    const found = new Map(live.map((item) => [itemKey(item), item]));
    return value.map((item) => shared(found.get(itemKey(item)), item)).filter((item) => item !== undefined);
  }
  const same =
    typeof live === 'string' && typeof value === 'string' ? live.toLowerCase() === value.toLowerCase() : live === value;
  return same ? value : undefined;
}

function own(object: JsonObject, name: string): Json | undefined {
  return Object.hasOwn(object, name) ? object[name] : undefined;
}

function itemKey(item: Json): string {
  return (textAt(item, 'name') ?? textAt(item, 'id'))?.toLowerCase() ?? canonical(item);
}

/** A secret counts as applied only once a write that carried it has succeeded. */
export function withoutSecrets(body: JsonObject): JsonObject {
  return JSON.parse(JSON.stringify(body), (_name, value: Json) =>
    isSecretMark(value) ? undefined : value,
  ) as JsonObject;
}
