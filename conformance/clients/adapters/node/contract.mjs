// What the Node adapters share: settings (times in milliseconds), events and exit statuses.
import { writeSync } from 'node:fs'

function exit (status, message) {
  writeSync(2, message + '\n')
  process.exit(status)
}

function variable (name, fallback) {
  return process.env['FAKEBROKER_' + name] || fallback || exit(2, `FAKEBROKER_${name} is not set`)
}

export const bootstrap = variable('BOOTSTRAP').split(',')
export const group = variable('GROUP')
export const name = variable('NAME', 'consumer')
export const topics = variable('TOPICS', process.env.FAKEBROKER_TOPIC).split(',')
export const protocol = variable('PROTOCOL', 'eager')
export const instanceId = process.env.FAKEBROKER_INSTANCE_ID || undefined
export const session = Number(variable('SESSION_TIMEOUT_MS', '6000'))
export const heartbeat = Number(variable('HEARTBEAT_MS', '500'))
export const metadataRefresh = Number(variable('METADATA_REFRESH_MS', '1000'))
export const commitInterval = Number(variable('COMMIT_INTERVAL_MS', '500'))
export const fetchWait = Math.max(Math.floor(heartbeat / 2), 10)
export const backoff = Math.max(Math.floor(heartbeat / 4), 10)
export const rebalanceTimeout = 2 * session
export const requestTimeout = 3 * session

// Ends the program with the status that makes a runner skip the case.
export function lacks (feature) {
  exit(64, `unsupported: this library has no ${feature}`)
}

// Picks from a table keyed "protocol/assignor". Neither library has the range assignor of the classic protocol.
export function assignor (table) {
  const usual = { cooperative: 'cooperative-sticky', consumer: 'uniform' }[protocol] ?? 'roundrobin'
  const wanted = variable('ASSIGNOR', usual)
  return table[`${protocol}/${wanted}`] ?? lacks(`${protocol} protocol with the ${wanted} assignor`)
}

// Runs consume, which closes its client and then rejects with a fatal error, or resolves after its argument does.
export async function main (consume) {
  const stopped = new Promise(resolve => process.on('SIGTERM', resolve).on('SIGINT', resolve))
  emit('startup_complete')
  try {
    await consume(stopped)
  } catch (error) {
    console.error(error)
    exit(1, `fatal: ${error}`)
  }
  emit('shutdown_complete')
  process.stdout.write('', () => process.exit(0))
}

let owned = []

// Reports the change to a new assignment, a list of {topic, partitions}. Both libraries tell only the total.
export function owns (assignment) {
  const next = assignment.flatMap(({ topic, partitions }) => partitions.map(partition => ({ topic, partition })))
  const without = (a, b) => a.filter(p => !b.some(q => p.topic === q.topic && p.partition === q.partition))
  const revoked = without(owned, next)
  const assigned = without(next, owned)
  owned = next
  if (revoked.length > 0) emit('partitions_revoked', { partitions: revoked })
  if (assigned.length > 0) emit('partitions_assigned', { partitions: assigned })
}

export function consumed (topic, partition, count, first, last) {
  const summary = { topic, partition, count, minOffset: Number(first), maxOffset: Number(last) }
  emit('records_consumed', { count, partitions: [summary] })
}

export function committed (offsets, error) {
  emit('offsets_committed', {
    offsets: offsets.map(({ topic, partition, offset }) => ({ topic, partition: Number(partition), offset: Number(offset) })),
    success: !error,
    error: error?.message
  })
}

function emit (event, fields) {
  process.stdout.write(JSON.stringify({ timestamp: Date.now(), name: event, ...fields }) + '\n')
}
