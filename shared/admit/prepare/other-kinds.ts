// A folder may hold an application's Kubernetes objects beside its Azure ones. The Kubernetes objects are skipped. A
// document that may have been meant for Azure is never skipped: it is read, and refused as an unknown kind.
import { distance } from 'fastest-levenshtein';
import { roleOf } from '../../blueprints/index.ts';
import { readManifests, type Heading, type Reading } from '../../manifest/read.ts';
import { groupBy, unique } from '../../model/collections.ts';
import type { Finding } from '../../model/finding.ts';
import { groupOf, labelOf, parseKey, type Document } from '../../model/manifest.ts';
import { ALL_KINDS } from '../kind-names.ts';
import type { Overlay } from './overlay.ts';

export const SKIPPED = 'KindSkipped';

const CORE_KINDS = new Set(
  `Namespace Service ServiceAccount Pod PodTemplate ReplicationController PersistentVolume PersistentVolumeClaim
  Endpoints LimitRange ResourceQuota Node Event Binding`.split(/\s+/),
);
/** Kubernetes allows no other group without a dot. */
const BUILT_IN_GROUPS = ['apps', 'batch', 'autoscaling', 'policy', 'extensions'];
/** Also matches the groups of ASO v1 and Crossplane, and ARM's provider names. */
const AZURE_GROUP = /azure|^microsoft\.|plumbline|(^|\.)cluster\.x-k8s\.io$/i;
/** Azure's add-ons that are configured within the cluster. */
const IN_CLUSTER_GROUP =
  /^(karpenter|acn|(.+\.)?kubernetes)\.azure\.com$|^(appgw\.ingress|alb\.networking)\.azure\.io$/;
const ASO_VERSION = /\/v(1api|1beta|1alpha1api)?\d{8}/;
const ASO_FIELDS = ['owner.name', 'owner.armId', 'azureName', 'operatorSpec'];
const GUARD = /^(plumbline\.dev\/|serviceoperator\.azure\.com\/reconcile-policy$)/;
const MAX_TYPO_DISTANCE = 2;
const MOST_LISTED = 30;

const OUR_GROUPS = unique(ALL_KINDS.map(({ group }) => group)).filter(Boolean);
const OUR_KINDS = new Set(ALL_KINDS.map(({ kind }) => kind.toLowerCase()));

/** Reads the documents that Plumbline must check, and only the headings of the skipped ones. */
export function readOwnKinds(body: string | object, namespace: string | undefined): Reading {
  return readManifests(body, { namespace, isOther });
}

function isOther({ apiVersion, kind, hasInSpec }: Heading): boolean {
  const group = groupOf(apiVersion);
  if (ASO_VERSION.test(apiVersion) || ASO_FIELDS.some(hasInSpec)) return false;
  if (group === '') return apiVersion === 'v1' && CORE_KINDS.has(kind);
  if (!group.includes('.')) return BUILT_IN_GROUPS.includes(group) && !isOurKind(kind, hasInSpec);
  // An `ApplicationLoadBalancer` creates an Application Gateway for Containers in Azure, so it is not skipped.
  if (IN_CLUSTER_GROUP.test(group)) return kind !== 'ApplicationLoadBalancer' && !isOurKind(kind, hasInSpec);
  const isMisspelt = OUR_GROUPS.some((known) => distance(known, group.toLowerCase()) <= MAX_TYPO_DISTANCE);
  return !AZURE_GROUP.test(group) && !isMisspelt && !roleOf(group, kind) && !isOurKind(kind, hasInSpec);
}

/**
 * Many operators have a `Cluster`, a `Database` or a `Policy` too, so a generic kind counts as ours only if its spec
 * has a `location`.
 */
function isOurKind(kind: string, hasInSpec: Heading['hasInSpec']): boolean {
  const isOursAlone = /^(Azure|ArmResource$|ResourceGroup$|ConfigMap$)/.test(kind);
  return OUR_KINDS.has(kind.toLowerCase()) && (isOursAlone || hasInSpec('location'));
}

function isNamespace({ apiVersion, kind }: Heading): boolean {
  return apiVersion === 'v1' && kind === 'Namespace';
}

/** One finding for all that is skipped. A `Namespace` needs none: a namespace is there once an object names it. */
export function describeOthers({ others, documents }: Reading): Finding[] {
  const skipped = others.filter((other) => !isNamespace(other));
  const guards = others.filter(isNamespace).flatMap((namespace) => checkGuards(namespace, documents));
  if (skipped.length === 0) return guards;
  // One of each kind comes first, so that a long list still shows what there is.
  const byKind = [...groupBy(skipped, ({ kind }) => kind).values()];
  const ordered = [...byKind.flatMap((same) => same.slice(0, 1)), ...byKind.flatMap((same) => same.slice(1))];
  const shown = ordered.slice(0, MOST_LISTED).map((each) => (each.name ? labelOf(each) : each.kind));
  const more = skipped.length > shown.length ? ` and ${skipped.length - shown.length} more` : '';
  const message = `These are not Azure resources, and are skipped: ${shown.sort().join(', ')}${more}.`;
  const fix = 'Apply them to a cluster, with kubectl.';
  return [...guards, { severity: 'warning', code: SKIPPED, line: skipped[0]?.line, message, fix }];
}

/**
 * In ASO a Namespace's policy applies to its objects. Plumbline does not read it, so it is refused unless each object
 * has its own.
 */
function checkGuards({ name, line, annotations }: Heading, documents: readonly Document[]): Finding[] {
  const inside = (): Document[] =>
    documents.filter(({ manifest }) => manifest.metadata.namespace === name && manifest.spec);
  const isOnEach = (key: string, objects: Document[]): boolean =>
    objects.length > 0 && objects.every(({ manifest }) => manifest.metadata.annotations?.[key] !== undefined);
  return annotations
    .filter((key) => GUARD.test(key))
    .slice(0, MOST_LISTED)
    .filter((key) => !isOnEach(key, inside()))
    .map((key) => ({
      severity: 'error',
      code: 'MisplacedAnnotation',
      resource: `Namespace/${name}`,
      line,
      message: `${key} on a Namespace does not reach its objects.`,
      fix: "Put it on each object, for example with kustomize's commonAnnotations.",
    }));
}

/** Under `strict`, turns the warning about skipped documents into an error. */
export function refusingSkipped(finding: Finding): Finding {
  if (finding.code !== SKIPPED) return finding;
  return { ...finding, severity: 'error', fix: 'Leave that out of the request, or send it without strict (--strict).' };
}

export function nothingToBuild(kinds: readonly string[]): Finding {
  const shown = unique(kinds).slice(0, MOST_LISTED).join(', ');
  return {
    severity: 'error',
    code: 'EmptyRequest',
    message: `The request would build nothing: every document in it was skipped (${shown}).`,
    fix: 'Check that these are the right files. docs/reference/kinds.md lists the kinds that are built.',
  };
}

/**
 * Refuses to prune an object if a skipped document has its name. That document may be the same object with a wrong
 * apiVersion, or a `SealedSecret` in place of its Secret.
 */
export function refusePruningSkipped(overlay: Overlay, others: readonly Heading[]): void {
  const custom = others.filter(({ apiVersion }) => apiVersion !== 'v1');
  const byName = groupBy(custom, ({ namespace, name }) => `${namespace}/${name}`);
  for (const { row, stored, document } of overlay.entries.values()) {
    if (document || stored?.deleting) continue;
    const ref = parseKey(row.key);
    const twin = byName.get(`${ref.namespace}/${ref.name}`)?.find(({ kind }) => kind.endsWith(ref.kind));
    if (!twin) continue;
    overlay.findings.push({
      severity: 'error',
      code: 'PrunedButSkipped',
      resource: labelOf(ref),
      line: twin.line,
      message: `${labelOf(ref)} would be pruned, and the request has it only as a ${twin.kind} of ${twin.apiVersion}, which is skipped.`,
      fix: 'Correct that document. If the object is to go, delete it by name.',
    });
  }
}
