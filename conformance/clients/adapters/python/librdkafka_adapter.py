"""An at-least-once consumer on librdkafka: it stores an offset after processing, and the library commits it."""

import logging

from confluent_kafka import Consumer, KafkaError, KafkaException

import contract as c

ASSIGNORS = {
    "eager/range": "range",
    "eager/roundrobin": "roundrobin",
    "cooperative/cooperative-sticky": "cooperative-sticky",
    "consumer/uniform": "uniform",
    "consumer/range": "range",
}


def configure():
    config = {
        "bootstrap.servers": c.bootstrap,
        "client.id": c.name,
        "group.id": c.group,
        "auto.offset.reset": "earliest",
        "enable.auto.offset.store": False,
        "auto.commit.interval.ms": c.commit_interval,
        "on_commit": report_commit,
        "error_cb": handle,
        "log_level": 4,
        "max.poll.interval.ms": c.rebalance_timeout,
        "socket.timeout.ms": c.request_timeout,
        "fetch.wait.max.ms": c.fetch_wait,
        "fetch.error.backoff.ms": c.backoff,
        "topic.metadata.refresh.interval.ms": c.metadata_refresh,
        "topic.metadata.propagation.max.ms": c.metadata_refresh,
        "coordinator.query.interval.ms": c.session,
        "retry.backoff.ms": c.backoff,
        "retry.backoff.max.ms": 4 * c.backoff,
        "reconnect.backoff.ms": c.backoff,
        "reconnect.backoff.max.ms": 4 * c.backoff,
    }
    if c.instance_id:
        config["group.instance.id"] = c.instance_id
    if c.protocol == "consumer":
        # Here the broker sets the session timeout and the heartbeat interval.
        return config | {"group.protocol": "consumer", "group.remote.assignor": c.assignor(ASSIGNORS)}
    return config | {
        "group.protocol": "classic",
        "partition.assignment.strategy": c.assignor(ASSIGNORS),
        "session.timeout.ms": c.session,
        "heartbeat.interval.ms": c.heartbeat,
    }


def handle(error):
    """librdkafka recovers by itself from every error that it does not call fatal."""
    if error.fatal() or error.code() == KafkaError._FATAL:
        raise KafkaException(error)
    logging.warning("carrying on after: %s", error)


def report_commit(error, partitions):
    stored = [p for p in partitions if p.offset >= 0]
    c.committed([(p, p.offset) for p in stored], error or next((p.error for p in stored if p.error), None))


def process(consumer, message):
    c.consumed(message.topic(), message.partition(), 1, message.offset(), message.offset())
    try:
        consumer.store_offsets(message)
    except KafkaException as failure:
        if failure.args[0].code() != KafkaError._STATE:  # the partition is no longer ours
            raise


def consume():
    consumer = Consumer(configure())
    try:
        c.started()
        consumer.subscribe(
            c.topics,
            on_assign=lambda _, partitions: c.assigned(partitions),
            on_revoke=lambda _, partitions: c.revoked(partitions),
        )
        while not c.stopping:
            message = consumer.poll(c.fetch_wait / 1000)
            if message is None:
                continue
            if message.error():
                handle(message.error())
            else:
                process(consumer, message)
    finally:
        consumer.close()


c.main(consume)
