import DataLoader from 'dataloader';
import { groupBy } from '../model/collections.ts';
import type { Table } from '../model/ports.ts';
import { toTransactions, type RowWrite } from './table-rows.ts';

export interface PlacedWrite extends RowWrite {
  table: Table;
  partition: string;
}

/** The new ETags in order, or a refusal. After a repeat, a refusal does not show that nothing was written. */
export type Together = { etags: string[] } | { isRepeat: boolean };

export interface Writer {
  /** The new ETag, or undefined when the condition failed. */
  one(write: PlacedWrite, isRepeat: boolean): Promise<string | undefined>;
  all(table: Table, partition: string, writes: readonly RowWrite[]): Promise<Together>;
  /** Other calls are under way, so more writes are likely to follow. */
  isBusy(): boolean;
}

const GATHER_MS = 4;

/**
 * Sends the writes that reach a partition at about the same moment as one transaction, which takes a fraction of the
 * CPU. None waits for another's call, and each keeps its own outcome.
 */
export function sharedWrites(writer: Writer): (write: PlacedWrite) => Promise<string | undefined> {
  const loader = new DataLoader<PlacedWrite, { etag: Promise<string | undefined> | undefined }>(
    async (writes) => {
      const etags = new Map<PlacedWrite, Promise<string | undefined>>();
      for (const neighbours of groupBy(writes, ({ table, partition }) => `${table}\n${partition}`).values()) {
        for (const transaction of toTransactions(neighbours)) {
          const together = sendTogether(writer, transaction);
          for (const [at, write] of transaction.entries()) {
            const etag = together.then((made) => ('etags' in made ? made.etags[at] : writer.one(write, made.isRepeat)));
            etags.set(write, etag);
          }
        }
      }
      return writes.map((write) => ({ etag: etags.get(write) }));
    },
    { cache: false, batchScheduleFn: (send) => (writer.isBusy() ? setTimeout(send, GATHER_MS) : setImmediate(send)) },
  );
  return async (write) => (await loader.load(write)).etag;
}

async function sendTogether(writer: Writer, writes: readonly PlacedWrite[]): Promise<Together> {
  const [first] = writes;
  return first && writes.length > 1 ? writer.all(first.table, first.partition, writes) : { isRepeat: false };
}
