import { canonical } from '../../model/json.ts';
import {
  annotation,
  keyOf,
  labelOf,
  parseKey,
  refOf,
  type Document,
  type Manifest,
  type ObjectKey,
} from '../../model/manifest.ts';
import type { Ports } from '../../model/ports.ts';
import type { Submission } from '../../model/service.ts';
import type { PreviewPorts } from '../../reconcile/index.ts';
import {
  blankProgress,
  isGone,
  isSecret,
  isShareable,
  originOf,
  revisionOf,
  stacksOf,
  type ObjectRow,
} from '../../state/index.ts';
import { declaredOrder } from './annotations.ts';
import type { Entry, Overlay } from './overlay.ts';

export type Options = Pick<Submission, 'stack' | 'prune' | 'takeOver' | 'allowDelete'> &
  Partial<Pick<Submission, 'caller'>>;

/** The context for checking one request. */
export interface Admission {
  ports: PreviewPorts & Pick<Ports, 'random'>;
  overlay: Overlay;
  options: Options;
}

/**
 * A placeholder revision until the commit assigns the real one. No step has seen it, so no object in the request counts
 * as Ready.
 */
export const UNNUMBERED = -1;

/** Lays one manifest over what is stored. */
export async function declare(
  admission: Admission,
  document: Document & { flawed?: boolean },
  partOf?: ObjectKey,
): Promise<Entry> {
  const { overlay, options, ports } = admission;
  const { manifest, flawed } = document;
  const key = keyOf(refOf(manifest));
  const before = await overlay.storedRow(key);
  const stored = before && !isGone(before) ? before : undefined;
  const placed = stored && originOf(stored) ? stored.subscription : undefined;
  const after = declaredOrder(manifest);
  const row: ObjectRow = {
    key,
    manifest,
    generation: before?.generation ?? 0,
    revision: UNNUMBERED,
    requestId: '',
    ...(partOf ? { stack: undefined } : stacksAfter(stored, options)),
    precedence: stored?.precedence,
    partOf,
    after: after.length > 0 ? after : undefined,
    subscription:
      manifest.spec?.owner === undefined
        ? (annotation(manifest, 'subscription') ??
          placed ??
          ports.namespaces.subscriptionOf(manifest.metadata.namespace))
        : undefined,
    due: 0,
    event: stored?.event,
    history: [],
    progress: stored ? { ...stored.progress } : blankProgress(ports.clock.now()),
  };
  const entry: Entry = { row, stored, document, flawed, action: stored ? 'unchanged' : 'created' };
  overlay.entries.set(key, entry);
  return entry;
}

/**
 * The object's stacks after this request. A new stack is added to those that already declare a resource group. With
 * `takeOver`, it replaces the old stack if there is only one.
 */
function stacksAfter(stored: ObjectRow | undefined, options: Options): Pick<ObjectRow, 'stack' | 'otherStacks'> {
  const { stack, takeOver } = options;
  const before = stored ? stacksOf(stored) : [];
  if (stack === undefined || before.includes(stack)) return { stack: stored?.stack, otherStacks: stored?.otherStacks };
  const isKept = before.length > (takeOver ? 1 : 0) && !stored?.deleting && isShareable(stored?.progress.armId);
  return isKept ? { stack: before[0], otherStacks: [...before.slice(1), stack] } : { stack };
}

/** Another stack's object is neither changed nor taken, unless the request says so. */
export function checkStack({ overlay, options }: Admission, entry: Entry): void {
  const { row, stored, action } = entry;
  if (!stored?.stack || stored.stack === options.stack || options.takeOver) return;
  const isShared = isShareable(row.progress.armId) && action !== 'moved' && (row.otherStacks ?? stored.deleting);
  if (options.stack !== undefined && isShared) return;
  if (action === 'unchanged' && row.stack === stored.stack) return;
  overlay.report(entry, ['metadata', 'name'], {
    code: 'InAnotherStack',
    message: `${labelOf(parseKey(row.key))} belongs to stack ${stored.stack}.`,
    fix: options.stack
      ? `Rename it, or pass takeOver (--take-over) to bring it into ${options.stack}.`
      : `Apply it with stack=${stored.stack} (--stack), or pass takeOver (--take-over) to change it from outside.`,
  });
}

/** Compares Secrets by the revisions of their values, since sealing a value again changes its ciphertext. */
export function sameManifest(a: Manifest, b: Manifest): boolean {
  const meaning = (manifest: Manifest): string => {
    const sealed = isSecret(keyOf(refOf(manifest))) ? Object.entries(manifest.data ?? {}) : undefined;
    return canonical(
      sealed
        ? { ...manifest, data: Object.fromEntries(sealed.map(([name, value]) => [name, revisionOf(value)])) }
        : manifest,
    );
  };
  return meaning(a) === meaning(b);
}

/**
 * Call this once every manifest is final. A blueprint gets a new generation when any of its parts changes, even if only
 * its inputs were edited.
 */
export function countGenerations(overlay: Overlay): void {
  const isBlueprint = ({ row }: Entry): boolean => row.parts !== undefined;
  const partChanged = (key: ObjectKey): boolean => (overlay.entries.get(key)?.action ?? 'unchanged') !== 'unchanged';
  const { declared } = overlay;
  for (const entry of [...declared.filter((each) => !isBlueprint(each)), ...declared.filter(isBlueprint)]) {
    const { row, stored } = entry;
    if (entry.action === 'unchanged' && stored) {
      const parts = [...(row.parts ?? []), ...(row.formerParts ?? [])];
      const same =
        !stored.deleting && stored.subscription === row.subscription && sameManifest(stored.manifest, row.manifest);
      if (!same || parts.some(partChanged)) entry.action = 'configured';
    }
    if (entry.action !== 'unchanged') row.generation++;
  }
}
