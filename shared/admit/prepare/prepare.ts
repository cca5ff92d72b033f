import { mapAll, unique } from '../../model/collections.ts';
import { isError, Refusal, type Finding, type RefusalStatus } from '../../model/finding.ts';
import { LIMITS } from '../../model/limits.ts';
import { keyOf, refOf, type Document, type ObjectKey } from '../../model/manifest.ts';
import type { Store } from '../../model/ports.ts';
import type { Caller } from '../../model/service.ts';
import type { ValidationView } from '../../model/views.ts';
import type { ObjectRow } from '../../state/index.ts';
import { checkConsent, NEEDS_CONSENT } from './consent.ts';
import { checkCredentials } from './credentials.ts';
import { prepareData, registerOutputs } from './data.ts';
import { checkStack, countGenerations, declare, type Admission, type Options } from './declare.ts';
import type { Parsed } from './documents.ts';
import { Overlay, type Entry } from './overlay.ts';
import { expandBlueprints, refuseEditedParts } from './expansion.ts';
import { orderAroundLocks } from './locks.ts';
import { inOrder, link } from './order.ts';
import { refusePruningSkipped } from './other-kinds.ts';
import { place } from './placement.ts';
import { preflight } from './preflight.ts';
import { checkNames, checkScopes } from './references.ts';
import { prune } from './removal.ts';
import { checkSharing, DISAGREES } from './sharing.ts';
import { orderSuccession } from './succession.ts';
import { withoutExplained } from './unrendered.ts';

export interface Prepared extends Admission {
  /** Declarations, each after what it depends on; then removals. */
  entries: Entry[];
  findings: Finding[];
  unchecked: ValidationView['unchecked'];
}

const CONFLICTS = [
  'AlreadyManaged',
  'InAnotherStack',
  'PartOfBlueprint',
  'Protected',
  'NotAdoptOnly',
  NEEDS_CONSENT,
  DISAGREES,
];
const MOST_FINDINGS = 1000;

/** Works out what a request would do, and everything that is wrong with it. Stores nothing. */
export async function prepare(
  ports: Admission['ports'],
  store: Store,
  parsed: Parsed,
  options: Options,
): Promise<Prepared> {
  const keys = parsed.documents.map(({ manifest }) => keyOf(refOf(manifest)));
  const overlay = new Overlay(store, keys);
  const admission: Admission = { ports, overlay, options };
  const isDropped = (row: ObjectRow): boolean => options.stack !== undefined && row.stack === options.stack;

  const copies = new Map<ObjectKey, Document>();
  await mapAll(keys, overlay.storedRow);
  for (const document of parsed.documents) {
    const key = keyOf(refOf(document.manifest));
    if ((await overlay.stored.row(key))?.partOf) copies.set(key, document);
    else await declare(admission, document);
  }
  const given = overlay.declared;
  await place(admission, given, isDropped);
  await expandBlueprints(admission, copies, isDropped);
  await refuseEditedParts(overlay, copies);
  // Do not prune after a parse error: the unreadable document may declare an object that would then look dropped.
  if (options.prune && !parsed.findings.some(isError)) await prune(admission, namespacesOf(parsed));
  refusePruningSkipped(overlay, parsed.others);
  await registerOutputs(overlay);
  await prepareData(admission);
  countGenerations(overlay);
  for (const entry of given) checkStack(admission, entry);

  await link(overlay, ports.namespaces);
  await orderAroundLocks(overlay);
  const declared = await inOrder(overlay);
  await checkSharing(admission);
  await checkNames(overlay);
  await checkScopes(admission);
  checkCredentials(admission);
  const unchecked = await preflight(admission);
  await orderSuccession(admission, declared);
  await checkConsent(admission);

  const entries = [...declared, ...[...overlay.entries.values()].filter(({ document }) => !document)];
  const findings = [...parsed.findings, ...withoutExplained(overlay.findings, parsed.findings), ...checkSize(declared)];
  return {
    ...admission,
    entries,
    unchecked,
    findings: byLine(findings),
  };
}

function byLine(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => (a.line ?? Infinity) - (b.line ?? Infinity) || 0);
}

function checkSize(declared: readonly Entry[]): Finding[] {
  if (declared.length <= LIMITS.objects) return [];
  const message = `With the parts of its blueprints, the request has ${declared.length} objects; the limit is ${LIMITS.objects}.`;
  return [{ severity: 'error', code: 'TooManyObjects', message, fix: 'Split it into several requests.' }];
}

export function namespacesOf({ documents }: Parsed): string[] {
  return unique(documents.map(({ manifest }) => manifest.metadata.namespace));
}

/** What can be refused before the table or Azure is asked anything. */
export function refuseOutright(parsed: Parsed, options: Options, caller: Caller): void {
  const { findings, status, documents } = parsed;
  if (status) throw new Refusal(status, byLine(findings));
  requireAccess(caller, namespacesOf(parsed));
  const error = (code: string, message: string, fix: string): number =>
    findings.push({ severity: 'error', code, message, fix });
  if (options.prune && !options.stack)
    error(
      'PruneNeedsStack',
      'Pruning needs a stack, to know which objects are meant.',
      'Name one with stack (--stack).',
    );
  if (documents.length === 0 && !findings.some(isError)) {
    const risk = options.prune ? ', and pruning would delete the whole stack' : '';
    error(
      'EmptyRequest',
      `The request declares no objects${risk}.`,
      'Send at least one manifest. To remove objects, delete them by name.',
    );
  }
  if (documents.length === 0 || (options.prune && !options.stack)) refuseOnErrors(findings);
}

export function requireAccess(caller: Caller, namespaces: readonly string[]): void {
  const denied = namespaces.filter((namespace) => !caller.mayUse(namespace));
  if (denied.length === 0) return;
  const fix = 'Ask for a role in that namespace, or use one of your own.';
  throw new Refusal(
    403,
    denied.map((name) => ({
      severity: 'error',
      code: 'Forbidden',
      message: `You may not do this in namespace ${name}.`,
      fix,
    })),
  );
}

export function refuseOnErrors(findings: readonly Finding[]): void {
  const errors = findings.filter(isError);
  if (errors.length === 0) return;
  const codes = errors.map(({ code }) => code);
  // A `Refusal` is final, but this failure is transient. Throw a plain error, so that the caller or the queue retries.
  if (codes.every((code) => code === 'AzureUnreadable'))
    throw new Error(errors.map(({ message }) => message).join(' '));
  const status: RefusalStatus = codes.includes('ScopeDenied')
    ? 403
    : codes.includes('TooManyObjects')
      ? 413
      : codes.every((code) => CONFLICTS.includes(code))
        ? 409
        : 422;
  throw new Refusal(status, [...errors, ...findings.filter((finding) => !isError(finding))].slice(0, MOST_FINDINGS));
}
