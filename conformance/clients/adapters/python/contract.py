"""What the Python adapters share: settings (times in milliseconds), events and exit statuses."""

import json
import logging
import os
import signal
import sys
import time


def _exit(status, message):
    print(message, file=sys.stderr)
    sys.exit(status)


def _variable(name, fallback=None):
    return os.environ.get("FAKEBROKER_" + name) or fallback or _exit(2, f"FAKEBROKER_{name} is not set")


bootstrap = _variable("BOOTSTRAP")
group = _variable("GROUP")
name = _variable("NAME", "consumer")
topics = _variable("TOPICS", os.environ.get("FAKEBROKER_TOPIC")).split(",")
protocol = _variable("PROTOCOL", "eager")
instance_id = os.environ.get("FAKEBROKER_INSTANCE_ID") or None
session = int(_variable("SESSION_TIMEOUT_MS", "6000"))
heartbeat = int(_variable("HEARTBEAT_MS", "500"))
metadata_refresh = int(_variable("METADATA_REFRESH_MS", "1000"))
commit_interval = int(_variable("COMMIT_INTERVAL_MS", "500"))
fetch_wait = max(heartbeat // 2, 10)
backoff = max(heartbeat // 4, 10)
rebalance_timeout = 2 * session
request_timeout = 3 * session

stopping = False


def assignor(table):
    """Picks from a table keyed "protocol/assignor", or exits with the status that skips a case."""
    usual = {"cooperative": "cooperative-sticky", "consumer": "uniform"}.get(protocol, "range")
    wanted = _variable("ASSIGNOR", usual)
    return table.get(f"{protocol}/{wanted}") or _exit(
        64, f"unsupported: this library has no {protocol} protocol with the {wanted} assignor"
    )


def main(consume):
    """Runs consume, which closes its client and then raises a fatal error, or returns once `stopping` is set."""

    def stop(*_):
        global stopping
        stopping = True

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGINT, stop)
    logging.basicConfig(level=logging.WARNING)
    try:
        consume()
    except Exception as error:
        logging.exception("the consumer failed")
        _exit(1, f"fatal: {error!r}")
    _emit("shutdown_complete")


def started():
    _emit("startup_complete")


def assigned(partitions):
    _emit("partitions_assigned", partitions=[_entry(p) for p in partitions])


def revoked(partitions):
    _emit("partitions_revoked", partitions=[_entry(p) for p in partitions])


def consumed(topic, partition, count, first, last):
    summary = {"topic": topic, "partition": partition, "count": count, "minOffset": first, "maxOffset": last}
    _emit("records_consumed", count=count, partitions=[summary])


def committed(offsets, error=None):
    """Takes pairs of a partition and its offset."""
    entries = [_entry(p, offset=offset) for p, offset in offsets]
    if entries:
        failure = {"error": str(error)} if error else {}
        _emit("offsets_committed", offsets=entries, success=not error, **failure)


def _entry(p, **fields):
    return {"topic": p.topic, "partition": p.partition, **fields}


def _emit(event, **fields):
    # One write, because some libraries call back from a thread of their own.
    sys.stdout.write(json.dumps({"timestamp": time.time_ns() // 1_000_000, "name": event, **fields}) + "\n")
    sys.stdout.flush()
