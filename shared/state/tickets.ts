// The queue of requests that wait for a namespace, in order of arrival. Tickets only provide fairness: the heads still
// serialize requests if two both believe that they are first.
import { mapAll, type Address, type Ports, type Store } from '../model/index.ts';
import { FORMAT } from './rows.ts';
import { timeKey } from './schedule.ts';

/** A request has the same key in each of its namespaces, so two can never wait for each other. */
export interface Ticket {
  key: string;
  namespaces: readonly string[];
}

interface TicketRow {
  format: number;
  until: number;
}

function addressOf(namespace: string, key: string): Address {
  return { table: 'control', partition: `tickets:${namespace}`, key };
}

export function newTicket({ clock, random }: Ports, namespaces: readonly string[]): Ticket {
  return { key: `${timeKey(clock.now())}|${random.uuid()}`, namespaces };
}

export async function writeTicket(store: Store, { key, namespaces }: Ticket, until: number): Promise<void> {
  const row: TicketRow = { format: FORMAT, until };
  await mapAll(namespaces, (namespace) => store.put(addressOf(namespace, key), row));
}

export async function removeTicket(store: Store, { key, namespaces }: Ticket): Promise<void> {
  await mapAll(namespaces, (namespace) => store.remove(addressOf(namespace, key)));
}

/** How many requests are ahead of this ticket. Also removes expired tickets. */
export async function countAhead({ store, clock }: Ports, { key }: Ticket, namespace: string): Promise<number> {
  const { table, partition } = addressOf(namespace, key);
  const ahead = await store.list<TicketRow>(table, partition, { before: key });
  const lapsed = ahead.filter(({ value }) => value.until <= clock.now());
  await mapAll(lapsed, (row) => store.remove(addressOf(namespace, row.key), row.etag));
  return ahead.length - lapsed.length;
}
