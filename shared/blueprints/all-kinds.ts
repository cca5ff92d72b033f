// Every kind that can be stored, the catalog's and the blueprints', and how people type them.
import { KINDS, meantByName } from '../catalog/kinds.ts';
import type { Remark } from '../model/finding.ts';
import { nearest } from '../model/suggest.ts';
import { BLUEPRINT_KINDS, INPUT_KINDS, type GroupKind } from './roles.ts';

export const DATA_KINDS = ['ConfigMap', 'Secret'];

export const ALL_KINDS: readonly GroupKind[] = [
  ...KINDS,
  { group: 'plumbline.dev', kind: 'ArmResource' },
  ...DATA_KINDS.map((kind) => ({ group: '', kind })),
  ...BLUEPRINT_KINDS,
  ...INPUT_KINDS,
];

const SHORT_NAMES = new Map([['cm', 'configmap']]);

export function qualified({ group, kind }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

/** A kind as people type it: in any letter case, singular or plural, with or without `.group`. */
export function readKind(typed: string): GroupKind | Remark {
  const [word = '', ...rest] = typed.toLowerCase().split('.');
  const group = rest.join('.');
  const inGroup = ALL_KINDS.filter((known) => !group || `${known.group}.`.startsWith(`${group}.`));
  const named = (name: string): GroupKind[] => inGroup.filter(({ kind }) => kind.toLowerCase() === name);
  const singulars = [
    SHORT_NAMES.get(word) ?? word,
    word.replace(/s$/, ''),
    word.replace(/es$/, ''),
    word.replace(/ies$/, 'y'),
  ];
  const [only, ...others] = meantByName(singulars.map(named).find((found) => found.length > 0) ?? []);
  if (only && others.length === 0) return only;
  if (only) {
    const fix = `Write ${[only, ...others].map(qualified).join(' or ')}.`;
    return { code: 'AmbiguousKind', message: `More than one group has a kind ${only.kind}.`, fix };
  }
  const meant = nearest(
    word,
    ALL_KINDS.map(({ kind }) => kind),
  );
  const fix = meant ? `Did you mean ${meant}?` : 'docs/reference/kinds.md lists the kinds.';
  return { code: 'UnknownKind', message: `There is no kind ${JSON.stringify(typed.slice(0, 100))}.`, fix };
}

/** `Kind/name` as it has to be typed: with the group, where the kind alone would mean another or several. */
export function typedLabelOf({ group, kind, name }: GroupKind & { name: string }): string {
  const meant = readKind(kind);
  const isClear = !('code' in meant) && meant.group === group;
  return `${isClear ? kind : qualified({ group: group.replace('.azure.com', ''), kind })}/${name}`;
}
