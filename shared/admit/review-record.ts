// A request's message and source are shown to every reader of its namespaces, and sent in notifications.
import { mapAll } from '../model/collections.ts';
import { concealedMessage } from '../model/conceal.ts';
import type { Review } from '../model/service.ts';
import { isResource, ownSecretsOf, secretsOf } from '../reconcile/index.ts';
import type { Prepared } from './prepare/prepare.ts';

/** A review without credentials and without `secrets`. Undefined for none. */
export function recordOf({ expect, message, source }: Review, secrets: readonly string[] = []): Review | undefined {
  if ((expect ?? message ?? source) === undefined) return undefined;
  const hide = (text: string | undefined): string | undefined => text && concealedMessage(text, secrets);
  return { expect, message: hide(message), source: hide(source) };
}

/**
 * Like `recordOf`, and also redacts the old and new values of the request's Secrets, and the secrets that its objects
 * are or were given.
 */
export async function concealedRecordOf(
  { entries, overlay, ports: { cipher } }: Prepared,
  review: Review,
): Promise<Review | undefined> {
  if (!review.message && !review.source) return recordOf(review);
  const secrets = await mapAll(entries, async ({ row, stored, document }) => {
    const cited = document && isResource(row.manifest) ? (await overlay.resolve(row)).secrets : undefined;
    const versions = stored ? [row, stored] : [row];
    return versions.flatMap((version) => [...ownSecretsOf(cipher, version), ...secretsOf(cipher, version, cited)]);
  });
  return recordOf(review, secrets.flat());
}
