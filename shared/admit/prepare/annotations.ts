import { objectsNamedBy, pathNaming } from '../../blueprints/index.ts';
import { findKind } from '../../catalog/kinds.ts';
import { openListNamed, openListsOf } from '../../catalog/open-lists.ts';
import { allowsReplacement } from '../../catalog/replaceable.ts';
import { CHECKS } from '../../checks/index.ts';
import { isGuid } from '../../model/arm-id.ts';
import { UNRENDERED } from '../../manifest/variables.ts';
import { findingAt, type Finding, type Remark } from '../../model/finding.ts';
import { textAt, type Path } from '../../model/json.ts';
import {
  annotationList,
  ANNOTATIONS,
  groupOf,
  keyOf,
  type Document,
  type Manifest,
  type ObjectKey,
} from '../../model/manifest.ts';
import { nearest } from '../../model/suggest.ts';
import { isStorableName, readKind } from '../kind-names.ts';
import { annotationMeantBy, checkIgnoredGuards } from './ignored-guards.ts';

const CHOICES: Record<string, string[]> = {
  [ANNOTATIONS.policy]: ['manage', 'detach-on-delete', 'skip'],
  [ANNOTATIONS.drift]: ['repair', 'report'],
  [ANNOTATIONS.protect]: ['true', 'false'],
  [ANNOTATIONS.onFixedChange]: ['refuse', 'replace'],
};
const KNOWN: string[] = Object.values(ANNOTATIONS);
const ASO_PREFIX = 'serviceoperator.azure.com/';

export function annotationPath(name: string): string[] {
  return ['metadata', 'annotations', name];
}

/** An annotation that could change what happens in Azure is never ignored. */
export function checkAnnotations(document: Document): Finding[] {
  const findings = Object.entries(document.manifest.metadata.annotations ?? {}).flatMap(([name, value]) =>
    remarksOn(document.manifest, name, value).map((remark) => findingAt(document, annotationPath(name), remark)),
  );
  return [...findings, ...checkIgnoredGuards(document)];
}

function remarksOn(manifest: Manifest, name: string, value: string): Remark[] {
  if (!KNOWN.includes(name)) return unknown(name);
  const choices = CHOICES[name];
  if (choices && !choices.includes(value)) {
    const meant = nearest(value, choices);
    return [
      invalid(
        `${name} cannot be ${JSON.stringify(value)}.`,
        meant ? `Did you mean "${meant}"?` : `Use ${choices.join(', ')}.`,
      ),
    ];
  }
  switch (name) {
    case ANNOTATIONS.subscription:
      if (!isGuid(value))
        return [invalid(`${JSON.stringify(value)} is not a subscription id.`, 'Give the id as a GUID.')];
      return manifest.spec?.owner === undefined
        ? []
        : [
            invalid(
              'An object with an owner is in the subscription of its owner.',
              'Move the annotation to the ResourceGroup.',
            ),
          ];
    case ANNOTATIONS.dependsOn:
      return annotationList(manifest, 'dependsOn')
        .map((item) => readDependency(manifest, item))
        .filter((read) => typeof read !== 'string');
    case ANNOTATIONS.onFixedChange:
      return value === 'replace' ? checkReplaceable(manifest) : [];
    case ANNOTATIONS.exclusive:
      return checkExclusive(manifest);
    case ANNOTATIONS.skipChecks:
      return annotationList(manifest, 'skipChecks')
        .filter((code) => !Object.hasOwn(CHECKS, code) && code !== UNRENDERED)
        .map(unknownCheck);
    default:
      return [];
  }
}

function armTypeOf({ apiVersion, kind, spec }: Manifest): string | undefined {
  return findKind(groupOf(apiVersion), kind)?.armType ?? textAt(spec, 'type');
}

function checkReplaceable(manifest: Manifest): Remark[] {
  const type = armTypeOf(manifest);
  if (type === undefined || allowsReplacement(type)) return [];
  const message = `${ANNOTATIONS.onFixedChange} would do nothing on this ${manifest.kind}.`;
  return [invalid(message, 'Move it to a node pool, or to a cluster with inline pools.')];
}

function checkExclusive(manifest: Manifest): Remark[] {
  const [{ kind }, type] = [manifest, armTypeOf(manifest)];
  const [items, lists] = [annotationList(manifest, 'exclusive'), openListsOf(type)];
  const fix =
    lists.length > 0
      ? `Name ${lists.join(' or ')}.`
      : 'Move it to the network, security group or route table that has the list.';
  if (items.length === 0) return [invalid(`${ANNOTATIONS.exclusive} names no list.`, fix)];
  return items
    .filter((item) => !openListNamed(type, item))
    .map((item) => invalid(`This ${kind} has no list ${JSON.stringify(item)} that can be exclusive.`, fix));
}

function unknown(name: string): Remark[] {
  const resembled = annotationMeantBy(name);
  const meant = resembled ?? nearest(name, KNOWN);
  const domain = name.slice(0, name.indexOf('/') + 1).toLowerCase();
  if (domain === ASO_PREFIX && !resembled) {
    const message = `${name} is a feature of Azure Service Operator that Plumbline does not have.`;
    return [
      {
        code: 'UnsupportedAnnotation',
        message,
        fix: 'Remove it. docs/tasks/coming-from-aso.md says what to use instead.',
      },
    ];
  }
  if (!resembled && domain !== 'plumbline.dev/') return [];
  const fix = meant ? `Did you mean ${meant}?` : 'Remove it. docs/reference/manifests.md lists the annotations.';
  return [{ code: 'UnknownAnnotation', message: `There is no annotation ${name}.`, fix }];
}

function unknownCheck(code: string): Remark {
  const meant = nearest(code, Object.keys(CHECKS));
  return invalid(
    `There is no check ${JSON.stringify(code)} to waive.`,
    meant ? `Did you mean ${meant}?` : 'docs/reference/checks.md lists the codes.',
  );
}

function invalid(message: string, fix: string): Remark {
  return { code: 'InvalidAnnotation', message, fix };
}

function readDependency({ metadata }: Manifest, item: string): ObjectKey | Remark {
  const [typed = '', name = '', ...rest] = item.split('/').map((part) => part.trim());
  if (!isStorableName(name) || rest.length > 0) {
    return invalid(`${JSON.stringify(item)} does not name an object.`, 'Write Kind/name, with commas between several.');
  }
  const kind = readKind(typed);
  return 'code' in kind ? kind : keyOf({ namespace: metadata.namespace, group: kind.group, kind: kind.kind, name });
}

/** An object's dependencies that no ARM reference shows: its `depends-on`, and the blueprints that it owns. */
export function declaredOrder(manifest: Manifest): ObjectKey[] {
  const written = annotationList(manifest, 'dependsOn')
    .map((item) => readDependency(manifest, item))
    .filter((read) => typeof read === 'string');
  const owned = objectsNamedBy(manifest).filter(({ name }) => isStorableName(name));
  return [...written, ...owned.map(keyOf)];
}

/** The place in the manifest that declares the dependency on `key`. */
export function declaredOrderPath(manifest: Manifest, key: ObjectKey): Path {
  const owned = objectsNamedBy(manifest).find((ref) => keyOf(ref) === key);
  return (owned && pathNaming(owned.kind)) ?? annotationPath(ANNOTATIONS.dependsOn);
}
