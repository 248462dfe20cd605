package example;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.FutureTask;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RebalanceTest {
    @ParameterizedTest
    @ValueSource(strings = {"classic", "consumer"})
    void noPaymentIsLostWhenTheCoordinatorFailsOverDuringACommit(String protocol) throws Exception {
        Set<String> seen = ConcurrentHashMap.newKeySet();
        try (var broker = new FakeBroker()) {
            broker.post("/v1/topics", """
                    {"name": "payments", "partitions": 4}""");
            try (var first = new Worker(broker, "worker-1", protocol, seen);
                    var second = new Worker(broker, "worker-2", protocol, seen)) {
                broker.post("/v1/wait", """
                        {"until": "stable", "group": "billing", "members": 2}""");

                broker.post("/v1/faults", """
                        {"match": {"step": "committing"}, "effect": {"move_coordinator": {"loading": "300ms"}}}""");
                broker.post("/v1/topics/payments/records", """
                        {"count": 100}""");
                broker.post("/v1/wait", """
                        {"until": "drained", "group": "billing"}""");
                broker.post("/v1/wait", """
                        {"until": "decided"}""");

                var result = broker.get("/v1/check");
                assertEquals("held", result.get("verdict").asText(), result.get("text").asText());
            }
        }
        assertEquals(100, seen.size());
    }

    /** The application under test: here a bare consumer, on its own endpoint. */
    private static final class Worker implements AutoCloseable {
        private volatile boolean stopping;
        private final FutureTask<Void> loop;

        Worker(FakeBroker broker, String name, String protocol, Set<String> seen) throws Exception {
            var endpoint = broker.post("/v1/clients", "{\"name\": \"%s\"}".formatted(name));
            Map<String, Object> settings = Map.of(
                    "bootstrap.servers", endpoint.get("bootstrap").asText(),
                    "group.id", "billing",
                    "group.protocol", protocol,
                    "auto.offset.reset", "earliest",
                    "auto.commit.interval.ms", 100,
                    "fetch.max.wait.ms", 100);
            loop = new FutureTask<>(() -> {
                try (var consumer = new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
                    consumer.subscribe(List.of("payments"));
                    while (!stopping) {
                        consumer.poll(Duration.ofMillis(50)).forEach(record -> seen.add(record.value()));
                    }
                }
            }, null);
            new Thread(loop).start();
        }

        @Override
        public void close() throws Exception {
            stopping = true;
            loop.get();
        }
    }
}
