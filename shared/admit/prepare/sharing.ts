// A resource group that several namespaces or stacks declare. Each namespace has an object of its own for it, while
// stacks that use one name in one namespace have one object between them.
import { listed, mapAll, unique, without } from '../../model/collections.ts';
import { formatPath, type Json } from '../../model/json.ts';
import { ANNOTATIONS, documentOf, labelOf, parseKey } from '../../model/manifest.ts';
import { inScopes } from '../../model/scopes.ts';
import { disagreements, LOCATION, type Disagreement } from '../../mapping/group-terms.ts';
import { declarationsOf, isShareable, keepsResource, leaderOf, stacksOf, type ObjectRow } from '../../state/index.ts';
import { UNNUMBERED, type Admission } from './declare.ts';
import type { Entry, Overlay } from './overlay.ts';

export const DISAGREES = 'SharedGroupDiffers';

/**
 * Stacks that share one object must also agree on these annotations, or each apply would overwrite the other stack's.
 */
const OF_THE_OBJECT = [ANNOTATIONS.protect, ANNOTATIONS.dependsOn];
const MOST_SHOWN_LENGTH = 100;

/** Whether two objects may both declare the id. In one stack, a second name is a mistake or a rename. */
export function mayShare(row: ObjectRow, rival: ObjectRow): boolean {
  if (!isShareable(row.progress.armId)) return false;
  if (row.manifest.metadata.namespace !== rival.manifest.metadata.namespace) return true;
  return row.stack !== undefined && without(stacksOf(rival), [row.stack]).length > 0;
}

/** The other objects that will go on declaring the group. */
export async function sharersOf(overlay: Overlay, { key, progress: { armId: id } }: ObjectRow): Promise<ObjectRow[]> {
  if (!isShareable(id)) return [];
  const claimants = [await overlay.claimant(id), await overlay.stored.claimant(id)].flatMap((row) => row?.key ?? []);
  const keys = unique(claimants, await overlay.citing(declarationsOf(id)));
  const rows = await mapAll(without(keys, [key]), (other) => overlay.row(other));
  return rows.filter((row): row is ObjectRow => row !== undefined && keepsResource(row, id));
}

/**
 * Refuses declarations of a shared group that disagree. Removing one of several declarers is shown as a detach, since
 * the group stays.
 */
export async function checkSharing(admission: Admission): Promise<void> {
  const { overlay, ports } = admission;
  for (const entry of overlay.entries.values()) {
    const { row, document, flawed } = entry;
    const id = row.progress.armId;
    if (!isShareable(id) || flawed) continue;
    // `checkScopes` refuses this object. Report no conflict, since the caller must not learn who else declares the id.
    if (!inScopes(id, ports.namespaces.scopesOf(row.manifest.metadata.namespace))) continue;
    const sharers = (await sharersOf(overlay, row)).filter(({ key }) => !overlay.entries.get(key)?.flawed);
    if (!document && sharers.length > 0) entry.action = 'detached';
    // If a stack is only leaving the object, the manifest is the stored one and there is nothing to compare.
    if (!keepsResource(row, id) || row.manifest === entry.stored?.manifest) continue;
    checkAgainstStacks(admission, entry);
    if (sharers.length > 0) await checkAgainstObjects(admission, entry, id, sharers);
  }
}

function checkAgainstStacks(admission: Admission, entry: Entry): void {
  const { row, stored } = entry;
  const { stack } = admission.options;
  const others = stack === undefined || !row.otherStacks ? [] : without(stacksOf(row), [stack]);
  if (!stored || others.length === 0) return;
  const found = disagreements(row.manifest, stored.manifest, OF_THE_OBJECT);
  report(admission, entry, found, { name: `Stack ${listed(others)}`, isKnown: true, mayOverride: true });
}

async function checkAgainstObjects(
  admission: Admission,
  entry: Entry,
  id: string,
  sharers: ObjectRow[],
): Promise<void> {
  const { overlay, options } = admission;
  const { row, stored } = entry;
  const manager = (await overlay.stored.claimant(id))?.key;
  const inRequest = sharers.filter(({ key }) => overlay.entries.has(key));
  const outside = sharers.filter(({ key }) => !overlay.entries.has(key));
  const before = [stored, ...inRequest.map(({ key }) => overlay.entries.get(key)?.stored)].filter(
    (each): each is ObjectRow => each !== undefined && keepsResource(each, id),
  );
  const leader = leaderOf([...before, ...outside], manager);
  const isInForce = !leader || disagreements(row.manifest, leader.manifest).length === 0;
  row.precedence = (leader?.precedence ?? 0) + (isInForce ? 0 : 1) || undefined;
  if (!isInForce) entry.overrides = leader;

  const rivals = [...inRequest.slice(0, 1), ...(isInForce ? [] : [leaderOf(outside, manager) ?? []].flat())];
  for (const rival of rivals) {
    const ref = parseKey(rival.key);
    const isKnown = options.caller?.mayUse(ref.namespace) ?? true;
    const name = isKnown ? `${labelOf(ref)} in namespace ${ref.namespace}` : 'Another namespace';
    const mayOverride = !inRequest.includes(rival);
    report(admission, entry, disagreements(row.manifest, rival.manifest), { name, isKnown, mayOverride });
  }
}

interface Rival {
  name: string;
  /** The caller may see the rival's name and values. */
  isKnown: boolean;
  mayOverride: boolean;
}

function report({ overlay, options }: Admission, entry: Entry, found: Disagreement[], rival: Rival): void {
  const shown = (value: Json | undefined): string =>
    value === undefined ? 'nothing' : JSON.stringify(value).slice(0, MOST_SHOWN_LENGTH);
  for (const { path, ours, theirs } of found) {
    const field = formatPath(path);
    // A caller with no access to the other namespace may not weaken the policy that keeps the group from being deleted.
    const weakensGuard = !rival.isKnown && path.at(-1) === ANNOTATIONS.policy && ours !== 'detach-on-delete';
    const mayOverride = rival.mayOverride && field !== LOCATION && !weakensGuard;
    const values = rival.isKnown ? `${shown(theirs)} for ${field}, not ${shown(ours)}` : `another value for ${field}`;
    const message = `${rival.name} declares this resource group too, with ${values}.`;
    const override = mayOverride ? ' To change it for all that share the group, pass takeOver (--take-over).' : '';
    const remark =
      mayOverride && options.takeOver
        ? { severity: 'warning' as const, fix: 'Have it changed there too. Until then it is refused there.' }
        : { fix: `Declare it in the same way, or give this one the reconcile policy skip.${override}` };
    overlay.report(entry, path, { code: DISAGREES, message, ...remark });
  }
}

/**
 * Removes one stack from an object that other stacks declare too. False if no other stack does, so the object is to be
 * removed.
 */
export function leaveStack({ overlay }: Admission, stored: ObjectRow, leaving: string | undefined): boolean {
  const [stack, ...others] = without(stacksOf(stored), leaving === undefined ? [] : [leaving]);
  if (!stored.otherStacks || stack === undefined) return false;
  const otherStacks = others.length > 0 ? others : undefined;
  const row = { ...stored, stack, otherStacks, revision: UNNUMBERED, progress: { ...stored.progress } };
  const entry: Entry = { row, stored, action: 'unchanged', document: documentOf(row.manifest) };
  overlay.entries.set(row.key, entry);
  if (row.progress.armId && row.progress.claimed) overlay.claim(row.progress.armId, row.key);
  overlay.report(entry, ['metadata', 'name'], {
    severity: 'warning',
    code: 'StillShared',
    message: `It leaves stack ${leaving}, and stays, since stack ${listed(stacksOf(row))} declares it too.`,
    fix: 'It goes when the last of them lets go.',
  });
  return true;
}

/**
 * The objects that a delete request really removes, of those that it names. With `stack`, an object that other stacks
 * declare too only leaves that stack.
 */
export function releaseFor(admission: Admission, rows: readonly ObjectRow[], stack: string | undefined): ObjectRow[] {
  return rows.filter((row) => {
    const [label, stacks] = [labelOf(parseKey(row.key)), stacksOf(row)];
    if (stack === undefined ? !row.otherStacks : stacks.includes(stack)) return !leaveStack(admission, row, stack);
    const remark =
      stack === undefined
        ? {
            code: 'InAnotherStack',
            message: `${label} is shared by the stacks ${listed(stacks)}.`,
            fix: 'Say which of them lets go of it, with stack (--stack).',
          }
        : {
            severity: 'warning' as const,
            code: 'NotInStack',
            message: `${label} is not in stack ${stack}, and is left.`,
            fix: 'To delete it whatever its stack, leave stack (--stack) out.',
          };
    admission.overlay.report({ row }, ['metadata', 'name'], remark);
    return false;
  });
}
