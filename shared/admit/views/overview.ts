// Only namespaces that the caller may read are loaded, so no count or chain of waits can leak anything about another.
import { resumeCommand } from '../../blueprints/commands.ts';
import { mapAll, unique } from '../../model/collections.ts';
import { Refusal } from '../../model/finding.ts';
import { parseKey } from '../../model/manifest.ts';
import { MOST_TROUBLES, type NamespaceSummary, type Verdict } from '../../model/overview.ts';
import type { Ports } from '../../model/ports.ts';
import type { Service } from '../../model/service.ts';
import { nearest } from '../../model/suggest.ts';
import { isoOf, MINUTE_MS } from '../../model/time.ts';
import { PHASES } from '../../model/views.ts';
import {
  covers,
  listNamespaces,
  outlineReader,
  readPauses,
  resyncTimes,
  type Outlines,
  type Pause,
} from '../../state/index.ts';
import { pauseView } from '../pause.ts';
import { requireAccess } from '../prepare/prepare.ts';
import { outlineOf, type Outline } from './outline.ts';
import { awaitedBy, isDrifted, troublesIn } from './troubles.ts';

/** How late a step must be to count as overdue, on top of the time that the sweep may take to resend a lost message. */
const OVERDUE_MS = 15 * MINUTE_MS;

export function createOverview(ports: Ports): Service['overview'] {
  const outlinesOf = outlineReader(ports.store, (row) => outlineOf(ports, row));

  return async ({ namespace }, caller) => {
    if (namespace !== undefined) requireAccess(caller, [namespace]);
    const mayRead = caller.mayUse;
    const [all, inForce, resyncs] = await Promise.all([
      listNamespaces(ports.store),
      readPauses(ports),
      resyncTimes(ports.store),
    ]);
    const readable = all.filter(mayRead);
    if (namespace !== undefined && !readable.includes(namespace)) throw noSuchNamespace(namespace, readable);
    const listed = new Set(namespace === undefined ? readable : [namespace]);

    // The cause of a wait may be in a namespace that was not asked for.
    const read = new Map<string, Outlines<Outline>>();
    for (let wanted = [...listed]; wanted.length > 0;) {
      await mapAll(wanted, async (name) => read.set(name, await outlinesOf(name)));
      const awaited = wanted.flatMap((name) => [...(read.get(name)?.objects.values() ?? [])].flatMap(awaitedBy));
      wanted = unique(awaited.map((key) => parseKey(key).namespace)).filter((name) => mayRead(name) && !read.has(name));
    }

    const now = ports.clock.now();
    const objects = new Map([...read.values()].flatMap((outlines) => [...outlines.objects]));
    const found = troublesIn({ objects, listed, mayRead, now });
    // A namespace can be paused before it holds anything.
    const pauses = inForce.filter(
      (pause) =>
        pause.namespace === undefined || (namespace ? pause.namespace === namespace : mayRead(pause.namespace)),
    );
    const summaries = [...read].flatMap(([name, outlines]) => {
      const troubles = found.filter(({ namespaces }) => namespaces.has(name)).length;
      const overdueSince = overdueIn(ports, outlines, resyncs.get(name));
      return listed.has(name) ? [{ name, ...countsOf(outlines, pauses), troubles, overdueSince }] : [];
    });
    return {
      at: isoOf(now),
      verdict: verdictOf(summaries),
      namespaces: summaries.sort((a, b) => Math.sign(b.troubles) - Math.sign(a.troubles) || (a.name < b.name ? -1 : 1)),
      troubles: found.slice(0, MOST_TROUBLES).map(({ trouble }) => trouble),
      troubleCount: found.length,
      pauses: pauses.map((pause) => ({ ...pauseView(pause), command: resumeCommand(pause) })),
    };
  };
}

function verdictOf(namespaces: readonly NamespaceSummary[]): Verdict {
  if (namespaces.some(({ overdueSince }) => overdueSince)) return 'overdue';
  if (namespaces.some(({ troubles }) => troubles > 0)) return 'trouble';
  return namespaces.some(({ unreadable }) => unreadable > 0) ? 'unknown' : 'ok';
}

/** A deferred object is not due for a day, so a backlog there shows only as a late resync. Both times are checked. */
function overdueIn({ clock, timing }: Ports, { objects }: Outlines<Outline>, resyncAt = Infinity): string | undefined {
  const earliest = [...objects.values()].reduce((least, { dueAt }) => Math.min(least, dueAt), resyncAt);
  return clock.now() - earliest > OVERDUE_MS + 2 * timing.sweepGraceMs ? isoOf(earliest) : undefined;
}

function countsOf(
  { objects, unreadable }: Outlines<Outline>,
  pauses: readonly Pause[],
): Pick<NamespaceSummary, 'objects' | 'counts' | 'unreadable'> {
  const counts = Object.fromEntries([...PHASES, 'Drifted'].map((name) => [name, 0])) as NamespaceSummary['counts'];
  for (const outline of objects.values()) {
    const { row, state } = outline;
    counts[state.phase === 'Ready' && pauses.some((pause) => covers(pause, row)) ? 'Paused' : state.phase]++;
    if (row.deleting && state.phase !== 'Deleting') counts.Deleting++;
    if (isDrifted(outline)) counts.Drifted++;
  }
  return { objects: objects.size, counts, unreadable };
}

function noSuchNamespace(namespace: string, readable: string[]): Refusal {
  const meant = nearest(namespace, readable);
  return Refusal.of(404, {
    code: 'NoSuchNamespace',
    message: `There is no namespace ${namespace}: nothing has been applied to it.`,
    fix: meant ? `Did you mean ${meant}?` : 'Run plumbline status, which lists the namespaces.',
  });
}
