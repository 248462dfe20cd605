"""A librdkafka consumer whose first record takes this many poll intervals: slow_handler.py 1.5"""

import os
import signal
import sys
import time

from confluent_kafka import Consumer


def setting(name):
    return os.environ["FAKEBROKER_" + name]


poll_interval_ms = int(setting("REBALANCE_TIMEOUT_MS"))
config = {
    "bootstrap.servers": setting("BOOTSTRAP"),
    "group.id": setting("GROUP"),
    "auto.offset.reset": "earliest",
    "auto.commit.interval.ms": setting("COMMIT_INTERVAL_MS"),
    "max.poll.interval.ms": poll_interval_ms,
}
if setting("PROTOCOL") == "consumer":
    config["group.protocol"] = "consumer"
else:
    config["partition.assignment.strategy"] = setting("ASSIGNOR")
    config["heartbeat.interval.ms"] = setting("HEARTBEAT_MS")
    config["session.timeout.ms"] = poll_interval_ms  # librdkafka allows no longer one

signal.signal(signal.SIGTERM, lambda *_: sys.exit())
consumer = Consumer(config)
consumer.subscribe([setting("TOPIC")])
takes = float(sys.argv[1]) * poll_interval_ms / 1000
try:
    while True:
        message = consumer.poll(0.1)
        if message is not None and not message.error():
            time.sleep(takes)
            takes = 0
finally:
    consumer.close()
