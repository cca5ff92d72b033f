import type { ActivityEntry, ListFilter, Page, RequestSummary } from './activity.ts';
import type { HandOverView } from './hand-over.ts';
import type { Manifest } from './manifest.ts';
import type { Overview } from './overview.ts';
import type { HistoryEntry, ObjectView, PauseScope, PauseView, PlanView, RequestView } from './views.ts';

export interface Caller {
  /** For history. */
  name: string;
  /** Whether the caller may do this in a namespace. Manifests name their own, so admission asks for each. */
  mayUse: (namespace: string) => boolean;
}

/** Consent to the deletions that need it: items are `Kind/name`, with the kind as people type it, or `all`. */
export type AllowDelete = readonly string[];

/** What ties a request to its review. */
export interface Review {
  /** A plan's digest. The request is refused unless it would do what that plan showed. */
  expect?: string;
  /** Why the change is made. */
  message?: string;
  /** A commit, or an http or https link. */
  source?: string;
}

export interface DeleteOptions extends Review {
  detach?: boolean;
  /** Objects that are not stored are a 404 without it. */
  ignoreMissing?: boolean;
  /** Only this stack's objects go. A resource group that other stacks declare too only leaves it. */
  stack?: string;
  allowDelete?: AllowDelete;
}

export interface Submission extends Review {
  /** Manifests, as text or as the JSON that the Functions host has already parsed. */
  body: string | object;
  caller: Caller;
  /** For manifests that name none. */
  namespace?: string;
  stack?: string;
  prune?: boolean;
  takeOver?: boolean;
  /** Refuse if anything would be written to Azure. */
  adoptOnly?: boolean;
  /** Refuse the documents that would be skipped. */
  strict?: boolean;
  allowDelete?: AllowDelete;
  idempotencyKey?: string;
  /** `namespaces`: those that whoever gets the reply may know of. Absent: all. */
  reply?: { queue: string; correlationId?: string; namespaces?: readonly string[] };
}

/** `kind` is as people type it: any letter case, singular or plural, with `.group` where that is needed. */
export interface ObjectName {
  namespace: string;
  kind: string;
  name: string;
}

/** What Azure said of one change, whatever schema carried it. */
export interface ResourceEvent {
  armId: string;
  action: 'write' | 'delete' | 'action';
  succeeded: boolean;
  correlationId?: string;
  caller?: string;
  /** By Azure's clock. */
  at?: number;
}

/** Everything that Plumbline does for its triggers. A call that is turned down throws a `Refusal`. */
export interface Service {
  submit(submission: Submission): Promise<RequestView>;
  plan(submission: Submission): Promise<PlanView>;
  request(id: string, caller: Caller): Promise<RequestView>;
  /** Also takes what the objects own. */
  delete(objects: ObjectName[], caller: Caller, options?: DeleteOptions): Promise<RequestView>;
  /** What `delete` would do. Consent that is missing is a warning here, so that the caller sees what needs it. */
  planDelete(objects: ObjectName[], caller: Caller, options?: DeleteOptions): Promise<PlanView>;
  /** `recreate` makes a data store anew after it was deleted outside. */
  reconcile(object: ObjectName, caller: Caller, options?: { recreate?: boolean }): Promise<RequestView>;

  /** These two cover the namespaces that the caller may use, and tell nothing of others. */
  requests(filter: ListFilter, caller: Caller): Promise<Page<RequestSummary>>;
  activity(filter: ListFilter, caller: Caller): Promise<Page<ActivityEntry>>;
  /** So does this. */
  overview(filter: { namespace?: string }, caller: Caller): Promise<Overview>;
  namespaces(): Promise<string[]>;
  list(
    namespace: string,
    query?: { kind?: string; stack?: string; next?: string; limit?: number },
  ): Promise<{ items: ObjectView[]; next?: string }>;
  /** A Secret's values are hidden. */
  get(object: ObjectName): Promise<ObjectView>;
  /** Oldest first. It outlives the object for a while. */
  history(object: ObjectName): Promise<HistoryEntry[]>;
  /** For an AzureCluster that is Ready. */
  handOver(object: ObjectName): Promise<HandOverView>;
  /** A Secret's data, or a cluster's `kubeconfig`, in base64. Each read is recorded in the object's history. */
  secrets(object: ObjectName, caller: Caller, options?: { admin?: boolean }): Promise<Record<string, string>>;
  import(namespace: string, armId: string, credential?: string): Promise<{ manifests: Manifest[]; warnings: string[] }>;

  pause(scope: PauseScope, caller: Caller, options?: { forMs?: number; reason?: string }): Promise<PauseView>;
  resume(scope: PauseScope, caller: Caller): Promise<void>;
  pauses(): Promise<PauseView[]>;

  /** Throws unless the table and the queue answer. */
  health(): Promise<void>;
  /** `deliveredAt` is the broker's time, which decides whether a scheduled message is early. */
  step(key: string, deliveredAt?: number): Promise<void>;
  resourceChanged(event: ResourceEvent): Promise<void>;
  sweep(): Promise<void>;
}
