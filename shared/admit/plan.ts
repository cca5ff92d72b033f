import { readLive } from '../arm/answers.ts';
import { importCommand } from '../blueprints/commands.ts';
import { manifestPathOf, templateOf } from '../mapping/template.ts';
import { concealed } from '../model/conceal.ts';
import { findingAt, isError, type Finding, type Remark } from '../model/finding.ts';
import { armIdOf, documentOf, HIDDEN, labelOf, listed, mapAll, parseKey, sameId, textAt } from '../model/index.ts';
import { without, type ObjectKey, type PlannedResource, type PlanView } from '../model/index.ts';
import { destinationOf, hasOwnEndpoint, inlineIds, redact, withoutCarried } from '../diff/index.ts';
import { actorOf, armOf } from '../model/identities.ts';
import {
  describeReleased,
  HELD_ELSEWHERE,
  isResource,
  namesOf,
  preview,
  secretsOf,
  type Preview,
  type Resolved,
} from '../reconcile/index.ts';
import { detaches, isId, isSecret, lifeOf, originOf, targetOf, type ObjectRow } from '../state/index.ts';
import { combineWrites } from './plan-batches.ts';
import { othersAffectedBy, warnOfOthers } from './plan-others.ts';
import { missingInAzure } from './plan-references.ts';
import { changedAnnotations, changedKeys, foreseeOutputs } from './plan-values.ts';
import { formBatches } from './prepare/batches.ts';
import type { Entry } from './prepare/overlay.ts';
import { fixedFieldChanged } from './prepare/fixed-fields.ts';
import { likelyIdOf } from './prepare/placement.ts';
import { refuseOnErrors, type Prepared } from './prepare/prepare.ts';
import { concealedChanges } from './views/concealed-row.ts';

/** What decides an object's writes, beyond what its plan shows. It holds secrets, and is only for the digest. */
export interface Basis extends Partial<Pick<Resolved, 'secrets' | 'producers'>> {
  /** The body of every write, with nothing concealed, less the values that are not ours to set. */
  writes?: unknown[];
  /** The code of the warning, if the object is blocked or could not be read. */
  obstacle?: string;
  /** The objects outside the request that this object may cause to be written or deleted. */
  others?: ObjectKey[];
}

type Verdict = Pick<PlannedResource, 'action' | 'changes' | 'request' | 'note' | 'writes'> & {
  warning?: Remark;
  basis?: Basis;
};

const NOTHING = { changes: [], writes: [] };

/** Previews the engine's decision for each object, against Azure as it is now. */
export async function planOf(prepared: Prepared): Promise<PlanView> {
  return (await forecastOf(prepared)).plan;
}

export async function forecastOf(prepared: Prepared): Promise<{ plan: PlanView; bases: Map<ObjectKey, Basis> }> {
  const { overlay, entries } = prepared;
  const resources = entries.filter(({ row }) => isResource(row.manifest));
  // Prefetch the resources in parallel. The reader caches its responses, so the sequential previews below reuse them.
  await mapAll(
    resources,
    async ({ row: { manifest, progress } }) =>
      progress.armId &&
      readLive(armOf(prepared.ports, actorOf(manifest)), progress.armId, templateOf(manifest).apiVersion),
  );

  // Batches must be formed before the previews, which mutate each row to its predicted final state.
  const batches = await formBatches(prepared, entries);
  const findings = [...prepared.findings];
  const verdicts = new Map<Entry, Verdict>();
  // In order, since the state that one object ends in decides what the next would be sent.
  const writers = new Map<string, ObjectKey>();
  for (const entry of resources.filter(({ document }) => document)) {
    const verdict = await applyVerdict(prepared, entry, findings);
    verdicts.set(entry, withoutSecondWrite(entry.row, verdict, writers));
  }
  for (const entry of dependantsFirst(resources.filter(({ document }) => !document)))
    verdicts.set(entry, await removalVerdict(prepared, entry));

  const planned: PlannedResource[] = [];
  const bases = new Map<ObjectKey, Basis>();
  for (const entry of entries) {
    const { row, stored, action, document = documentOf(row.manifest) } = entry;
    const { warning, basis, ...verdict } = withRevival(entry, verdicts.get(entry) ?? storedVerdict(entry));
    if (warning) findings.push(findingAt(document, ['metadata', 'name'], { ...warning, severity: 'warning' }));
    const others = await othersAffectedBy(overlay, entry, verdict);
    findings.push(...warnOfOthers(entry, others));
    bases.set(row.key, { ...basis, obstacle: warning?.code, others: others.map(({ key }) => key).sort() });
    const moved = action === 'moved' && stored;
    planned.push({
      ...parseKey(row.key),
      armId: row.progress.armId,
      ...verdict,
      action: moved && verdict.action === 'none' ? 'move' : verdict.action,
      annotations: changedAnnotations(entry),
      undeclared: row.deleting ? undefined : row.progress.undeclared,
      movedFrom: moved ? labelOf(parseKey(stored.key)) : undefined,
      partOf: row.partOf && labelOf(parseKey(row.partOf)),
    });
  }
  refuseOnErrors(findings);
  combineWrites(planned, batches, findings);
  return { plan: { warnings: findings.filter((finding) => !isError(finding)), resources: planned }, bases };
}

/**
 * Drops a write that an earlier object's PUT already covers: a child that is created inline with its parent, or a group
 * that several objects declare. `writers` maps each lower-case id planned so far to the object that writes it.
 */
function withoutSecondWrite(row: ObjectRow, verdict: Verdict, writers: Map<string, ObjectKey>): Verdict {
  const id = row.progress.armId?.toLowerCase();
  if (verdict.writes.length === 0 || id === undefined) return verdict;
  const writer = writers.get(id);
  const note = writer && `It is written with ${namesOf([writer])}, in the same call.`;
  if (note) return { ...verdict, request: undefined, writes: [], note };
  const created = verdict.action === 'create' ? inlineIds(id, verdict.request?.body) : [];
  for (const each of [id, ...without(created, inlineIds(id, templateOf(row.manifest).draft))])
    writers.set(each, row.key);
  return verdict;
}

/**
 * Declaring an object again cancels its pending deletion. That may need no ARM write, but the plan must show it as a
 * change.
 */
function withRevival({ stored, document }: Entry, verdict: Verdict): Verdict {
  if (!document || !stored?.deleting) return verdict;
  const note = ['This calls off its deletion.', verdict.note].filter(Boolean).join(' ');
  return { ...verdict, action: verdict.action === 'none' ? 'update' : verdict.action, note };
}

/** Previews with consent assumed. Admission has checked consent, and has reported a finding if it is missing. */
function previewOf({ ports, overlay }: Prepared, row: ObjectRow): Promise<Preview> {
  const deleting = row.deleting && { ...row.deleting, consent: true };
  return preview(ports, overlay, { ...row, deleting }, likelyIdOf(templateOf(row.manifest)));
}

function dependantsFirst(removals: readonly Entry[]): Entry[] {
  const byTarget = new Map(removals.map((entry) => [targetOf(entry.row), entry]));
  const [seen, ordered] = [new Set<Entry>(), [] as Entry[]];
  const visit = (entry: Entry | undefined): void => {
    if (!entry || seen.has(entry)) return;
    seen.add(entry);
    const used = [targetOf(entry.row), ...entry.row.progress.holds].filter(isId);
    for (const id of used.flatMap((each) => [each, ...armIdOf(each).ancestors])) visit(byTarget.get(id));
    ordered.push(entry);
  };
  removals.forEach(visit);
  return ordered.reverse();
}

/** An object with no resource of its own: only what is stored changes. */
function storedVerdict(entry: Entry): Verdict {
  const { row, stored, action, document } = entry;
  if (!document) return { ...NOTHING, action: detaches(row) ? 'detach' : 'delete' };
  const shown = (of: ObjectRow | undefined, name: string): string | undefined => {
    const value = textAt(of?.manifest.data, name);
    return value !== undefined && isSecret(row.key) ? HIDDEN : value;
  };
  const changes = changedKeys(entry).map((name) => ({
    path: `data.${name}`,
    from: shown(stored, name),
    to: shown(row, name),
  }));
  return { action: action === 'created' ? 'create' : action === 'unchanged' ? 'none' : 'update', changes, writes: [] };
}

function unreadable(what: string): Remark {
  const message = `Azure would not show ${what}, so its plan rests on what is stored.`;
  return { code: 'Unreadable', message, fix: "Check the app's rights, or plan again if Azure was busy." };
}

async function removalVerdict(prepared: Prepared, { row }: Entry): Promise<Verdict> {
  const { action, read } = await previewOf(prepared, row);
  const id = row.progress.armId ?? '';
  const state = action.type === 'rest' ? action.state : undefined;
  const isUnreadable = read?.state === 'unreadable' || state?.phase === 'Retrying';
  if (!state || isUnreadable) {
    const note = row.successors && `It goes once ${namesOf(row.successors)} is Ready.`;
    const warning = isUnreadable ? unreadable(`${id} or what it holds`) : undefined;
    const { replacement } = row.progress;
    const ids = replacement && sameId(replacement.id, id) ? [replacement.temporaryId, id] : [id];
    return {
      action: 'delete',
      changes: [],
      writes: ids.map((each) => ({ method: 'DELETE', id: each })),
      note,
      warning,
    };
  }
  const { phase, reason: code, message, fix } = state;
  const verdict: Verdict = { ...NOTHING, action: code === 'Detached' ? 'detach' : 'delete', note: message };
  if (phase === 'Gone' || fix === undefined) return verdict;
  // The deletion is blocked, so treat the object as staying: it then blocks the deletion of what it uses.
  row.deleting = undefined;
  return { ...verdict, warning: { code, message, fix } };
}

async function applyVerdict(prepared: Prepared, entry: Entry, findings: Finding[]): Promise<Verdict> {
  const { overlay, ports } = prepared;
  const { row, document = documentOf(row.manifest) } = entry;
  const first = await previewOf(prepared, row);
  // Members that wait for their replacements go in writes of their own, after the rest.
  const whole = row.replacedMembers ? await previewOf(prepared, { ...row, replacedMembers: undefined }) : first;
  const { located, read, action } = first;
  const isNew = !originOf(row);
  const secrets = secretsOf(ports.cipher, row, located?.secrets);
  const sources = [located?.wanted, row.progress.applied];
  const forecasts = [first, whole].map((each) => (each.action.type === 'send' ? each.action.forecast : undefined));
  const [{ writes: early = [] } = {}, { writes: all = [], changes = [], resent = [] } = {}] = forecasts;
  const isLate = (id: string): boolean =>
    (row.replacedMembers ?? []).some((member) => sameId(id, hasOwnEndpoint(member) ? member : located?.id));
  const writes = [...early, ...all.filter(({ id }) => isLate(id))];

  const [write] = writes;
  const live = read?.state === 'found' ? read.body : undefined;
  if (read?.state !== 'unreadable')
    foreseeOutputs(
      overlay,
      row,
      live,
      sameId(write?.id, located?.id) && !write?.via ? write?.body : undefined,
      secrets,
    );
  if (write && located) findings.push(...(await missingInAzure(prepared, entry, located)));
  // Later objects are planned against this object's predicted final state.
  row.progress = first.settled;

  const { state, fixed = [] } = action.type === 'rest' ? action : {};
  for (const remark of located ? fixed.map((change) => fixedFieldChanged(change, row, located)) : [])
    findings.push(findingAt(document, manifestPathOf(row.manifest, remark.path), remark));
  const isHeld = state?.fix !== undefined && state.phase === 'Stalled' && fixed.length === 0;
  const { released } = first;
  const notes = [
    read?.state === 'unreadable' && 'Azure could not be read.',
    live && isNew && 'It exists in Azure already.',
    (state?.fix !== undefined || state?.reason === 'Drifted' || state?.reason === HELD_ELSEWHERE) && state.message,
    resent.length > 0 && `The write also carries ${listed(resent)}, as last applied.`,
    released.length > 0 && describeReleased(released),
    row.replaces && `It comes after the deletion of ${namesOf(row.replaces)}, whose place it needs.`,
  ];
  const apiVersion = located?.template.apiVersion ?? '';
  const bodies = writes.map(
    ({ id, body }) => body && withoutCarried(id, body, sameId(id, located?.id) ? located?.template.ignore : []),
  );
  return {
    action: !write ? 'none' : write.isNew && sameId(write.id, located?.id) ? 'create' : 'update',
    changes: concealedChanges(changes, secrets),
    request: write?.body && { apiVersion, body: concealed(redact(write.id, write.body, sources), secrets) },
    writes: writes.map((each) => ({ method: each.method, id: destinationOf(each) })),
    basis: { writes: bodies, secrets: located?.secrets, producers: located?.producers },
    note: notes.filter(Boolean).join(' ') || undefined,
    warning:
      read?.state === 'unreadable' || state?.phase === 'Retrying'
        ? unreadable(located?.id ?? '')
        : isHeld
          ? { code: state.reason, message: state.message, fix: state.fix ?? '' }
          : undefined,
  };
}

/** For `adoptOnly`: everything in the plan that would, or might, write to Azure. */
export function writesIn({ resources, warnings }: PlanView, { entries }: Prepared): Finding[] {
  const unread = new Set(warnings.filter(({ code }) => code === 'Unreadable').map(({ resource }) => resource));
  return resources.flatMap((planned, at) => {
    const { row, document } = entries[at] ?? {};
    if (!row || !isResource(row.manifest)) return [];
    // A blocked deletion shows no writes, but counts, since it proceeds by itself once unblocked.
    const writes =
      planned.action === 'delete'
        ? lifeOf(row) !== undefined
        : planned.writes.length > 0 || planned.writtenWith !== undefined;
    if (!writes && !unread.has(labelOf(planned))) return [];
    const change = `change ${listed(planned.changes.map(({ path }) => path))} of`;
    const what = planned.action === 'update' ? change : writes ? planned.action : 'perhaps change';
    const command = importCommand(planned.armId ?? 'ARM_ID', actorOf(row.manifest));
    return findingAt(document ?? documentOf(row.manifest), ['metadata', 'name'], {
      code: 'NotAdoptOnly',
      message: `Applying would ${what} ${planned.armId ?? labelOf(planned)}.`,
      fix: `Make the manifest say what Azure has (${command} prints that), or apply without adoptOnly.`,
    });
  });
}
