"""An at-least-once consumer on kafka-python.

It iterates, and automatic commits cover only the records that the loop has finished with. With --poll it calls
poll() with a short timeout instead, which in 3.0.13 can stall the member for good: see conformance/findings.
"""

import contextlib
import logging
import signal
import sys
import time

from kafka import ConsumerRebalanceListener, KafkaConsumer, OffsetAndMetadata, TopicPartition
from kafka.coordinator.assignors.cooperative_sticky import CooperativeStickyAssignor
from kafka.coordinator.assignors.range import RangePartitionAssignor
from kafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor
from kafka.coordinator.assignors.sticky.sticky_assignor import StickyPartitionAssignor
from kafka.errors import KafkaError, KafkaTimeoutError

import contract as c

ASSIGNORS = {
    "eager/range": RangePartitionAssignor,
    "eager/roundrobin": RoundRobinPartitionAssignor,
    "eager/sticky": StickyPartitionAssignor,
    "cooperative/cooperative-sticky": CooperativeStickyAssignor,
}


class Progress(ConsumerRebalanceListener):
    """The offsets processed in the partitions that are ours."""

    def __init__(self):
        self.offsets = {}

    def on_partitions_assigned(self, assigned):
        c.assigned(assigned)

    def on_partitions_revoked(self, revoked):
        for partition in revoked:
            self.offsets.pop(partition, None)
        c.revoked(revoked)


def report_commit(offsets, result):
    c.committed([(p, o.offset) for p, o in offsets.items()], result if isinstance(result, Exception) else None)


def configure():
    return dict(
        bootstrap_servers=c.bootstrap.split(","),
        client_id=c.name,
        group_id=c.group,
        group_instance_id=c.instance_id,
        partition_assignment_strategy=[c.assignor(ASSIGNORS)],
        auto_offset_reset="earliest",
        allow_auto_create_topics=False,
        auto_commit_interval_ms=c.commit_interval,
        default_offset_commit_callback=report_commit,
        session_timeout_ms=c.session,
        heartbeat_interval_ms=c.heartbeat,
        max_poll_interval_ms=c.rebalance_timeout,
        request_timeout_ms=c.request_timeout,
        fetch_max_wait_ms=c.fetch_wait,
        metadata_max_age_ms=c.metadata_refresh,
        retry_backoff_ms=c.backoff,
        reconnect_backoff_ms=c.backoff,
        reconnect_backoff_max_ms=4 * c.backoff,
    )


def polled(consumer):
    while True:
        for records in consumer.poll(timeout_ms=c.fetch_wait).values():
            yield from records


def read(consumer, progress):
    while True:
        try:
            for record in polled(consumer) if "--poll" in sys.argv else consumer:
                c.consumed(record.topic, record.partition, 1, record.offset, record.offset)
                progress.offsets[TopicPartition(record.topic, record.partition)] = OffsetAndMetadata(record.offset + 1, "", -1)
        except KafkaError as error:
            if not (error.retriable or isinstance(error, KafkaTimeoutError)):
                raise
            logging.warning("retrying after: %r", error)
            time.sleep(c.backoff / 1000)


def commit_last(consumer, offsets):
    try:
        consumer.commit(offsets, timeout_ms=c.session)
        report_commit(offsets, None)
    except KafkaError as error:
        report_commit(offsets, error)


def consume():
    config = configure()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    progress = Progress()
    with contextlib.suppress(KeyboardInterrupt):
        c.started()
        consumer = KafkaConsumer(**config)
        try:
            consumer.subscribe(c.topics, listener=progress)
            read(consumer, progress)
        except KeyboardInterrupt:
            # The interrupt may fall between taking a record and processing it, so the position is not safe to commit.
            if progress.offsets:
                commit_last(consumer, dict(progress.offsets))
        finally:
            consumer.close(autocommit=False)


c.main(consume)
