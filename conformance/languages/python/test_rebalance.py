import contextlib
import threading

from confluent_kafka import Consumer


@contextlib.contextmanager
def worker(broker, name, seen):
    """Runs the application under test: here a bare KIP-848 consumer, on its own endpoint."""
    consumer = Consumer({
        "bootstrap.servers": broker.call("POST", "/v1/clients", {"name": name})["bootstrap"],
        "group.id": "billing",
        "group.protocol": "consumer",
        "auto.offset.reset": "earliest",
        "auto.commit.interval.ms": 100,
        "fetch.wait.max.ms": 100,
    })
    stop = threading.Event()

    def consume():
        consumer.subscribe(["payments"])
        while not stop.is_set():
            if (record := consumer.poll(0.05)) and not record.error():
                seen.add(record.value().decode())
        consumer.close()

    thread = threading.Thread(target=consume)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def test_new_partitions_and_a_lost_commit_reply(broker):
    seen = set()
    broker.call("POST", "/v1/topics", {"name": "payments", "partitions": 4})
    with worker(broker, "worker-1", seen), worker(broker, "worker-2", seen):
        broker.call("POST", "/v1/wait", {"until": "stable", "group": "billing", "members": 2})

        broker.call("POST", "/v1/faults", {"match": {"client": "worker-1", "step": "committing", "times": 1}, "effect": {"lose_reply": True}})
        broker.call("POST", "/v1/faults", {"effect": {"add_partitions": {"topic": "payments", "partitions": 2}}})
        records = [{"partition": n % 6, "value": f"payment-{n}"} for n in range(60)]
        broker.call("POST", "/v1/topics/payments/records", {"records": records})
        broker.call("POST", "/v1/wait", {"until": "drained", "group": "billing"})
        broker.call("POST", "/v1/wait", {"until": "decided"})

        result = broker.call("GET", "/v1/check")
        assert result["verdict"] == "held", result["text"]
    assert seen == {record["value"] for record in records}
