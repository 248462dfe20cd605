"""An at-least-once consumer on aiokafka: it commits what it has processed, at intervals and before a revocation."""

import asyncio
import logging
import time

from aiokafka import AIOKafkaConsumer, ConsumerRebalanceListener
from aiokafka.coordinator.assignors.range import RangePartitionAssignor
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from aiokafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor
from aiokafka.errors import CommitFailedError, KafkaError

import contract as c

ASSIGNORS = {
    "eager/range": RangePartitionAssignor,
    "eager/roundrobin": RoundRobinPartitionAssignor,
    "eager/sticky": StickyPartitionAssignor,
}


class Progress(ConsumerRebalanceListener):
    """The offsets that are processed and not yet committed."""

    def __init__(self, consumer):
        self.consumer = consumer
        self.offsets = {}
        self.committing = asyncio.Lock()

    async def commit(self):
        # commit() retries inside, so without the lock an older call could land after a newer one.
        async with self.committing:
            offsets = dict(self.offsets)
            if not offsets:
                return
            try:
                await self.consumer.commit(offsets)
            except CommitFailedError as error:  # the group has moved on, and the consumer rejoins
                c.committed(offsets.items(), error)
                return
            c.committed(offsets.items())
            self.offsets = {p: offset for p, offset in self.offsets.items() if offset != offsets.get(p)}

    async def on_partitions_revoked(self, revoked):
        try:
            await self.commit()
        finally:
            self.offsets = {}
            c.revoked(revoked)

    async def on_partitions_assigned(self, assigned):
        c.assigned(assigned)


def new_consumer():
    return AIOKafkaConsumer(
        bootstrap_servers=c.bootstrap.split(","),
        client_id=c.name,
        group_id=c.group,
        group_instance_id=c.instance_id,
        partition_assignment_strategy=[c.assignor(ASSIGNORS)],
        auto_offset_reset="earliest",
        enable_auto_commit=False,
        session_timeout_ms=c.session,
        heartbeat_interval_ms=c.heartbeat,
        rebalance_timeout_ms=c.rebalance_timeout,
        request_timeout_ms=c.request_timeout,
        fetch_max_wait_ms=c.fetch_wait,
        consumer_timeout_ms=c.fetch_wait,
        metadata_max_age_ms=c.metadata_refresh,
        retry_backoff_ms=c.backoff,
    )


async def read(consumer, progress):
    due = 0
    while not c.stopping:
        for p, records in (await consumer.getmany(timeout_ms=c.fetch_wait)).items():
            c.consumed(p.topic, p.partition, len(records), records[0].offset, records[-1].offset)
            progress.offsets[p] = records[-1].offset + 1
        if time.monotonic() >= due:
            await progress.commit()
            due = time.monotonic() + c.commit_interval / 1000
    await progress.commit()


async def retry(step):
    """Awaits step until it succeeds, raises an error that is not retriable, or the program is stopped."""
    while not c.stopping:
        try:
            return await step()
        except KafkaError as error:
            if not error.retriable:
                raise
            logging.warning("retrying after: %r", error)
            await asyncio.sleep(c.backoff / 1000)


async def consume():
    async def session():
        # A consumer that failed to start cannot be started again.
        consumer = new_consumer()
        progress = Progress(consumer)
        consumer.subscribe(c.topics, listener=progress)
        try:
            await consumer.start()
            await retry(lambda: read(consumer, progress))
        finally:
            owned = consumer.assignment()
            await consumer.stop()  # this does not call the listener
            c.revoked(owned)

    c.assignor(ASSIGNORS)
    c.started()
    await retry(session)


c.main(lambda: asyncio.run(consume()))
