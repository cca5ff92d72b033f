import { randomUUID } from 'node:crypto';
import { groupBy } from '../model/collections.ts';
import { isError, Refusal, type Finding } from '../model/finding.ts';
import type { Store } from '../model/ports.ts';
import type { ValidationView } from '../model/views.ts';
import type { Admission } from './prepare/declare.ts';
import { parseSubmission, type Parsed } from './prepare/documents.ts';
import { ANY_SUBSCRIPTION } from './prepare/placement.ts';
import { prepare, refuseOutright } from './prepare/prepare.ts';

const refuseWrite = (): Promise<never> => Promise.reject(new Error('Validation stores nothing.'));

const EMPTY_TABLE: Store = {
  get: () => Promise.resolve(undefined),
  list: () => Promise.resolve([]),
  put: refuseWrite,
  remove: refuseWrite,
  putAll: refuseWrite,
};

function offline(subscription: string): Admission['ports'] {
  return {
    armFor: () => ({
      send: () => Promise.resolve({ status: 0, headers: {} }),
      usages: () => Promise.resolve(undefined),
      isAddressFree: () => Promise.resolve(undefined),
    }),
    cipher: { seal: () => '', open: () => '', sign: () => '' },
    clock: Date,
    timing: { leaseMs: 0, sweepGraceMs: 0, resyncMs: 0 },
    random: { fraction: Math.random, uuid: randomUUID },
    namespaces: { subscriptionOf: () => subscription, scopesOf: () => undefined, identityFor: () => 'simulated' },
  };
}

/**
 * The subscription that the manifests cite most, so that their literal ids match the ids of the objects that they
 * declare.
 */
function likelySubscription({ documents }: Parsed): string {
  const specs = JSON.stringify(documents.map(({ manifest }) => manifest.spec)).toLowerCase();
  const cited = specs.match(/(?<="\/subscriptions\/)[\da-f-]{36}(?=\/resourcegroups\/)/g) ?? [];
  return [...groupBy(cited, (id) => id)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0] ?? ANY_SUBSCRIPTION;
}

/** Admission with an empty table and no Azure. */
export async function validate(
  text: string,
  options: { namespace?: string; subscription?: string; strict?: boolean } = {},
): Promise<ValidationView> {
  const parsed = parseSubmission({ body: text, namespace: options.namespace, strict: options.strict });
  const view = (findings: Finding[], unchecked: ValidationView['unchecked']): ValidationView => ({
    errors: findings.filter(isError),
    warnings: findings.filter((finding) => !isError(finding)),
    unchecked,
    objects: parsed.documents.length,
  });
  try {
    refuseOutright(parsed, {}, { name: 'validate', mayUse: () => true });
  } catch (error) {
    if (error instanceof Refusal) return view(error.findings, []);
    throw error;
  }
  const { findings, unchecked } = await prepare(
    offline(options.subscription ?? likelySubscription(parsed)),
    EMPTY_TABLE,
    parsed,
    {},
  );
  // Only the server knows whether a value is stored for a placeholder, so report these as unchecked.
  const hidden = findings.filter(({ code }) => code === 'SecretValueMissing');
  const unknown = hidden.map(({ resource = '', path }) => ({
    resource,
    message: `Whether a value is stored for ${path}.`,
  }));
  return view(
    findings.filter((finding) => !hidden.includes(finding)),
    [...unchecked, ...unknown],
  );
}

export { readOwnKinds } from './prepare/other-kinds.ts';
