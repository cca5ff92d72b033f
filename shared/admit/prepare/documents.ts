import { checkDocument, roleOf } from '../../blueprints/index.ts';
import { unsupportedKind } from '../../catalog/unsupported-kinds.ts';
import type { Heading } from '../../manifest/read.ts';
import { literalsOf } from '../../mapping/literal-secrets.ts';
import { checkSpec } from '../../mapping/template.ts';
import { concealedMessage } from '../../model/conceal.ts';
import { findingAt, isError, type Finding } from '../../model/finding.ts';
import { keyOf, labelOf, refOf, type Document, type Manifest, type ObjectKey } from '../../model/manifest.ts';
import type { Submission } from '../../model/service.ts';
import { nearest } from '../../model/suggest.ts';
import { isResource } from '../../reconcile/index.ts';
import { isData } from '../../state/index.ts';
import { ALL_KINDS } from '../kind-names.ts';
import { checkAnnotations } from './annotations.ts';
import { describeOthers, nothingToBuild, readOwnKinds, refusingSkipped } from './other-kinds.ts';
import { withUnrendered } from './unrendered.ts';

export interface Parsed {
  /**
   * The documents to store. A `flawed` one has errors, but is kept so that references to it are not reported as
   * undeclared.
   */
  documents: (Document & { flawed: boolean })[];
  /** Kubernetes objects that are left out. */
  others: Heading[];
  findings: Finding[];
  status?: 400 | 413;
}

/** Parses a submission, and runs every check that needs neither the table nor Azure. */
export function parseSubmission({
  body,
  namespace,
  strict,
}: Pick<Submission, 'body' | 'namespace' | 'strict'>): Parsed {
  const reading = readOwnKinds(body, namespace);
  const { documents: read, others, status } = reading;
  const findings = [...reading.findings, ...describeOthers(reading)];
  const unsound = new Set(findings.filter(isError).map(({ resource }) => resource));
  const documents = new Map<ObjectKey, Parsed['documents'][number]>();
  for (const document of read) {
    const ref = refOf(document.manifest);
    const { manifest, findings: found } = checkOne(document);
    const own = manifest ? withUnrendered(document, found) : found;
    const secrets = own.length > 0 ? literalsOf(document.manifest).map(({ value }) => value) : [];
    findings.push(...own.map((finding) => withoutQuotedSecrets(finding, secrets)));
    if (!manifest) continue;
    const first = documents.get(keyOf(ref));
    if (first) findings.push(duplicate(document, first));
    else
      documents.set(keyOf(ref), {
        ...bound(document),
        manifest,
        flawed: own.some(isError) || unsound.has(labelOf(ref)),
      });
  }
  const kinds = [...read.map(({ manifest }) => manifest), ...others].map(({ kind }) => kind);
  if (documents.size === 0 && kinds.length > 0 && !findings.some(isError)) findings.push(nothingToBuild(kinds));
  return {
    documents: [...documents.values()],
    others,
    findings: strict ? findings.map(refusingSkipped) : findings,
    status,
  };
}

function withoutQuotedSecrets(finding: Finding, secrets: readonly string[]): Finding {
  // This finding quotes no value. Redacting it could garble its fixed text, which may happen to contain someone's
  // password.
  if (finding.code === 'InlineSecret') return finding;
  return {
    ...finding,
    message: concealedMessage(finding.message, secrets),
    fix: concealedMessage(finding.fix, secrets),
  };
}

function bound(document: Document): Omit<Document, 'manifest'> {
  return { lineOf: (path) => document.lineOf(path), sourceOf: (path) => document.sourceOf(path) };
}

/** Returns no `manifest` for a document that is not to be stored. */
export function checkOne(document: Document): { manifest?: Manifest; findings: Finding[] } {
  const { group, kind } = refOf(document.manifest);
  const role = roleOf(group, kind);
  if (role === 'skipped' || role === 'refused') return { findings: checkDocument(document).findings };
  if (isData(document.manifest)) return { manifest: document.manifest, findings: checkAnnotations(document) };
  if (!role && !isResource(document.manifest)) return { findings: [unknownKind(document)] };
  const { manifest, findings } = role ? checkDocument(document) : checkSpec(document);
  return { manifest, findings: [...checkAnnotations(document), ...findings] };
}

function unknownKind(document: Document): Finding {
  const { group, kind } = refOf(document.manifest);
  const unsupported = unsupportedKind(group, kind);
  if (unsupported) return findingAt(document, ['kind'], unsupported);
  const kinds = [...ALL_KINDS, { group: '', kind: 'Namespace' }];
  const name = nearest(
    kind,
    kinds.map((known) => known.kind),
  );
  const candidates = kinds.filter((known) => known.kind === name);
  const meant = candidates.find((known) => known.group === group) ?? candidates[0];
  const home = meant?.group ? `an apiVersion in ${meant.group}` : 'apiVersion v1';
  const fix = !meant
    ? 'docs/reference/kinds.md lists the kinds. Any other Azure type can be an ArmResource of plumbline.dev/v1.'
    : meant.kind === kind
      ? `${kind} takes ${home}.`
      : `Did you mean ${meant.kind}${meant.group === group ? '' : `, with ${home}`}?`;
  const message = `There is no kind ${kind} in ${document.manifest.apiVersion}.`;
  return findingAt(document, [meant?.kind === kind ? 'apiVersion' : 'kind'], { code: 'UnknownKind', message, fix });
}

function duplicate(document: Document, first: Document): Finding {
  const line = first.lineOf(['metadata', 'name']);
  return findingAt(document, ['metadata', 'name'], {
    code: 'DuplicateObject',
    message: `${labelOf(refOf(document.manifest))} is declared twice${line === undefined ? '' : `, first at line ${line}`}.`,
    fix: 'Remove one of the two, or rename it.',
  });
}
