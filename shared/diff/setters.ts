// Changes that go by a call of their own, and not by the resource's PUT.
import { settersOf } from '../catalog/facts.ts';
import type { Setter } from '../catalog/facts/types.ts';
import { isObject, listAt, textAt, valueAt, type Json, type JsonObject } from '../model/json.ts';
import { unionOf } from './applied.ts';
import type { Write } from './run.ts';

/** The setter calls for the changed `paths` that need one. `own` is the resource's PUT. */
export function setterWrites(own: Write, wanted: JsonObject, paths: readonly string[]): Write[] {
  const { id, body, etag } = own;
  return settersOf(id, wanted).flatMap((setter) => {
    const made = paths.filter((path) => isSetBy(setter, path));
    if (made.length === 0) return [];
    if (setter.path.endsWith('/*')) return memberWrites(own, setter, made);
    const sets = setter.fields.map((field) => only(wanted, field.split('.')) as JsonObject).reduce(unionOf);
    const via = { path: setter.path, sets };
    return [{ method: setter.method, id, etag, via, body: setter.bodyOf(unionOf(wanted, body)), paths: made }];
  });
}

/** One write for each member that has any of these changes. A member shares its parent's ETag. */
function memberWrites({ id, body, etag }: Write, setter: Setter, paths: readonly string[]): Write[] {
  const [list = ''] = setter.path.split('/');
  return listAt(body, 'properties', list)
    .filter(isObject)
    .flatMap((member) => {
      const name = textAt(member, 'name');
      const made = paths.filter((path) => path.toLowerCase().startsWith(`properties.${list}[${name}].`.toLowerCase()));
      const write = { method: setter.method, id: `${id}/${list}/${name}`, etag, body: setter.bodyOf(member) };
      return made.length > 0 ? [{ ...write, paths: made }] : [];
    });
}

function isSetBy({ fields }: Setter, path: string): boolean {
  const plain = `${path.replaceAll(/\[[^\]]*]/g, '').toLowerCase()}.`;
  return fields.some((field) => plain.startsWith(`${field.toLowerCase()}.`));
}

/** Whether the change at this path takes a call of its own, so that the resource's PUT says nothing about it. */
export function hasSetter(id: string, wanted: JsonObject, path: string): boolean {
  return settersOf(id, wanted).some((setter) => isSetBy(setter, path));
}

/** The fields that no update of the resource may carry. */
export function leftOutOfUpdates(id: string, wanted: JsonObject): string[] {
  return settersOf(id, wanted).flatMap(({ leftOutOfUpdates: field }) => field ?? []);
}

/** The part of a wanted body that an update's PUT can set: all but the fields that need a setter call. */
export function setByPut(id: string, wanted: JsonObject): JsonObject {
  return withoutFields(
    wanted,
    settersOf(id, wanted).flatMap(({ fields }) => fields),
  );
}

export function withoutFields(body: JsonObject, fields: readonly string[]): JsonObject {
  return fields.reduce((rest, field) => omit(rest, field.split('.')), body);
}

function omit(body: JsonObject, [name = '', ...rest]: string[]): JsonObject {
  const { [name]: value, ...others } = body;
  if (rest.length === 0) return others;
  return isObject(value) ? { ...body, [name]: omit(value, rest) } : body;
}

function only(body: Json | undefined, [name, ...rest]: string[]): Json | undefined {
  return name === undefined ? body : { [name]: only(valueAt(body, name), rest) };
}

/** Where a write goes, as a plan shows it. */
export function destinationOf({ id, via, options }: Write): string {
  return `${id}${via?.path ? `/${via.path}` : ''}${options ? `?${new URLSearchParams(options)}` : ''}`;
}
