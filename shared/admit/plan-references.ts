import { findingAt, type Finding } from '../model/finding.ts';
import { documentOf, isOutermost, isWithin } from '../model/index.ts';
import { consult, lookUpCited, type Resolved } from '../reconcile/index.ts';
import { isId } from '../state/index.ts';
import type { Entry } from './prepare/overlay.ts';
import type { Prepared } from './prepare/prepare.ts';

/** Warnings for the ids that an object cites, that nothing declares and that Azure does not have. Its write waits for them. */
export async function missingInAzure(
  { ports, overlay }: Prepared,
  entry: Entry,
  { needs }: Resolved,
): Promise<Finding[]> {
  const { row, document = documentOf(row.manifest) } = entry;
  // A declared resource may bring its children with it, as a network does its inline subnets. A group brings nothing.
  const parents = needs
    .filter(({ state, target }) => state !== 'external' && isId(target) && !isOutermost(target))
    .map(({ target }) => target);
  const cited = needs.filter(({ state, name }) => state === 'external' && !parents.some((id) => isWithin(name, id)));
  const seen = await consult(ports, overlay, row, lookUpCited(row.progress, cited));
  return seen
    .filter(([, { state }]) => state === 'missing')
    .map(([{ name, path = ['spec'] }]) =>
      findingAt(document, path, {
        severity: 'warning',
        code: 'NotInAzure',
        message: `Nobody has declared ${name} and Azure does not have it, so this object will wait for it.`,
        fix: 'Create it, declare it, or correct the id.',
      }),
    );
}
