// Watches every write to the table and to ARM, and notes each one that breaks a promise.
import { GROUP_ID } from '../support/manifests.ts';
import type { PortCall } from '../support/worker.ts';
import { SECOND, type World } from '../support/world.ts';
import type { Rates } from './faults.ts';
import { carriesMarker, labelOf, labelsOf, markerIn, type Node, type Version } from './graph.ts';

/** How long Azure's lists and replicas can lag in a run. What others did within it cannot have been seen. */
export const LAG_MS = 3 * SECOND;

interface Track {
  row: any;
  /** The moments at which it was last Ready, and last not declared. Infinity: still. */
  readyUntil: number;
  absentUntil: number;
  unplaced?: boolean;
  lease?: { token: string; moment: number; time: number; marker: string };
}

export class Monitor {
  readonly violations: string[] = [];
  /** Ids of requests, in the order of their commits. */
  readonly commits: string[] = [];
  readonly versions = new Map<string, Version>();
  /** What others made, by lower-case id, and when. */
  readonly foreign = new Map<string, number>();
  /** Ids that were once someone else's. Adoption lasts, even if we have had to make the resource again. */
  readonly everForeign = new Set<string>();
  writes = 0;
  /** Called after each of our writes that Azure took. */
  afterWrite = (_id: string) => {};
  private readonly tracks = new Map<string, Track>();
  private readonly intents = new Map<string, { deleting: boolean; time: number }>();
  private readonly written = new Set<string | undefined>();
  /** The stored pauses, each with the moment at which it was stored. */
  private pauses = new Map<string, { pause: any; moment: number }>();
  private moment = 0;

  constructor(
    private readonly world: World,
    readonly rates: Rates,
    private readonly trace?: (line: string) => void,
  ) {}

  violate(message: string) {
    this.violations.push(message);
    this.trace?.(`VIOLATION ${message}`);
  }

  watch = async (call: PortCall) => {
    if (!call.worker.alive) return call.proceed();
    if (call.method === 'send') return this.armCall(call);
    const result = await call.proceed();
    const [address, value, batch] = call.args;
    if (call.method === 'putAll' && address === 'links')
      for (const { key, value: link } of batch.slice(0, result)) this.trace?.(`link ${key} ${link.from ?? link.key}`);
    if (call.method === 'remove' && address.table === 'links') this.trace?.(`unlink ${address.key}`);
    if (call.method === 'put' && result && address.table === 'objects') this.rowWritten(value);
    if (call.method === 'putAll' && address === 'objects')
      for (const write of batch.slice(0, result)) this.rowWritten(write.value);
    if (call.method === 'put' && result && address.key === 'head' && value.number > this.commits.length) {
      this.commits.push(value.recent.at(-1).id);
    }
    if (call.method === 'put' && result && address.partition === 'pauses') this.pausesWritten(value.pauses);
    return result;
  };

  /** While a write of ours has no answer, nobody can tell what it did from what others do. */
  isInDoubt(node: Node) {
    const since = this.world.clock.now() - this.rates.skewMs;
    return labelsOf(node).some((label) => (this.track(label).row?.doubtUntil ?? 0) > since);
  }

  private track(label: string) {
    if (!this.tracks.has(label)) this.tracks.set(label, { row: undefined, readyUntil: -1, absentUntil: Infinity });
    return this.tracks.get(label)!;
  }

  private rowWritten({ key, manifest, generation, revision, deleting, lease, due, progress }: any) {
    const label = labelOf({ kind: manifest.kind, name: manifest.metadata.name });
    const track = this.track(label);
    const { marker } = manifest.metadata.labels;
    const { phase, reason } = progress.state;
    const moment = ++this.moment;
    this.trace?.(
      `row ${label} ${marker} gen ${progress.generation}/${generation} rev ${progress.revision}/${revision}${deleting ? ' deleting' : ''} ${phase} ${reason} lease ${lease?.token.slice(0, 4) ?? '-'} due ${due && due - this.world.clock.now()} ${progress.origin ?? ''}`,
    );

    if (revision < (track.row?.revision ?? 0)) this.violate(`${label} went back to an earlier request`);
    if (lease && lease.token !== track.lease?.token)
      track.lease = { token: lease.token, moment, time: this.world.clock.now(), marker };
    const ready = phase === 'Ready' && progress.generation === generation;
    // An object whose owner comes later has no id to be found by, until it has claimed one.
    track.unplaced = !progress.armId || (track.unplaced && !progress.claimed);
    const absent = (phase === 'Gone' && deleting !== undefined) || track.unplaced;
    track.readyUntil = ready ? Infinity : Math.min(track.readyUntil, moment);
    track.absentUntil = absent ? Infinity : Math.min(track.absentUntil, moment);
    track.row = { revision, doubtUntil: progress.unconfirmed ? Infinity : progress.doubtUntil };

    const version = this.versions.get(marker)!;
    if (ready && deleting) this.violate(`${label} is Ready while it is being deleted`);
    if (ready && carriesMarker(version.node) && !this.written.has(marker))
      this.violate(`${label} is Ready at an old generation`);
    const { operation } = progress;
    if (operation && !this.intents.has(operation.correlationId)) {
      this.intents.set(operation.correlationId, { deleting: deleting !== undefined, time: track.lease!.time });
      if (operation.method === 'PUT') this.checkOrder(label, track);
      this.checkPauses(label, key, progress.armId, track);
    }
  }

  private pausesWritten(pauses: any[]) {
    const moment = ++this.moment;
    const named = pauses.map((pause) => [JSON.stringify(pause), pause] as const);
    this.pauses = new Map(named.map(([name, pause]) => [name, this.pauses.get(name) ?? { pause, moment }]));
  }

  /** A pause binds every step that begins after it. */
  private checkPauses(label: string, key: string, id: string, { lease }: Track) {
    for (const { pause, moment } of this.pauses.values()) {
      const isOver = pause.until <= this.world.clock.now() + this.rates.skewMs;
      const isInside = pause.armId && `${id}/`.toLowerCase().startsWith(`${pause.armId}/`.toLowerCase());
      if (moment < lease!.moment && !isOver && (!pause.key || pause.key === key || isInside))
        this.violate(`${label} was written while it was paused`);
    }
  }

  /** Each dependency must have been Ready at some moment of this step. One cited by id may be undeclared instead. */
  private checkOrder(label: string, { lease }: Track) {
    for (const { node, byName } of this.versions.get(lease!.marker)!.needs) {
      const { readyUntil, absentUntil } = this.track(labelOf(node));
      if (readyUntil < lease!.moment && (byName || absentUntil < lease!.moment)) {
        this.violate(`${label} was written before ${labelOf(node)} was Ready`);
      }
    }
  }

  private async armCall(call: PortCall) {
    const { method, url, headers, body } = call.args[0];
    const id = decodeURIComponent(url.split('?')[0]).toLowerCase();
    const short = id.replace(GROUP_ID.toLowerCase(), 'rg').replace('/providers/microsoft.network', '');
    const intent = this.intents.get(headers?.['x-ms-correlation-request-id']);
    const existed = method === 'GET' || this.world.arm.get(id) !== undefined;
    const pending = call.proceed();
    const { status, code } = this.world.arm.log.at(-1)!;
    this.trace?.(`arm ${method} ${short.slice(0, 70)} ${status} ${code ?? ''} ${markerIn(body) ?? ''}`);
    if (method === 'GET') return pending;

    this.writes++;
    if (!intent) this.violate(`${method} ${short} was sent before its intent was stored`);
    if (status < 300 && method === 'PUT') {
      this.written.add(markerIn(body));
      if (!existed) this.foreign.delete(id);
      this.afterWrite(id);
    }
    if (method === 'DELETE' && intent && !intent.deleting) this.violate(`${short} was deleted unasked`);
    if (method === 'DELETE' && intent && existed && status < 300) this.checkDeletion(id, short, intent.time);
    this.checkRefusal(method, id, short, code);
    return pending;
  }

  private checkDeletion(id: string, short: string, stepStartedAt: number) {
    for (const [foreign, madeAt] of this.foreign) {
      if (!`${foreign}/`.startsWith(`${id}/`)) continue;
      if (madeAt < stepStartedAt - LAG_MS) this.violate(`deleting ${short} destroyed ${foreign}, which is not ours`);
      this.foreign.delete(foreign);
    }
  }

  /** Where we always know what our own writes are doing, they never get in each other's way. */
  private checkRefusal(method: string, id: string, short: string, code: string | undefined) {
    const { stall, armError, outsiders, staleReadMs } = this.rates;
    if (!code || stall || armError || outsiders || staleReadMs) return;
    if (/AnotherOperation/.test(code)) this.violate(`${method} ${short} did not wait its turn`);
    if (!/^InUse/.test(code)) return;
    // An adopted subnet is left in Azure with its attachments, and then it is for Azure to refuse.
    const users: { id: string }[] = (this.world.arm.get(id) as any).properties.subnets ?? [];
    const adopted = users.filter((user) => this.foreign.has(user.id.toLowerCase()));
    if (adopted.length === 0 || adopted.length < users.length) this.violate(`${short} was deleted while in use`);
  }
}
