// Refuses guards, such as `protect`, that are misspelt or misplaced and would have no effect. Their author would
// otherwise believe that the resource is protected.
import { embedsResources, roleOf } from '../../blueprints/roles.ts';
import { findingAt, type Finding, type Remark } from '../../model/finding.ts';
import { isObject, type Json, type Path } from '../../model/json.ts';
import { annotation, ANNOTATIONS, refOf, type Document, type Manifest } from '../../model/manifest.ts';
import { nearest } from '../../model/suggest.ts';
import { isGuarded, isData } from '../../state/index.ts';

type Placed = [path: Path, remark: Remark];

const KNOWN: string[] = Object.values(ANNOTATIONS);
const DOMAINS = KNOWN.map((name) => partsOf(name).domain);
/**
 * Our annotations, by the part of the name after the domain. Policy values are included, since people mistake them for
 * names.
 */
const BY_ENDING = new Map([
  ...KNOWN.map((name) => [partsOf(name).ending, name] as const),
  ['detachondelete', ANNOTATIONS.policy],
  ['detach', ANNOTATIONS.policy],
  ['skip', ANNOTATIONS.policy],
]);
/**
 * These clearly mean our annotations even without a domain. A bare `subscription` or `ignore` may well be the user's
 * own key.
 */
const PLAIN_ENDINGS = ['protect', 'reconcilepolicy', 'detachondelete', 'skipapiserverlbmanagement'];

/** Other tools' ways to say "do not delete this", and the values that say so. */
const FOREIGN_GUARDS = new Map([
  ['helm.sh/resource-policy', /keep/i],
  ['argocd.argoproj.io/sync-options', /\b(prune|delete)=(false|confirm)/i],
  ['kustomize.toolkit.fluxcd.io/prune', /disabled/i],
  ['kustomize.toolkit.fluxcd.io/reconcile', /disabled/i],
  ['kapp.k14s.io/delete-strategy', /orphan/i],
  ['cli-utils.sigs.k8s.io/on-remove', /keep/i],
  ['client.lifecycle.config.k8s.io/deletion', /detach/i],
]);

export function checkIgnoredGuards(document: Document): Finding[] {
  const { manifest } = document;
  const placed = [
    ...inLabels(manifest),
    // Embedded objects have annotations of their own, and are checked as parts.
    ...(embedsResources(manifest.kind) ? [] : inSpec(manifest.spec, ['spec'])),
    ...onWrongKind(manifest),
    ...ofOtherTools(manifest),
  ];
  return placed.map(([path, remark]) => findingAt(document, path, remark));
}

/** The annotation that a key names, allowing for mistakes in spelling, punctuation or domain. */
export function annotationMeantBy(key: string): string | undefined {
  const { domain, ending } = partsOf(key);
  if (domain === '') {
    return PLAIN_ENDINGS.includes(ending) ? BY_ENDING.get(ending) : KNOWN.find((name) => lettersOf(name) === ending);
  }
  // Cluster API has many keys of its own, so in its domain only a misspelling of the one that we read counts.
  const home = domain.includes('plumbline') ? 'plumblinedev' : nearest(domain, DOMAINS);
  const meant = home && BY_ENDING.get(nearest(ending, BY_ENDING.keys()) ?? '');
  const isClusterApis = home === partsOf(ANNOTATIONS.skipApiServerLb).domain;
  return !meant || (isClusterApis && meant !== ANNOTATIONS.skipApiServerLb) ? undefined : meant;
}

function partsOf(key: string): { domain: string; ending: string } {
  const slash = key.indexOf('/');
  return { domain: lettersOf(key.slice(0, slash + 1)), ending: lettersOf(key.slice(slash + 1)) };
}

function lettersOf(text: string): string {
  return text.toLowerCase().replaceAll(/[^a-z0-9]/g, '');
}

function* inLabels({ metadata }: Manifest): Generator<Placed> {
  for (const key of Object.keys(metadata.labels ?? {})) {
    const meant = annotationMeantBy(key);
    if (meant) yield [['metadata', 'labels', key], misplaced(meant, 'among the labels')];
  }
}

/**
 * Tags, an `ArmResource`'s body and Cluster API's objects accept any key, so a misplaced annotation passes their
 * schema. A key with no domain is taken to be an ordinary Azure field.
 */
function* inSpec(value: Json | undefined, path: Path): Generator<Placed> {
  if (Array.isArray(value)) for (const [at, item] of value.entries()) yield* inSpec(item, [...path, at]);
  if (!isObject(value)) return;
  for (const [key, member] of Object.entries(value)) {
    const meant = key.includes('/') && annotationMeantBy(key);
    if (meant) yield [[...path, key], misplaced(meant, 'in the spec')];
    else yield* inSpec(member, [...path, key]);
  }
}

function* onWrongKind(manifest: Manifest): Generator<Placed> {
  const { group, kind } = refOf(manifest);
  const role = roleOf(group, kind);
  const unread = [
    role !== 'blueprint' && !isData(manifest) && annotation(manifest, 'skipApiServerLb') !== undefined
      ? ANNOTATIONS.skipApiServerLb
      : undefined,
    role === 'input' && (annotation(manifest, 'policy') ?? 'manage') !== 'manage' ? ANNOTATIONS.policy : undefined,
    role === 'input' && annotation(manifest, 'drift') === 'report' ? ANNOTATIONS.drift : undefined,
  ];
  for (const name of unread.filter((each) => each !== undefined)) {
    const message = `${name} would do nothing on a ${kind}.`;
    const fix = 'Move it to the AzureCluster or AzureASOManaged… object, which stands for the resources in Azure.';
    yield [['metadata', 'annotations', name], { code: 'MisplacedAnnotation', message, fix }];
  }
}

/**
 * Another tool's guard is refused instead of silently obeyed. With ASO it keeps the Kubernetes object, which here could
 * mean either protect or detach.
 */
function* ofOtherTools(manifest: Manifest): Generator<Placed> {
  const { group, kind } = refOf(manifest);
  if (isData(manifest) || roleOf(group, kind) === 'input') return;
  const isKept = isGuarded(manifest);
  if (isKept || annotation(manifest, 'protect') !== undefined) return;
  for (const field of ['annotations', 'labels'] as const) {
    for (const [key, value] of Object.entries(manifest.metadata[field] ?? {})) {
      if (!FOREIGN_GUARDS.get(key.toLowerCase())?.test(value)) continue;
      const message = `${key} keeps another tool from deleting this object, and would not stop Plumbline.`;
      const fix =
        `Add the annotation ${ANNOTATIONS.protect}: "true", or ${ANNOTATIONS.policy}: detach-on-delete. ` +
        `If Plumbline may delete it, add ${ANNOTATIONS.protect}: "false".`;
      yield [['metadata', field, key], { code: 'ForeignGuard', message, fix }];
    }
  }
}

function misplaced(name: string, place: string): Remark {
  return {
    code: 'MisplacedAnnotation',
    message: `${name} is an annotation, and would do nothing ${place}.`,
    fix: `Write it as ${name} under metadata.annotations.`,
  };
}
