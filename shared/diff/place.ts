import { factTreeOf } from '../catalog/facts.ts';
import { AT_ANY_DEPTH } from '../catalog/facts/common.ts';
import type { FactTree } from '../catalog/facts/tree.ts';
import type { FieldFacts } from '../catalog/facts/types.ts';
import { wireShapeOf, type WireShape } from '../catalog/wire.ts';
import { parseArmId } from '../model/arm-id.ts';

/** A position in a resource's body, with all that the catalog and the manifest say about it. */
export interface Place {
  /** The resource's ARM id. */
  id: string;
  path: string;
  /** The field's name. For a list item, the name of the list. */
  name: string;
  shape: WireShape | undefined;
  tree: FactTree | undefined;
  facts: FieldFacts;
  /** An entry of a map, which means something even when its value is empty. */
  isEntry: boolean;
  /** The unmatched rest of each ignored path, in lower case. An empty string means that this place is ignored. */
  ignore: string[];
}

const NO_FACTS: FieldFacts = {};

export function rootOf(id: string, ignore: string[] = []): Place {
  const tree = factTreeOf(id);
  const shape = wireShapeOf(parseArmId(id)?.type ?? '');
  const patterns = ignore.map((path) => `.${path.toLowerCase()}`);
  return { id, path: '', name: '', shape, tree, facts: tree.facts, isEntry: false, ignore: patterns };
}

export function fieldOf(parent: Place, name: string): Place {
  const folded = name.toLowerCase();
  const isEntry = isMap(parent) || folded.startsWith('/subscriptions/');
  const tree = parent.tree?.children.get(folded) ?? parent.tree?.children.get('*');
  return {
    id: parent.id,
    path: parent.path ? `${parent.path}.${name}` : name,
    name,
    shape: parent.shape?.field(name),
    tree,
    facts: tree?.facts ?? (isEntry ? undefined : AT_ANY_DEPTH.get(folded)) ?? NO_FACTS,
    isEntry,
    ignore: parent.ignore.flatMap((pattern) => after(pattern, [`.${folded}`, `[${folded}]`, '.*'])),
  };
}

/** A list item's path uses its key. An ignored path may also name the item by its position in the manifest. */
export function itemOf(list: Place, key: string, position?: number): Place {
  const steps = [`[${key.toLowerCase()}]`, '[*]', '[]', `[${position}]`];
  const { fold, finish, sensitive } = list.facts;
  return {
    ...list,
    path: `${list.path}[${key}]`,
    shape: list.shape?.item(),
    facts: fold || finish || sensitive ? { fold, finish, sensitive } : NO_FACTS,
    isEntry: false,
    ignore: list.ignore.flatMap((pattern) => (pattern.startsWith('[') ? after(pattern, steps) : [pattern])),
  };
}

/** The place of a change. A map's key may have dots in it, so the path ends at the first entry. */
export function placeAt(id: string, path: string): Place {
  let place = rootOf(id);
  for (const [step, item] of path.matchAll(/\[([^\]]*)]|[^.[]+/g)) {
    if (!place.isEntry) place = item === undefined ? fieldOf(place, step) : itemOf(place, item);
  }
  return place;
}

// Steps are matched as text, so that a key with dots in it (`kubernetes.io/role`) needs no escaping.
function after(pattern: string, steps: string[]): string[] {
  return steps
    .filter((step) => pattern.startsWith(step) && '.['.includes(pattern.charAt(step.length)))
    .map((step) => pattern.slice(step.length));
}

export function isIgnored(place: Place): boolean {
  return place.ignore.includes('');
}

export function isMap(place: Place): boolean {
  return place.facts.map !== undefined || place.shape?.isMap === true;
}

/** ARM reads field names in any letter case; a map's keys are the user's own. */
export function keyFolder(place: Place): (key: string) => string {
  if (!isMap(place) || place.facts.map === 'caseless') return (key) => key.toLowerCase();
  return (key) => (key.startsWith('/') ? key.toLowerCase() : key);
}
