import { kindOfType } from '../catalog/kinds.ts';
import { sensitiveIn } from '../catalog/sensitive.ts';
import { armIdOf } from '../model/arm-id.ts';
import { secretDetector } from '../model/conceal.ts';
import { literalSecretsIn } from '../model/credentials.ts';
import { formatPath, isObject, textAt, type Json, type JsonObject, type Path } from '../model/json.ts';
import type { Found } from './import-family.ts';

/**
 * A body without the secrets that Azure returned in it. Azure keeps a value that a manifest omits, but may delete an
 * item that is missing from a list. So the whole list is omitted, unless the item that held the secret has a name.
 */
export function withoutReturnedSecrets(
  { id, secrets: given = [] }: Found,
  body: JsonObject,
): { body: JsonObject; leftOut: string[] } {
  const { type } = armIdOf(id);
  const holdsSecret = secretDetector(given);
  // For a kind in the catalog, the catalog says which fields are secret, so a field is not dropped just for its name.
  const secrets = literalSecretsIn(body, type, holdsSecret).filter(
    ({ value }) => !kindOfType(type) || holdsSecret(value),
  );
  secrets.push(...sensitiveIn(type, body));
  const leftOut = new Set(secrets.map(({ path }) => formatPath(safeToLeaveOut(body, path, holdsSecret))));
  const without = (value: Json | undefined, path: Path): Json | undefined => {
    if (leftOut.has(formatPath(path))) return undefined;
    if (Array.isArray(value)) return value.map((item, at) => without(item, [...path, at]) ?? null);
    if (!isObject(value)) return value;
    return Object.fromEntries(Object.entries(value).map(([name, item]) => [name, without(item, [...path, name])]));
  };
  return { body: leftOut.size > 0 ? (without(body, []) as JsonObject) : body, leftOut: [...leftOut] };
}

function safeToLeaveOut(body: JsonObject, path: Path, holdsSecret: (text: string) => boolean): Path {
  const unnamedAt = path.findIndex((step, at) => {
    const name = textAt(body, ...path.slice(0, at + 1), 'name');
    return typeof step === 'number' && (!name || holdsSecret(name));
  });
  return unnamedAt < 0 ? path : path.slice(0, unnamedAt);
}
