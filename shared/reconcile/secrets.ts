import type { ArmFailure } from '../catalog/errors.ts';
import { sensitiveIn } from '../catalog/sensitive.ts';
import { literalsOf, sensitiveOf } from '../mapping/literal-secrets.ts';
import { ARM_RESOURCE } from '../mapping/references.ts';
import type { ActivityEntry } from '../model/activity.ts';
import { concealed, concealedMessage } from '../model/conceal.ts';
import { literalSecretsIn } from '../model/credentials.ts';
import { isSecretMark, mapStrings, parseArmId, textsIn, unique, type Cipher, type JsonObject } from '../model/index.ts';
import { entryName, isSecret, openValue, revisionOf, type ObjectRow } from '../state/index.ts';
import type { Resolved } from './resolve.ts';

type Opener = Pick<Cipher, 'open'>;
type GivenSecret = { entry: string; sealed: string };

const MOST_GIVEN_CHARACTERS = 64_000;

/** Decrypted values by placeholder. A secret that no key decrypts is left out. */
export function openSecrets(cipher: Opener, secrets: Resolved['secrets']): Map<string, string> {
  return new Map([...secrets].flatMap(([mark, secret]) => open(cipher, secret).map((value) => [mark, value])));
}

function open(cipher: Opener, { entry, sealed }: GivenSecret): string[] {
  const base64 = openValue(cipher, entry, sealed);
  return base64 === undefined ? [] : [Buffer.from(base64, 'base64').toString()];
}

/**
 * The secrets that a resource is given now and was given before, newest first, up to a size limit. They are kept so
 * that old values can still be redacted.
 */
export function givenSecrets(
  before: readonly GivenSecret[] = [],
  cited: Resolved['secrets'],
): GivenSecret[] | undefined {
  const now = [...cited.values()];
  const revisions = new Set(now.map(({ sealed }) => revisionOf(sealed)));
  let room = MOST_GIVEN_CHARACTERS;
  const given = [...now, ...before.filter(({ sealed }) => !revisions.has(revisionOf(sealed)))].filter(
    ({ entry, sealed }) => (room -= entry.length + sealed.length) >= 0,
  );
  return given.length > 0 ? given : undefined;
}

/** Every value to redact from what is shown or stored about a resource. Text that occurs in its id is not redacted. */
export function secretsOf(cipher: Opener, { manifest, progress }: ObjectRow, cited?: Resolved['secrets']): string[] {
  const given = [...(cited?.values() ?? []), ...(progress.given ?? [])].flatMap((secret) => open(cipher, secret));
  const applied = manifest.kind === ARM_RESOURCE.kind ? literalSecretsIn(progress.applied) : [];
  const sensitive = sensitiveIn(parseArmId(progress.armId ?? '')?.type, progress.applied);
  const literals = [...literalsOf(manifest), ...applied, ...sensitive].map(({ value }) => value);
  const id = progress.armId?.toLowerCase() ?? '';
  return unique(given, literals, sensitiveOf(manifest)).filter((secret) => !id.includes(secret.toLowerCase()));
}

/** The activity list is shown, and sent to others, without its objects' rows, so secrets must be out before it is stored. */
export function concealedEntry(cipher: Opener, row: ObjectRow, entry: ActivityEntry): ActivityEntry {
  const secrets = secretsOf(cipher, row);
  return {
    ...entry,
    message: concealedMessage(entry.message, secrets),
    changes: entry.changes?.map(({ from, to, ...change }) => ({ ...change, ...concealed({ from, to }, secrets) })),
  };
}

/** A Secret's own values. */
export function ownSecretsOf(cipher: Opener, { key, manifest }: Pick<ObjectRow, 'key' | 'manifest'>): string[] {
  const data = isSecret(key) ? Object.entries(manifest.data ?? {}) : [];
  return data.flatMap(([name, sealed]) => open(cipher, { entry: entryName(key, name), sealed }));
}

export function withSecrets(body: JsonObject, opened?: Map<string, string>): JsonObject {
  return mapStrings(body, (text) => (isSecretMark(text) ? (opened?.get(text) ?? text) : text));
}

/**
 * Redacts secrets from an Azure error, which may quote the value that it refuses. If a secret in `sent` has changed
 * since, its old value may be unknown, so the whole message is withheld.
 */
export function scrubbed(
  cipher: Opener,
  row: ObjectRow,
  cited: Resolved['secrets'],
  failure: ArmFailure,
  sent?: JsonObject,
): ArmFailure {
  const opened = openSecrets(cipher, cited);
  const scrub = (text: string): string => concealedMessage(text, [...opened.values(), ...secretsOf(cipher, row)]);
  const message = textsIn(sent).some((text) => isSecretMark(text) && !opened.has(text))
    ? "Azure's message is withheld, since it may quote a secret that has since changed."
    : scrub(failure.message);
  return { ...failure, code: scrub(failure.code), message, fix: scrub(failure.fix) };
}
