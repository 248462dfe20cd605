// An at-least-once consumer on KafkaJS, which commits a batch once its handler has returned
// and restarts itself after a retriable crash.
import { setTimeout as sleep } from 'node:timers/promises'
import kafkajs from 'kafkajs'
import * as c from './contract.mjs'

const assigner = c.assignor({ 'eager/roundrobin': kafkajs.PartitionAssigners.roundRobin })
if (c.instanceId) c.lacks('static membership')

function newConsumer () {
  const retry = { initialRetryTime: c.backoff, maxRetryTime: 4 * c.backoff }
  const kafka = new kafkajs.Kafka({
    brokers: c.bootstrap,
    clientId: c.name,
    connectionTimeout: c.requestTimeout,
    requestTimeout: c.requestTimeout,
    retry,
    logLevel: kafkajs.logLevel.WARN,
    logCreator: () => ({ log }) => console.error(log.message, log.error ?? '')
  })
  const consumer = kafka.consumer({
    groupId: c.group,
    partitionAssigners: [assigner],
    allowAutoTopicCreation: false,
    sessionTimeout: c.session,
    heartbeatInterval: c.heartbeat,
    rebalanceTimeout: c.rebalanceTimeout,
    maxWaitTimeInMs: c.fetchWait,
    metadataMaxAge: c.metadataRefresh,
    retry
  })
  const { GROUP_JOIN, REBALANCING, STOP, COMMIT_OFFSETS } = consumer.events
  consumer.on(GROUP_JOIN, ({ payload }) => {
    c.owns(Object.entries(payload.memberAssignment).map(([topic, partitions]) => ({ topic, partitions })))
  })
  consumer.on(REBALANCING, () => c.owns([]))
  consumer.on(STOP, () => c.owns([]))
  consumer.on(COMMIT_OFFSETS, ({ payload }) => {
    c.committed(payload.topics.flatMap(({ topic, partitions }) => partitions.map(p => ({ topic, ...p }))))
  })
  return consumer
}

// The test that KafkaJS applies to a crash, for the steps that come before its own restarts.
function retriable (error) {
  return error.name === 'KafkaJSNumberOfRetriesExceeded' || (error.cause ? retriable(error.cause) : error.retriable)
}

async function start (consumer) {
  for (;;) {
    try {
      await consumer.connect()
      await consumer.subscribe({ topics: c.topics, fromBeginning: true })
      break
    } catch (error) {
      if (!retriable(error)) throw error
      console.error(`retrying after: ${error}`)
      await sleep(c.backoff)
    }
  }
  await consumer.run({
    autoCommitInterval: c.commitInterval,
    eachBatch: async ({ batch: { topic, partition, messages } }) => {
      if (messages.length > 0) c.consumed(topic, partition, messages.length, messages[0].offset, messages.at(-1).offset)
    }
  })
}

await c.main(async stopped => {
  const consumer = newConsumer()
  try {
    await new Promise((resolve, reject) => {
      consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || reject(payload.error))
      start(consumer).catch(reject)
      stopped.then(resolve)
    })
  } finally {
    await consumer.disconnect()
  }
})
