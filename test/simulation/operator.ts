// Someone who pauses parts of the estate for a while.
import { Refusal } from '../../shared/model/finding.ts';
import type { Service } from '../../shared/model/service.ts';
import { SECOND, TESTER, type World } from '../support/world.ts';
import type { Dice } from './dice.ts';
import type { Node } from './graph.ts';

export class Operator {
  constructor(
    private readonly world: World,
    private readonly dice: Dice,
    private readonly nodes: Node[],
    private readonly trace?: (line: string) => void,
  ) {}

  /** Every pause has been lifted, or is to run out by itself, when this ends. */
  async run(pauses: number) {
    const { world, dice } = this;
    for (let made = 0; made < pauses; made++) {
      await world.stage.sleep(dice.upTo(10 * SECOND));
      const { kind, name } = dice.pick(this.nodes);
      const scope = dice.pick([{}, { namespace: 'default' }, { namespace: 'default', object: { kind, name } }]);
      const forMs = dice.chance(0.3) ? SECOND + dice.upTo(40 * SECOND) : undefined;
      this.trace?.(`pause ${JSON.stringify(scope)} ${forMs ?? ''}`);
      await this.insist((service) => service.pause(scope, TESTER, { forMs }));
      if (forMs) continue;
      await world.stage.sleep(dice.upTo(20 * SECOND));
      this.trace?.(`resume ${JSON.stringify(scope)}`);
      await this.insist((service) => service.resume(scope, TESTER));
    }
  }

  private async insist(call: (service: Service) => Promise<unknown>) {
    for (;;) {
      try {
        return await this.world.anyWorker().call(call);
      } catch (error: any) {
        if (error instanceof Refusal && error.status === 404) return;
        if (!/table did not answer|worker died/.test(error.message)) throw error;
      }
    }
  }
}
