// Finds unrendered template variables, such as `${NAME}`, in fields where they cannot be intended. Scripts, queries and
// policies have variables of their own.
import { renderingAdvice, UNRENDERED, unrendered, variableIn, type Variable } from '../../manifest/variables.ts';
import { findingAt, type Finding } from '../../model/finding.ts';
import { formatPath, isObject, type Json, type Path } from '../../model/json.ts';
import { annotationList, type Document } from '../../model/manifest.ts';

const wordsOf = (text: string): Set<string> => new Set(text.split(/\s+/));

/** Fields under which everything is in another program's language. */
const FOREIGN_TREES = wordsOf(`definition policyRule template parameters annotations labels settings protectedSettings
  configurationSettings configurationProtectedSettings actionProperties customProperties webHookProperties
  serviceProperties kubeadmConfigSpec topology postBuild`);
/** The last words of fields that hold free text. */
const FREE_TEXT =
  wordsOf(`script scripts command commands line args arguments query kql sql expression condition template
  policy data content contents body text xml json yaml code description message summary comment comments notes
  value values pattern regex format filter headers`);
/** The last words of fields that hold secrets. Such a value may hold any characters, and no part of it may be shown. */
const SECRETS = wordsOf('password secret key token string');
const IDENTIFIERS = wordsOf('name names id ids location');
/** No shell, policy or query spells its own variables as Helm does. */
const HELM = /^\{\{-? *\$?\.(Values|Release|Chart)\b/;
const OUR_ANNOTATIONS = /^(plumbline\.dev|serviceoperator\.azure\.com)\//;

/** Adds a finding for each unrendered variable, and drops the type and value errors that those variables caused. */
export function withUnrendered(document: Document, findings: readonly Finding[]): Finding[] {
  const { manifest } = document;
  if (annotationList(manifest, 'skipChecks').includes(UNRENDERED)) return [...findings];
  const { labels = {}, annotations = {} } = manifest.metadata;
  const ours = Object.fromEntries(Object.entries(annotations).filter(([key]) => OUR_ANNOTATIONS.test(key)));
  // A type or value error at the same path shows that the field takes a number or an enum, so a variable cannot be
  // intended there.
  const doubted = new Set(findings.filter(({ code }) => /Type$|Value$/.test(code)).map(({ path }) => path));
  const found = [
    ...variablesIn({ labels, annotations: ours }, ['metadata']),
    ...[...variablesIn(manifest.spec, ['spec'])].filter(
      ([path, variable]) => cannotBeMeant(path, variable) || doubted.has(formatPath(path)),
    ),
  ].map(([path, { name }]) => findingAt(document, path, unrendered(name)));
  return [...withoutExplained(findings, found), ...found, ...inSecret(document)];
}

/**
 * Drops findings at places where `earlier` already reports an unrendered variable, since they only repeat that fault.
 */
export function withoutExplained(findings: readonly Finding[], earlier: readonly Finding[]): Finding[] {
  const placeOf = ({ resource, path, line }: Finding): string => `${resource} ${path} ${line}`;
  const explained = new Set(earlier.filter(({ code }) => code === UNRENDERED).map(placeOf));
  return findings.filter((finding) => !explained.has(placeOf(finding)));
}

function* variablesIn(value: Json | undefined, path: Path): Generator<[Path, Variable]> {
  if (typeof value === 'string') {
    const variable = variableIn(value);
    if (variable) yield [path, variable];
  } else if (Array.isArray(value)) {
    for (const [at, item] of value.entries()) yield* variablesIn(item, [...path, at]);
  } else if (isObject(value)) {
    for (const [name, inner] of Object.entries(value)) {
      const inKey = variableIn(name);
      if (inKey) yield [[...path, name], inKey];
      else yield* variablesIn(inner, [...path, name]);
    }
  }
}

function cannotBeMeant(path: Path, { name, rest }: Variable): boolean {
  const names = path.filter((step) => typeof step === 'string');
  const [field = '', holder] = names.toReversed();
  const isWhole = rest === '';
  if (isWhole && HELM.test(name)) return true;
  if (names.slice(0, -1).some((each) => FOREIGN_TREES.has(each))) return false;
  if (holder === 'tags') return isWhole;
  const words = field.split(/(?<=[a-z\d])(?=[A-Z])|[_.-]/).map((each) => each.toLowerCase());
  const word = words.at(-1) ?? '';
  if (SECRETS.has(word)) return isWhole && name.includes('{');
  if (FREE_TEXT.has(word) || (words[0] === 'command' && !IDENTIFIERS.has(word))) return false;
  // `$NAME` within a longer text is as likely to be Azure's own, as in a consumer group or a query string.
  if (!isWhole && /^\$[A-Z]/.test(name)) return IDENTIFIERS.has(word) && field !== 'displayName';
  return !/\s/.test(rest) || IDENTIFIERS.has(word);
}

/**
 * A real password may look like `$ECRET1`, so `$NAME` counts as a variable only if its last word is the key's, or one
 * of `SECRETS`.
 */
function isSurelyVariable(variable: string, key: string): boolean {
  if (!/^\$\w/.test(variable)) return variable !== '';
  const lastWordOf = (text: string): string =>
    text
      .toLowerCase()
      .split(/[$_.-]/)
      .at(-1) ?? '';
  return SECRETS.has(lastWordOf(variable)) || lastWordOf(variable) === lastWordOf(key);
}

/**
 * Finds Secret values that are just an unrendered variable, which Azure would accept as the password. The value is not
 * shown, in case it is a real one.
 */
function inSecret(document: Document): Finding[] {
  const { kind, data = {} } = document.manifest;
  return Object.entries(kind === 'Secret' ? data : {}).flatMap(([key, base64]) => {
    const { name = '', rest } = variableIn(Buffer.from(base64, 'base64').toString()) ?? {};
    if (rest !== '' || !isSurelyVariable(name, key)) return [];
    const message = `The whole value of ${key} is a variable that was never rendered.`;
    return findingAt(document, ['data', key], { code: UNRENDERED, message, fix: renderingAdvice(name) });
  });
}
