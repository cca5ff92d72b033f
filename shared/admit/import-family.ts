import { KINDS, kindOfType, type Kind } from '../catalog/kinds.ts';
import { armIdOf, isWithin, parseArmId, RESOURCE_GROUP_TYPE } from '../model/arm-id.ts';
import { isObject, listAt, objectAt, textAt, type JsonObject } from '../model/json.ts';

/** A resource as Azure answered it. */
export interface Found {
  id: string;
  /** The API version that the resource was read with. */
  apiVersion: string;
  body: JsonObject;
  /** Secret values that Plumbline has sent to the resource, which must be kept out of its manifest. */
  secrets?: string[];
}

export function segmentOf(kind: Kind): string {
  return kind.armType.slice(kind.armType.lastIndexOf('/') + 1);
}

/** The catalog's kinds of child. `inline` names the list in the parent's `properties` that holds them in full. */
export function childKindsOf(id: string): { kind: Kind; inline: string | undefined }[] {
  const parent = kindOfType(armIdOf(id).type);
  if (!parent || parent.armType === RESOURCE_GROUP_TYPE) return [];
  const properties = parent.shape().fields.get('properties')?.shape;
  const fields = properties?.form === 'object' ? [...properties.fields.values()] : [];
  const lists = fields.filter((field) => field.shape.form === 'list' && !field.readOnly).map((field) => field.name);
  return KINDS.filter((kind) => kind.parent?.kind === parent.kind && kind.parent.group === parent.group).map(
    (kind) => ({
      kind,
      inline: lists.find((name) => segmentOf(kind).toLowerCase().endsWith(name.toLowerCase())),
    }),
  );
}

/** The resource without the children that have a kind of their own, and then each of those. */
export function splitInline(parent: Found): Found[] {
  const kinds = childKindsOf(parent.id).filter(({ inline }) => inline !== undefined);
  if (kinds.length === 0) return [parent];

  const children = kinds.flatMap(({ kind, inline = '' }) =>
    listAt(parent.body, 'properties', inline)
      .filter(isObject)
      .map((body) => ({ body, id: textAt(body, 'id') ?? `${parent.id}/${inline}/${textAt(body, 'name')}` }))
      .filter(({ id }) => isWithin(id, parent.id) && kindOfType(parseArmId(id)?.type ?? '') === kind)
      .map((child) => ({ ...child, apiVersion: parent.apiVersion, secrets: parent.secrets })),
  );
  const taken = new Set<unknown>(children.map(({ body }) => body));
  const properties = { ...objectAt(parent.body, 'properties') };
  for (const { inline = '' } of kinds)
    properties[inline] = listAt(properties, inline).filter((item) => !taken.has(item));
  return [{ ...parent, body: { ...parent.body, properties } }, ...children];
}
