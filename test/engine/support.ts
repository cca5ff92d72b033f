import type { PortCall } from '../support/worker.ts';
import type { World } from '../support/world.ts';

/** The next reads of `id` get these, where undefined is a 404. */
export function staleReads(world: World, id: string, bodies: (object | undefined)[]) {
  world.intercept = async ({ method, args: [request], proceed }) => {
    const isRead = method === 'send' && request.method === 'GET' && request.url.startsWith(`${id}?`);
    if (!isRead || bodies.length === 0) return proceed();
    const body = bodies.shift();
    return { status: body ? 200 : 404, headers: {}, body: body ?? { error: { code: 'NotFound' } } };
  };
}

/** Holds up the first call that matches. The function that is returned lets it go on. */
export function holdUp(world: World, matches: (call: PortCall) => boolean) {
  let release: (() => void) | undefined;
  world.intercept = async (call) => {
    if (!release && matches(call)) await new Promise<void>((resolve) => (release = resolve));
    return call.proceed();
  };
  return () => release!();
}
