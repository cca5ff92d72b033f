// Children in the body of their parent, for a write that carries several of them.
import { armIdOf } from '../model/arm-id.ts';
import { memoized } from '../model/collections.ts';
import { isObject, listAt, objectAt, textAt, valueAt, type Json, type JsonObject } from '../model/json.ts';
import { listNameOf } from './inline.ts';
import type { Write } from './run.ts';

const nameOf = (item: Json): string => textAt(item, 'name')?.toLowerCase() ?? '';

/** Cached, because a parent's body is searched once for each of its children, of which there can be thousands. */
const indexes = new WeakMap<JsonObject, (list: string) => Map<string, JsonObject> | undefined>();

/** The child's siblings and itself, by lower-case name. Undefined when the body does not show their list. */
export function siblingsIn(parent: JsonObject, childId: string): Map<string, JsonObject> | undefined {
  const index =
    indexes.get(parent) ??
    memoized((list) => {
      const items = valueAt(parent, 'properties', list);
      const isWhole = Array.isArray(items) && items.every((item) => nameOf(item) && objectAt(item, 'properties'));
      return isWhole ? new Map(items.filter(isObject).map((item) => [nameOf(item), item])) : undefined;
    });
  indexes.set(parent, index);
  return index(listNameOf(childId));
}

export function childIn(parent: JsonObject, childId: string): JsonObject | undefined {
  return siblingsIn(parent, childId)?.get(armIdOf(childId).name.toLowerCase());
}

/** The parent's body as it would be after these writes to its children. Every other child keeps its place. */
export function withChildWrites(parent: JsonObject, writes: readonly Write[]): JsonObject {
  const lists = new Map<string, Map<string, Json>>();
  for (const { id, body } of writes) {
    const [list, { name }] = [listNameOf(id), armIdOf(id)];
    const items = lists.get(list) ?? new Map(listAt(parent, 'properties', list).map((item) => [nameOf(item), item]));
    lists.set(list, items);
    items.set(name.toLowerCase(), { name, ...body });
  }
  const changed = [...lists].map(([list, items]): [string, Json] => [list, [...items.values()]]);
  return { ...parent, properties: { ...objectAt(parent, 'properties'), ...Object.fromEntries(changed) } };
}
