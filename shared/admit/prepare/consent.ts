import { holdsData, factsOf } from '../../catalog/facts.ts';
import { templateOf } from '../../mapping/template.ts';
import { groupBy, mapAll } from '../../model/collections.ts';
import { Refusal } from '../../model/finding.ts';
import { parseKey, type ObjectKey } from '../../model/manifest.ts';
import { readLive } from '../../arm/answers.ts';
import { actorOf, armOf } from '../../model/identities.ts';
import { consult, dataAtRisk } from '../../reconcile/index.ts';
import { lifeOf } from '../../state/index.ts';
import { isStorableName, readKind, typedLabelOf } from '../kind-names.ts';
import type { Admission } from './declare.ts';
import type { Entry } from './overlay.ts';
import { isLeavingAzure } from './tolerated.ts';

export const NEEDS_CONSENT = 'DeletionNeedsConsent';

/** Refuses the deletions that need consent and lack it, and stores the consent that was given with its objects. */
export async function checkConsent(admission: Admission): Promise<void> {
  const { overlay, options } = admission;
  const named = (options.allowDelete ?? []).map(readConsent);
  const removals = [...overlay.entries.values()].filter(({ row, document }) => row.deleting && !document);
  const namesakes = groupBy(removals, ({ row }) => withoutNamespace(row.key));
  // A name without its namespace stands for an object only while the request removes no other of that name.
  const isUnique = (key: ObjectKey): boolean => namesakes.get(withoutNamespace(key))?.length === 1;
  const isAllowed = (key: ObjectKey): boolean =>
    named.includes('all') || named.includes(key) || (isUnique(key) && named.includes(withoutNamespace(key)));
  const nameOf = (key: ObjectKey): string =>
    (isUnique(key) ? '' : `${parseKey(key).namespace}/`) + typedLabelOf(parseKey(key));
  const reasons = await mapAll(removals, async (entry) => {
    const { row } = entry;
    if (!row.deleting || row.deleting.consent) return undefined;
    if (isAllowed(row.key)) return void (row.deleting = { ...row.deleting, consent: true });
    return entry.needsConsent ?? dataLostWith(admission, entry);
  });
  const labels = removals.flatMap(({ row }, at) => (reasons[at] ? [nameOf(row.key)] : []));
  const consent = labels.length > 5 ? 'all' : labels.join(',');
  for (const [at, { row }] of removals.entries()) {
    if (!reasons[at]) continue;
    overlay.report({ row }, ['metadata', 'name'], {
      code: NEEDS_CONSENT,
      message: `${nameOf(row.key)} would be deleted, and ${reasons[at]}.`,
      fix: `If that is meant, pass allowDelete=${consent} (--allow-delete ${consent}). To leave it in Azure, use delete --detach.`,
    });
  }
}

async function dataLostWith(admission: Admission, { row }: Entry): Promise<string | undefined> {
  const { overlay, ports } = admission;
  const { armId, exists } = row.progress;
  if (!armId || !lifeOf(row) || !(holdsData(armId) || factsOf(armId).managedGroup)) return undefined;
  if (!(await isLeavingAzure(admission, row))) return undefined;
  const read = await readLive(armOf(ports, actorOf(row.manifest)), armId, templateOf(row.manifest).apiVersion);
  if (read.state === 'missing' && exists === false) return undefined;
  // The step checks again before it deletes, so data that cannot be read now is still not deleted without consent.
  return consult(ports, overlay, row, dataAtRisk(armId, read.state === 'found' ? read.body : {}));
}

function withoutNamespace(key: ObjectKey): string {
  return key.slice(key.indexOf('/') + 1);
}

/** `all`, an object's key, or its key without the namespace. */
function readConsent(item: string): string {
  if (item === 'all') return item;
  const [name = '', typed = '', ...namespace] = item.split('/').reverse();
  const kind = readKind(typed);
  if (isStorableName(name) && namespace.length <= 1 && !('code' in kind))
    return [...namespace, kind.group, kind.kind, name].join('/');
  throw Refusal.of(422, {
    code: 'InvalidAllowDelete',
    message: `${JSON.stringify(item.slice(0, 300))} in allowDelete does not name an object.`,
    fix: typed && 'code' in kind ? kind.fix : 'Write Kind/name, with commas between several, or all.',
  });
}
