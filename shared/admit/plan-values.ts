import { evaluateOutputs } from '../mapping/outputs.ts';
import { objectAt, textAt, type JsonObject } from '../model/json.ts';
import { ANNOTATIONS } from '../model/manifest.ts';
import type { Change } from '../model/views.ts';
import { entryOfDestination, isSecret, revisionOf, type ObjectRow } from '../state/index.ts';
import type { Entry, Overlay } from './prepare/overlay.ts';

/**
 * Predicts a resource's exported values. A value is known if the resource exists and the planned write, if any, leaves
 * the value alone. Secrets are never fetched for a plan.
 */
export function foreseeOutputs(
  overlay: Overlay,
  { key, manifest }: ObjectRow,
  live: JsonObject | undefined,
  written: JsonObject | undefined,
  secrets: readonly string[] = [],
): void {
  if (!manifest.spec?.operatorSpec) return;
  if (!live) {
    for (const output of overlay.outputs.values()) if (output.producer === key) output.value = undefined;
    return;
  }
  const valuesOf = (body: JsonObject): Map<string, string> =>
    new Map(
      evaluateOutputs(manifest, body, {}, secrets)
        .values.filter(({ kind }) => kind === 'ConfigMap')
        .map((destination) => [entryOfDestination(manifest, destination), destination.value]),
    );
  const now = valuesOf(live);
  const then = written ? valuesOf(overlaid(live, written)) : now;
  for (const [entry, value] of now)
    overlay.outputs.set(entry, { producer: key, value: then.get(entry) === value ? value : undefined });
}

/** The resource as it would be after the write. Azure keeps the read-only values, which a write lacks. */
function overlaid(live: JsonObject, written: JsonObject): JsonObject {
  const members = Object.entries(written).map(([name, value]) => {
    const [before, after] = [objectAt(live, name), objectAt(written, name)];
    return [name, before && after ? overlaid(before, after) : value] as const;
  });
  return { ...live, ...Object.fromEntries(members) };
}

/** The keys of a ConfigMap or Secret that the request adds, changes or drops. */
export function changedKeys({ row, stored }: Entry): string[] {
  const meaning = (of: ObjectRow | undefined, name: string): string | undefined => {
    const value = textAt(of?.manifest.data, name);
    return value !== undefined && isSecret(row.key) ? revisionOf(value) : value;
  };
  const names = Object.keys({ ...stored?.manifest.data, ...row.manifest.data });
  return names.filter((name) => meaning(stored, name) !== meaning(row, name));
}

/**
 * Annotation changes need no ARM write, but a plan shows them: they decide what may be deleted, what is repaired and
 * which identity acts.
 */
export function changedAnnotations({ row, stored }: Entry): Change[] | undefined {
  const changes = Object.values(ANNOTATIONS).flatMap((path) => {
    const [from, to] = [stored, row].map((each) => each?.manifest.metadata.annotations?.[path]);
    return stored && from !== to ? [{ path, from, to }] : [];
  });
  return changes.length > 0 ? changes : undefined;
}
