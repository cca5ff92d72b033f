import { ArmSimulator } from '../../sandbox/arm/simulator.ts';
import { ManualClock } from './memory.ts';

const settleMicrotasks = () => new Promise((resolve) => setImmediate(resolve));

/** So that a loop which never waits fails its test or seed, instead of hanging it. */
const MOST_ROUNDS_AT_ONE_TIME = 100_000;

export interface Actor {
  /** Starts whatever is due. True if it started anything. */
  act(): boolean;
  nextAt(): number | undefined;
}

/** Simulated time, with Azure on it. Nothing here reads a real clock, so a seed replays a run exactly. */
export class Stage {
  readonly clock = new ManualClock();
  readonly arm: ArmSimulator;
  readonly actors: Actor[] = [];
  /** An event was delivered, so its handlers must run before time moves on. */
  private heard = false;
  private timers: { at: number; wake: () => void }[] = [];

  constructor(seed: number, settings: object = {}) {
    this.arm = new ArmSimulator({ now: () => this.clock.now(), seed, ...settings });
    this.arm.onEvent(() => (this.heard = true));
  }

  sleep(ms: number): Promise<void> {
    return new Promise((wake) => {
      const at = this.clock.now() + ms;
      // Latest first, so that the next to fire is popped from the end.
      let [low, high] = [0, this.timers.length];
      while (low < high) {
        const middle = (low + high) >>> 1;
        if (this.timers[middle].at > at) low = middle + 1;
        else high = middle;
      }
      this.timers.splice(low, 0, { at, wake });
    });
  }

  /** Lets time pass until `done`, or for `ms`. Answers whether `done` came true. */
  async run(ms: number, done: () => boolean = () => false): Promise<boolean> {
    const end = this.clock.now() + ms;
    for (let rounds = 0; ; rounds++) {
      if (rounds > MOST_ROUNDS_AT_ONE_TIME) throw new Error('Something keeps running without letting time pass.');
      await settleMicrotasks();
      if (done()) return true;
      this.heard = false;
      this.arm.advance();
      let started = this.heard;
      while ((this.timers.at(-1)?.at ?? Infinity) <= this.clock.now()) {
        this.timers.pop()!.wake();
        started = true;
      }
      for (const actor of this.actors) started = actor.act() || started;
      if (started) continue;
      if (this.clock.now() >= end) return false;
      rounds = 0;
      const times = [end, this.timers.at(-1)?.at, this.arm.nextDueAt(), ...this.actors.map((actor) => actor.nextAt())];
      this.clock.set(Math.max(this.clock.now() + 1, Math.min(...times.map((time) => time ?? Infinity))));
    }
  }

  /** Lets time pass until a call has its answer. */
  async drive<T>(call: Promise<T>): Promise<T> {
    let done = false;
    const finish = () => (done = true);
    call.then(finish, finish);
    if (!(await this.run(24 * 3_600_000, () => done))) throw new Error('The call never finished.');
    return call;
  }
}
