import type { ObjectKey, Queue } from '../model/index.ts';
import type { Engine } from './engine.ts';
import { runStep } from './run.ts';

/**
 * Runs a step, and also the step of the first object that it enqueues. That object skips the queue, so a dependency
 * chain is not held up by other work. Its row is already due, so after a crash the sweep sends its message.
 */
export async function runStepAndNext(engine: Engine, key: ObjectKey, deliveredAt?: number): Promise<void> {
  const { ports } = engine;
  let next: Promise<PromiseSettledResult<void>[]> | undefined;
  const queue: Queue = {
    reply: (...args) => ports.queue.reply(...args),
    ping: () => ports.queue.ping(),
    async wake(wakeups) {
      const kept = next ? undefined : wakeups.find((each) => each.at === undefined && each.key !== key);
      if (kept) next = Promise.allSettled([runOrSend(engine, kept.key)]);
      const others = wakeups.filter((each) => each !== kept);
      if (others.length > 0) await ports.queue.wake(others);
    },
  };
  const own = await Promise.allSettled([runStep({ ...engine, ports: { ...ports, queue } }, key, deliveredAt)]);
  for (const result of [...own, ...((await next) ?? [])]) if (result.status === 'rejected') throw result.reason;
}

/**
 * If the inline step fails, send its message after all: redelivering the current message would not reach that object.
 */
async function runOrSend(engine: Engine, key: ObjectKey): Promise<void> {
  const { queue, telemetry } = engine.ports;
  try {
    await runStep(engine, key);
  } catch (error) {
    telemetry.log('warn', 'step.requeued', { key, message: String(error).slice(0, 500) });
    await queue.wake([{ key }]);
  }
}
