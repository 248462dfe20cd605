// Starts one fakebroker process for a test. Copy this file into your project.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';

// Returns a function that calls the control API.
export async function startBroker(t) {
  const args = ['serve', '--listen=:0', '--control=:0', '--until-eof'];
  const broker = spawn(process.env.FAKEBROKER ?? 'fakebroker', args, { stdio: ['pipe', 'pipe', 'inherit'] });
  t.after(() => broker.kill());
  await once(broker, 'spawn');
  const { value: ready } = await createInterface({ input: broker.stdout })[Symbol.asyncIterator]().next();
  if (!ready) throw new Error('fakebroker did not start; its standard error says why');
  const { control } = JSON.parse(ready);

  return async (method, path, body) => {
    const headers = { 'Content-Type': 'application/json' };
    const reply = await fetch(control + path, { method, headers, body: JSON.stringify(body) });
    const answer = reply.status === 204 ? null : await reply.json();
    if (!reply.ok) throw new Error(answer.error);
    return answer;
  };
}
