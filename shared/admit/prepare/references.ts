import { outOfReach, useOf, whyNotShown } from '../../catalog/reach.ts';
import { idOf, type Template } from '../../mapping/template.ts';
import { listed, mapAll, memoized, unique } from '../../model/collections.ts';
import { ANNOTATIONS, keyOf, labelOf, parseKey, type Manifest, type ObjectKey } from '../../model/manifest.ts';
import { allowedBy, isGrant, isOnlyCited, reachesPlumbline, runsTemplate, type Scopes } from '../../model/scopes.ts';
import { nearest } from '../../model/suggest.ts';
import { isResource, type Need } from '../../reconcile/index.ts';
import { pageOfRows, targetOf } from '../../state/index.ts';
import { declaredOrderPath } from './annotations.ts';
import type { Admission } from './declare.ts';
import type { Entry, Overlay } from './overlay.ts';
import { needsOf } from './order.ts';

/** Looking for the nearest name costs a pass over the others, so a request full of unknown names gets only some. */
const MOST_SUGGESTIONS = 50;
const MOST_CANDIDATES = 100;

/** Reports references to objects that are not declared or are being deleted, and to keys that have no value. */
export async function checkNames(overlay: Overlay): Promise<void> {
  const storedLike = memoized(async (start) => {
    const { namespace } = parseKey(start);
    const range = { prefix: start.slice(namespace.length + 1), limit: MOST_CANDIDATES };
    return (await pageOfRows(overlay.store, namespace, range)).flatMap(({ row }) => row?.key ?? []);
  });
  let suggestions = 0;
  const suggest = async (key: ObjectKey): Promise<string | undefined> => {
    if (++suggestions > MOST_SUGGESTIONS) return undefined;
    const { name } = parseKey(key);
    const kind = key.slice(0, -name.length);
    // Of a kind with many objects, only those whose names begin alike are read.
    const starts = unique([0, name.length / 2, name.length - 2].map((length) => kind + name.slice(0, length)));
    const keys = [...overlay.entries.keys(), ...(await mapAll(starts, storedLike)).flat()];
    return nearest(name, unique(keys.filter((each) => each.startsWith(kind)).map((each) => parseKey(each).name)));
  };

  for (const entry of overlay.declared) {
    for (const need of await needsOf(overlay, entry.row)) {
      if (need.state === 'deleting') reportLeaving(overlay, entry, need);
      else if (need.state === 'undeclared' || need.state === 'valueless')
        await reportUnknown(overlay, entry, need, suggest);
    }
    if (entry.action === 'moved') await reportStranded(overlay, entry);
  }
}

/** Warns of objects outside the request that still refer to a renamed object by its old name. */
async function reportStranded(overlay: Overlay, entry: Entry): Promise<void> {
  const stranded: string[] = [];
  for (const key of unique(await overlay.stored.citing(targetOf(entry.row)))) {
    const row = overlay.entries.has(key) ? undefined : await overlay.row(key);
    const needs = row ? await needsOf(overlay, row) : [];
    if (needs.some(({ name }) => name === entry.stored?.key)) stranded.push(labelOf(parseKey(key)));
  }
  if (stranded.length === 0) return;
  overlay.report(entry, ['metadata', 'name'], {
    severity: 'warning',
    code: 'OldNameInUse',
    message: `Its old name is still cited by ${listed(stranded)}, which will wait for it and not be repaired.`,
    fix: 'Apply those with the new name.',
  });
}

function pathOf({ row }: Entry, { path, name }: Need): NonNullable<Need['path']> {
  return path ?? declaredOrderPath(row.manifest, name);
}

function reportLeaving(overlay: Overlay, entry: Entry, need: Need): void {
  const pruned = overlay.entries.get(need.name)?.stored?.deleting === undefined && overlay.entries.has(need.name);
  overlay.report(entry, pathOf(entry, need), {
    severity: pruned ? 'error' : 'warning',
    code: pruned ? 'PrunedButReferenced' : 'ReferenceBeingDeleted',
    message: `It needs ${labelOf(parseKey(need.name))}, which ${pruned ? 'this request would remove' : 'is being deleted'}.`,
    fix: 'Put that object in the request, or remove the reference.',
  });
}

async function reportUnknown(
  overlay: Overlay,
  entry: Entry,
  need: Need,
  suggest: (key: ObjectKey) => Promise<string | undefined>,
): Promise<void> {
  if (need.entry && (await overlay.output(need.entry))) return;
  const label = labelOf(parseKey(need.name));
  const holder = await overlay.row(need.name);
  const key = need.entry?.slice(need.name.length + 1) ?? '';
  const exported = [...overlay.outputs.keys()]
    .filter((name) => name.startsWith(`${need.name}/`))
    .map((name) => name.slice(need.name.length + 1));
  const keys = [...Object.keys(holder?.manifest.data ?? {}), ...exported];
  const known = holder !== undefined || exported.length > 0;
  const meant = known ? nearest(key, keys) : await suggest(need.name);
  overlay.report(entry, pathOf(entry, need), {
    severity: 'warning',
    code: 'NotDeclared',
    message: `${known ? `${label} has no key ${key}` : `Nobody has declared ${label}`} yet, so this object will wait for it.`,
    fix: meant ? `Did you mean ${meant}?` : 'Apply it too, now or later.',
  });
}

/** Refuses objects that reach outside their namespace's scopes, even if the identity has the rights in Azure. */
export async function checkScopes({ overlay, ports }: Admission): Promise<void> {
  for (const entry of overlay.declared.filter(({ row, flawed }) => isResource(row.manifest) && !flawed)) {
    const { manifest } = entry.row;
    const { namespace } = manifest.metadata;
    const scopes = ports.namespaces.scopesOf(namespace);
    if (!scopes) continue;
    const { id: known, wanted, needs, template } = await overlay.resolve(entry.row);
    const id = known ?? (await idUnderOwner(overlay, template));
    if (runsTemplate(template.armType)) {
      overlay.report(entry, ['spec', 'type'], {
        code: 'ScopeDenied',
        message: `A template can reach beyond what namespace ${namespace} may, in ways that cannot be checked.`,
        fix: 'Declare its resources one by one.',
      });
      continue;
    }
    for (const outside of outOfReach(manifest, { id, template, wanted }, scopes)) {
      const path = outside === id ? undefined : needs.find(({ target }) => target === outside.toLowerCase())?.path;
      const why = !isOnlyCited(outside, scopes)
        ? whyDenied(outside, namespace, scopes)
        : outside === id
          ? whyNotDeclared(manifest, template.armType, id)
          : whyNotUsed(namespace, template.armType, outside);
      overlay.report(entry, path ?? (outside === id ? ['metadata', 'name'] : ['spec']), {
        code: 'ScopeDenied',
        ...why,
      });
    }
  }
}

/**
 * An object whose Azure name is not known yet already gets an edge to its owner, so its scope is checked now, with the
 * object's name standing in.
 */
async function idUnderOwner(overlay: Overlay, template: Template): Promise<string | undefined> {
  const { owner } = template;
  const ownerId = owner && ('ref' in owner ? (await overlay.row(keyOf(owner.ref)))?.progress.armId : owner.armId);
  return ownerId && idOf(template, ownerId);
}

interface Reason {
  message: string;
  fix: string;
}

function whyNotDeclared(manifest: Manifest, armType: string, id: string): Reason {
  const start = `Namespace ${manifest.metadata.namespace} may cite ${id}`;
  switch (whyNotShown(manifest, armType)) {
    case 'exported':
      return { message: `${start}, but not export values from it.`, fix: 'Remove operatorSpec.' };
    case 'type':
      return { message: `${start}, but not show it: its type may hold secrets.`, fix: 'Cite it by armId instead.' };
    default:
      return {
        message: `${start}, but not write it.`,
        fix: `Have its owner declare it. To only read it, add the annotation ${ANNOTATIONS.policy}: skip.`,
      };
  }
}

function whyNotUsed(namespace: string, armType: string, id: string): Reason {
  if (isGrant(armType))
    return {
      message: `Namespace ${namespace} may read ${id}, but not govern it.`,
      fix: 'Have its owner declare this.',
    };
  const use = useOf(armType, id);
  return {
    message: `Naming ${id} here is the use "${use}", which its owner has not allowed namespace ${namespace}.`,
    fix: `Have its owner add ${JSON.stringify({ to: [namespace], use, on: id })} to the allow list of its namespace.`,
  };
}

function whyDenied(outside: string, namespace: string, scopes: Scopes): Reason {
  const shown = outside.slice(0, 500);
  const allowed = allowedBy(scopes);
  if (!allowed || reachesPlumbline(outside, scopes)) {
    return {
      message: `${shown} reaches Plumbline's own resources or identity, which no namespace may.`,
      fix: 'Use resources of your own, and make grants on their groups. Change the installation through its template.',
    };
  }
  return {
    message: `${shown} is outside the scopes of namespace ${namespace}.`,
    fix:
      allowed.length > 0
        ? `Stay within ${listed(allowed)}, or have the scope added.`
        : 'Have scopes set for the namespace.',
  };
}
