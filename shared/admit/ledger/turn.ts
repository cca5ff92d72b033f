// Requests that share a namespace take turns in order of arrival, so that faster ones cannot starve a slow one.
import { mapAll } from '../../model/collections.ts';
import { Overloaded } from '../../model/overloaded.ts';
import type { Ports } from '../../model/ports.ts';
import { SECOND_MS } from '../../model/time.ts';
import { countAhead, newTicket, removeTicket, writeTicket, type Ticket } from '../../state/index.ts';

/** How long a request that has died holds up the others. */
const TICKET_MS = 15 * SECOND_MS;
/** The Functions host allows a call 230 s, and the request's own work is still to come. */
const LONGEST_WAIT_MS = 90 * SECOND_MS;
/** A request that hangs gives up its place after this long. */
const LONGEST_HELD_MS = 150 * SECOND_MS;
const MOST_AHEAD = 250;
const MOST_ATTEMPTS = 20;
/** About the least that one request's turn takes. */
const TURN_MS = 50;
const POLL = { leastMs: 10, mostMs: 3 * SECOND_MS };

/**
 * Runs `attempt` once no earlier request is waiting for these namespaces, and repeats it while it returns undefined.
 */
export async function inTurn<T>(
  ports: Ports,
  namespaces: readonly string[],
  attempt: () => Promise<T | undefined>,
): Promise<T> {
  const ticket = newTicket(ports, namespaces);
  const deadline = ports.clock.now() + LONGEST_WAIT_MS;
  const release = await hold(ports, ticket);
  try {
    for (let attempts = 0; attempts < MOST_ATTEMPTS; attempts++) {
      await waitForTurn(ports, ticket, deadline);
      const result = await attempt();
      if (result !== undefined) return result;
    }
    throw overloaded(ports, MOST_ATTEMPTS);
  } finally {
    await release();
  }
}

/** Writes the ticket, and keeps renewing it. Returns a function that releases it. */
async function hold({ store, clock, sleep }: Ports, ticket: Ticket): Promise<() => Promise<void>> {
  const renewUntil = clock.now() + LONGEST_HELD_MS;
  const write = (): Promise<void> => writeTicket(store, ticket, clock.now() + TICKET_MS);
  // A ticket that could not be renewed or removed lapses, which is no reason to fail its request.
  const ignore = (): void => {};
  let [isHeld, renewal] = [true, Promise.resolve()];
  const renew = async (): Promise<void> => {
    await sleep(TICKET_MS / 3);
    if (!isHeld || clock.now() >= renewUntil) return;
    await (renewal = write().catch(ignore));
    return renew();
  };
  await write();
  void renew();
  return async () => {
    isHeld = false;
    await renewal;
    await removeTicket(store, ticket).catch(ignore);
  };
}

async function waitForTurn(ports: Ports, ticket: Ticket, deadline: number): Promise<void> {
  const { clock, sleep } = ports;
  let [waitingIn, before, movedAt] = [ticket.namespaces, Infinity, clock.now()];
  for (;;) {
    const counts = await mapAll(waitingIn, (namespace) => countAhead(ports, ticket, namespace));
    const ahead = Math.max(0, ...counts);
    if (ahead === 0) return;
    if (ahead > MOST_AHEAD || clock.now() >= deadline) throw overloaded(ports, ahead);
    if (ahead < before) [before, movedAt] = [ahead, clock.now()];
    waitingIn = waitingIn.filter((_, at) => counts[at]);
    // Poll less often when far back in the queue, or when the queue has not moved for a while.
    // The clock can be set back, and a negative pause would poll without rest.
    const pauseMs = POLL.leastMs + (ahead - 1) * TURN_MS + Math.max(0, clock.now() - movedAt) / 8;
    await sleep(Math.round(Math.min(pauseMs, POLL.mostMs)));
  }
}

/** With jitter, so that those who are turned away together do not come back together. */
function overloaded({ random }: Ports, ahead: number): Overloaded {
  const retryAfterMs = (SECOND_MS + Math.min(ahead, MOST_AHEAD) * TURN_MS) * (1 + random.fraction());
  return new Overloaded('Too many other requests are waiting for the same namespace.', retryAfterMs);
}
