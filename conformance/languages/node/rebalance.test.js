import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Kafka, logLevel } from 'kafkajs';
import { startBroker } from './fakebroker.js';

// The application under test: here a bare consumer, on its own endpoint.
async function startWorker(call, name, seen) {
  const { brokers } = await call('POST', '/v1/clients', { name });
  const kafka = new Kafka({ brokers, logLevel: logLevel.NOTHING });
  const consumer = kafka.consumer({ groupId: 'billing', heartbeatInterval: 100, maxWaitTimeInMs: 100 });
  await consumer.subscribe({ topics: ['payments'], fromBeginning: true });
  await consumer.run({ eachMessage: async ({ message }) => seen.add(message.value.toString()) });
  return consumer;
}

test('no payment is lost when a member is evicted as it is sent records', async (t) => {
  const call = await startBroker(t);
  const seen = new Set();
  await call('POST', '/v1/topics', { name: 'payments', partitions: 4 });
  const workers = await Promise.all(['worker-1', 'worker-2'].map((name) => startWorker(call, name, seen)));
  try {
    await call('POST', '/v1/wait', { until: 'stable', group: 'billing', members: 2 });

    await call('POST', '/v1/faults', { match: { client: 'worker-1', step: 'delivered' }, effect: { expire: {} } });
    const records = Array.from({ length: 40 }, (_, n) => ({ partition: n % 4, value: `payment-${n}` }));
    await call('POST', '/v1/topics/payments/records', { records });
    await call('POST', '/v1/wait', { until: 'drained', group: 'billing' });
    await call('POST', '/v1/wait', { until: 'stable', group: 'billing', members: 2 });
    await call('POST', '/v1/wait', { until: 'decided' });

    const result = await call('GET', '/v1/check');
    assert.equal(result.verdict, 'held', result.text);
    assert.deepEqual(seen, new Set(records.map((record) => record.value)));
  } finally {
    await Promise.all(workers.map((worker) => worker.disconnect()));
  }
});
