// Prepares a namespace for checking a request: builds its index if needed, and finishes any half-applied request.
import { mapAll } from '../../model/collections.ts';
import type { Ports, Store, Stored } from '../../model/ports.ts';
import {
  entriesBeyond,
  headAt,
  pageOfRows,
  readHead,
  upgradeInstallation,
  writeHead,
  writeIndex,
  type Bases,
  type Head,
} from '../../state/index.ts';
import { finishPending } from './finish.ts';

const INDEXED_AT_ONCE = 1000;

/** `isTableNew`: no request has been accepted in any namespace. Nothing is written for a namespace that is empty. */
export async function settleHeads(
  ports: Ports,
  namespaces: readonly string[],
): Promise<{ bases: Bases; isTableNew: boolean }> {
  const finishing = new Map<string, Promise<void>>();
  const finish: Finish = (pending) => {
    const finished = finishing.get(pending.attempt) ?? finishPending(ports, pending);
    finishing.set(pending.attempt, finished);
    return finished;
  };
  const numbers = await mapAll(namespaces, (namespace) => settleHead(ports, namespace, finish));
  return {
    bases: new Map(namespaces.map((namespace, at) => [namespace, numbers[at] ?? 0])),
    isTableNew: numbers.includes(undefined),
  };
}

/** Finishes a request once, however many of the heads name it. */
type Finish = (pending: NonNullable<Head['pending']>) => Promise<void>;

/** Answers the head's number; undefined in a table that has never been used. */
async function settleHead({ store }: Ports, namespace: string, finish: Finish): Promise<number | undefined> {
  for (;;) {
    const head = await readHead(store, namespace);
    if (head?.value.indexedTo !== undefined) {
      await indexPage(store, namespace, head);
    } else if (head) {
      if (head.value.pending) await finish(head.value.pending);
      return head.value.number;
    } else {
      const installation = await upgradeInstallation(store);
      for (const pending of installation?.pending ?? [])
        if (pending.namespaces.includes(namespace)) await finish(pending);
      if ((await pageOfRows(store, namespace, { limit: 1 })).length === 0) return installation?.number;
      await writeHead(store, namespace, { ...headAt(installation?.number ?? 0), indexedTo: '' }, undefined);
    }
  }
}

/**
 * Indexes one page of objects that an earlier release or a restore stored. The head records the position, so any
 * instance can continue.
 */
async function indexPage(store: Store, namespace: string, { value: head, etag }: Stored<Head>): Promise<void> {
  const page = await pageOfRows(store, namespace, { after: head.indexedTo || undefined, limit: INDEXED_AT_ONCE });
  const rows = page.flatMap(({ row }) => row ?? []);
  await writeIndex(
    store,
    rows.flatMap((row) => entriesBeyond(row).map((entry) => ({ ...entry, revision: row.revision }))),
  );
  await writeHead(store, namespace, { ...head, indexedTo: page[INDEXED_AT_ONCE - 1]?.key }, etag);
}
