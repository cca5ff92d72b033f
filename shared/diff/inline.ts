import { factsOf, memberListsOf } from '../catalog/facts.ts';
import type { ChildEndpoint } from '../catalog/facts/types.ts';
import { armIdOf, isWithin, sameId } from '../model/arm-id.ts';
import { isObject, listAt, objectAt, textAt, type JsonObject } from '../model/json.ts';
import { childIdOf } from './items.ts';
import { fieldOf, rootOf, type Place } from './place.ts';

function listOf(id: string, name: string): Place {
  return fieldOf(fieldOf(rootOf(id), 'properties'), name);
}

/** The children that a body holds inline, by lower-case id, each in the form that its own endpoint accepts. */
export function inlineBodies(id: string, body: JsonObject | undefined): Map<string, JsonObject> {
  const bodies = new Map<string, JsonObject>();
  for (const listName of Object.keys(objectAt(body, 'properties') ?? {})) {
    for (const child of listAt(body, 'properties', listName).filter(isObject)) {
      if (textAt(child, 'name') === undefined) continue;
      const list = listOf(id, listName);
      const { name, ...own } = child;
      bodies.set(childIdOf(list, child).toLowerCase(), list.facts.endpoint?.bodyOf(child) ?? own);
    }
  }
  return bodies;
}

export function inlineIds(id: string, body: JsonObject | undefined): string[] {
  return [...inlineBodies(id, body).keys()];
}

/** The body without the inline children that have these lower-case ids. */
export function withoutInline(id: string, body: JsonObject, childIds: readonly string[]): JsonObject {
  const lists = [...new Set(childIds.map(listNameOf))].map((name) => [
    name,
    listAt(body, 'properties', name).filter(
      (child) => !isObject(child) || !childIds.includes(childIdOf(listOf(id, name), child).toLowerCase()),
    ),
  ]);
  return lists.length > 0
    ? { ...body, properties: { ...objectAt(body, 'properties'), ...Object.fromEntries(lists) } }
    : body;
}

/** The ids of the children in Azure's answer that are resources in their own right, and not just settings. */
export function memberIds(id: string, live: JsonObject, pick: (child: JsonObject) => boolean = () => true): string[] {
  const known = memberListsOf(id);
  const lists = known ?? Object.keys(objectAt(live, 'properties') ?? {});
  return lists.flatMap((name) =>
    listAt(live, 'properties', name)
      .filter(isObject)
      .filter((child) => (known !== undefined || isWithin(textAt(child, 'id') ?? '', id)) && pick(child))
      .map((child) => childIdOf(listOf(id, name), child)),
  );
}

function homeOf(childId: string): Place {
  const { type, ancestors } = armIdOf(childId);
  const parentId = ancestors[0] ?? childId;
  const segment = type.slice(type.lastIndexOf('/') + 1);
  const lists = (memberListsOf(parentId) ?? []).map((listName) => listOf(parentId, listName));
  return lists.find((each) => sameId(each.facts.endpoint?.segment ?? each.name, segment)) ?? listOf(parentId, segment);
}

/** The list under its parent's `properties` that holds the child. */
export function listNameOf(childId: string): string {
  return homeOf(childId).name;
}

export function endpointOf(childId: string): ChildEndpoint | undefined {
  return homeOf(childId).facts.endpoint;
}

export function hasOwnEndpoint(childId: string): boolean {
  return endpointOf(childId) !== undefined;
}

/** A body for the child's parent that holds this child and nothing else. */
export function asInline(childId: string, body: JsonObject): JsonObject {
  // A parent lists such a child with its fields at the top level, not under `properties`.
  const item = hasOwnEndpoint(childId) ? objectAt(body, 'properties') : body;
  return { properties: { [listNameOf(childId)]: [{ ...item, name: armIdOf(childId).name }] } };
}

/** Whether the parent needs at least one child like this, as a cluster needs a system pool. */
export function isEssentialChild(childId: string, body: JsonObject): boolean {
  return homeOf(childId).facts.endpoint?.isEssential(objectAt(body, 'properties') ?? {}) ?? false;
}

/** Whether the resource's kind needs an essential child, and the body holds none. */
export function lacksEssentialChild(id: string, body: JsonObject): boolean {
  return (factsOf(id).contents?.inline ?? []).some((name) => {
    const { endpoint } = listOf(id, name).facts;
    return endpoint && !listAt(body, 'properties', name).some((item) => isObject(item) && endpoint.isEssential(item));
  });
}
