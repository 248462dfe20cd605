import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;
import sun.misc.Signal;

/**
 * An at-least-once consumer on KafkaConsumer. Automatic commits give that guarantee because every
 * record is processed before the next call to poll or close.
 */
public final class Adapter {
    private static final Map<String, String> ASSIGNORS = Map.of(
            "eager/range", "org.apache.kafka.clients.consumer.RangeAssignor",
            "eager/roundrobin", "org.apache.kafka.clients.consumer.RoundRobinAssignor",
            "eager/sticky", "org.apache.kafka.clients.consumer.StickyAssignor",
            "cooperative/cooperative-sticky", "org.apache.kafka.clients.consumer.CooperativeStickyAssignor",
            "consumer/uniform", "uniform",
            "consumer/range", "range");

    private static volatile boolean stopping;

    public static void main(String[] args) {
        // A shutdown hook would end a clean stop with status 143.
        Signal.handle(new Signal("TERM"), signal -> stopping = true);
        Signal.handle(new Signal("INT"), signal -> stopping = true);
        try {
            consume(new Settings());
        } catch (RuntimeException e) {
            Settings.exit(1, "fatal: " + e + (e.getCause() == null ? "" : ": " + e.getCause()));
        }
        Events.emit("shutdown_complete", "");
    }

    private static void consume(Settings s) {
        var consumer = new KafkaConsumer<>(configure(s), new ByteArrayDeserializer(), new ByteArrayDeserializer());
        try {
            Events.emit("startup_complete", "");
            consumer.subscribe(List.of(s.topics.split(",")), new Events());
            while (!stopping) {
                try {
                    Events.consumed(consumer.poll(Duration.ofMillis(s.fetchWait)));
                } catch (RetriableException e) {
                    System.err.println("retrying after: " + e);
                }
            }
        } finally {
            consumer.close(CloseOptions.timeout(Duration.ofMillis(s.requestTimeout)));
        }
    }

    private static Properties configure(Settings s) {
        var p = new Properties();
        p.put("bootstrap.servers", s.bootstrap);
        p.put("client.id", s.name);
        p.put("group.id", s.group);
        if (!s.instanceId.isEmpty()) {
            p.put("group.instance.id", s.instanceId);
        }
        if (s.protocol.equals("consumer")) {
            // Here the broker sets the session timeout and the heartbeat interval.
            p.put("group.protocol", "consumer");
            p.put("group.remote.assignor", s.assignor(ASSIGNORS));
        } else {
            p.put("group.protocol", "classic");
            p.put("partition.assignment.strategy", s.assignor(ASSIGNORS));
            p.put("session.timeout.ms", s.session);
            p.put("heartbeat.interval.ms", s.heartbeat);
        }
        p.put("auto.offset.reset", "earliest");
        p.put("allow.auto.create.topics", false);
        p.put("enable.auto.commit", true);
        p.put("auto.commit.interval.ms", s.commitInterval);
        p.put("interceptor.classes", "Events");
        p.put("max.poll.interval.ms", s.rebalanceTimeout);
        p.put("request.timeout.ms", s.requestTimeout);
        p.put("default.api.timeout.ms", s.requestTimeout);
        p.put("socket.connection.setup.timeout.ms", s.requestTimeout);
        p.put("fetch.max.wait.ms", s.fetchWait);
        p.put("metadata.max.age.ms", s.metadataRefresh);
        p.put("retry.backoff.ms", s.backoff);
        p.put("retry.backoff.max.ms", 4 * s.backoff);
        p.put("reconnect.backoff.ms", s.backoff);
        p.put("reconnect.backoff.max.ms", 4 * s.backoff);
        p.put("metric.reporters", ""); // JMX is slow to start
        return p;
    }
}
