"""An at-least-once consumer on kafka-python.

Automatic commits give that guarantee because every record is processed before the next poll or close.
"""

import logging
import time

from kafka import ConsumerRebalanceListener, KafkaConsumer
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


class Listener(ConsumerRebalanceListener):
    def on_partitions_assigned(self, assigned):
        c.assigned(assigned)

    def on_partitions_revoked(self, revoked):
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


def poll(consumer):
    try:
        return consumer.poll(timeout_ms=c.fetch_wait)
    except KafkaError as error:
        if not (error.retriable or isinstance(error, KafkaTimeoutError)):
            raise
        logging.warning("retrying after: %r", error)
        time.sleep(c.backoff / 1000)
        return {}


def consume():
    config = configure()
    c.started()
    consumer = KafkaConsumer(**config)
    try:
        consumer.subscribe(c.topics, listener=Listener())
        while not c.stopping:
            for p, records in poll(consumer).items():
                c.consumed(p.topic, p.partition, len(records), records[0].offset, records[-1].offset)
    finally:
        consumer.close()


c.main(consume)
