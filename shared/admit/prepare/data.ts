import { withoutCopies } from '../../manifest/copies.ts';
import { destinationsOf, EVERY_KEY } from '../../mapping/outputs.ts';
import { textAt } from '../../model/json.ts';
import { labelOf, parseKey, type ObjectKey } from '../../model/manifest.ts';
import { HIDDEN } from '../../model/values.ts';
import { isResource, ownSecretsOf, resolve, secretsOf } from '../../reconcile/index.ts';
import { entryName, entryOfDestination, holderOf, isData, isSecret, openValue, sealValue } from '../../state/index.ts';
import type { Admission } from './declare.ts';
import type { Entry, Overlay } from './overlay.ts';

/** Records the keys that the request's objects export, and refuses a second producer for any key. */
export async function registerOutputs(overlay: Overlay): Promise<void> {
  for (const entry of overlay.declared.filter(({ row, flawed }) => isResource(row.manifest) && !flawed)) {
    const { key, manifest } = entry.row;
    for (const destination of destinationsOf(manifest)) {
      if (destination.key === EVERY_KEY) {
        overlay.mapOutputs.set(holderOf(entryOfDestination(manifest, destination)), key);
        continue;
      }
      const name = entryOfDestination(manifest, destination);
      const other = (await overlay.output(name))?.producer ?? (await overlay.storedProducer(name));
      if (other && other !== key && !(await overlay.row(other))?.deleting) {
        overlay.report(entry, destination.path, {
          code: 'OutputConflict',
          message: `${labelOf(parseKey(other))} already writes key ${destination.key} of ${labelOf(destination)}.`,
          fix: 'Export to another key.',
        });
      }
      const stored = await overlay.stored.output(name);
      overlay.outputs.set(name, {
        producer: key,
        value: stored?.producer === entry.stored?.key ? stored?.value : undefined,
      });
    }
  }
}

/** Finds a stored object in the namespace that exports to this entry, even if it has not written the value yet. */
export async function findProducer(overlay: Overlay, entry: string): Promise<ObjectKey | undefined> {
  return (await overlay.storedProducer(entry)) ?? overlay.storedProducer(entryName(holderOf(entry), EVERY_KEY));
}

/**
 * Seals Secrets, and drops copies of their values from labels and annotations. Leaves out the keys that an object
 * exports, since `get -o yaml` prints those too and its output may be applied again.
 */
export async function prepareData(admission: Admission): Promise<void> {
  const { overlay } = admission;
  for (const entry of overlay.declared.filter(({ row }) => isData(row.manifest))) {
    const { row, stored } = entry;
    const given = Object.entries(row.manifest.data ?? {});
    const kept: [string, string][] = [];
    for (const [name, value] of given) {
      const output = await overlay.output(entryName(row.key, name));
      if (!output) kept.push([name, isSecret(row.key) ? sealed(admission, entry, name, value) : value]);
      else if (value !== output.value && value !== HIDDEN) {
        overlay.report(entry, ['data', name], {
          severity: 'warning',
          code: 'OutputOverrides',
          message: `${labelOf(parseKey(output.producer))} writes key ${name}, so the value given here is not used.`,
          fix: 'Remove the key.',
        });
      }
    }
    row.manifest = { ...row.manifest, data: kept.length > 0 ? Object.fromEntries(kept) : undefined };
    if (given.length > 0 && kept.length === 0 && !stored) overlay.entries.delete(row.key);
  }
  for (const entry of overlay.declared) await dropCopies(admission, entry);
}

/** Drops copies of secret values from labels and annotations, which are stored and shown in plain text. */
async function dropCopies({ overlay, ports }: Admission, { row, stored, flawed }: Entry): Promise<void> {
  const { labels, annotations } = row.manifest.metadata;
  // A blueprint writes its parts' labels itself, and finds them again by those.
  if ((!labels && !annotations) || row.partOf) return;
  const cited = isResource(row.manifest) && !flawed ? (await resolve(overlay, row)).secrets : undefined;
  const own = [row, stored].flatMap((version) => (version ? ownSecretsOf(ports.cipher, version) : []));
  row.manifest = withoutCopies(row.manifest, [...own, ...secretsOf(ports.cipher, row, cited)]);
}

function sealed({ overlay, ports }: Admission, entry: Entry, name: string, base64: string): string {
  const before = textAt(entry.stored?.manifest.data, name);
  const context = entryName(entry.row.key, name);
  // The `HIDDEN` placeholder keeps the stored value, which is sealed again so that an old key can be retired.
  const value = base64 === HIDDEN ? before && openValue(ports.cipher, context, before) : base64;
  if (value !== undefined) return sealValue(ports.cipher, context, value, before, ports.random.uuid());
  if (before === undefined) {
    overlay.report(entry, ['data', name], {
      code: 'SecretValueMissing',
      message: `Key ${name} holds the placeholder ${HIDDEN}, and no value is stored for it.`,
      fix: 'Give its real value.',
    });
  }
  return before ?? '';
}
