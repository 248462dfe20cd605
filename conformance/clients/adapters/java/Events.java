import java.util.Collection;
import java.util.Map;
import java.util.StringJoiner;
import java.util.function.Function;
import org.apache.kafka.clients.consumer.ConsumerInterceptor;
import org.apache.kafka.clients.consumer.ConsumerRebalanceListener;
import org.apache.kafka.clients.consumer.ConsumerRecords;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;

/**
 * Prints VerifiableConsumer's events. As an interceptor it hears of the automatic commits that
 * succeed. The only text in an event is a topic name, whose legal characters need no escaping.
 */
public final class Events implements ConsumerRebalanceListener, ConsumerInterceptor<byte[], byte[]> {
    static void emit(String name, String fields) {
        System.out.println("{\"timestamp\":" + System.currentTimeMillis() + ",\"name\":\"" + name + "\"" + fields + "}");
    }

    static void consumed(ConsumerRecords<byte[], byte[]> records) {
        if (records.isEmpty()) {
            return;
        }
        emit("records_consumed", ",\"count\":" + records.count() + ",\"partitions\":" + list(records.partitions(), p -> {
            var batch = records.records(p);
            return ",\"count\":" + batch.size() + ",\"minOffset\":" + batch.get(0).offset()
                    + ",\"maxOffset\":" + batch.get(batch.size() - 1).offset();
        }));
    }

    @Override
    public void onPartitionsAssigned(Collection<TopicPartition> partitions) {
        emit("partitions_assigned", ",\"partitions\":" + list(partitions, p -> ""));
    }

    @Override
    public void onPartitionsRevoked(Collection<TopicPartition> partitions) {
        emit("partitions_revoked", ",\"partitions\":" + list(partitions, p -> ""));
    }

    @Override
    public void onCommit(Map<TopicPartition, OffsetAndMetadata> offsets) {
        if (!offsets.isEmpty()) {
            emit("offsets_committed",
                    ",\"success\":true,\"offsets\":" + list(offsets.keySet(), p -> ",\"offset\":" + offsets.get(p).offset()));
        }
    }

    @Override
    public ConsumerRecords<byte[], byte[]> onConsume(ConsumerRecords<byte[], byte[]> records) {
        return records;
    }

    @Override
    public void configure(Map<String, ?> configs) {}

    @Override
    public void close() {}

    private static String list(Collection<TopicPartition> partitions, Function<TopicPartition, String> fields) {
        var list = new StringJoiner(",", "[", "]");
        for (var p : partitions) {
            list.add("{\"topic\":\"" + p.topic() + "\",\"partition\":" + p.partition() + fields.apply(p) + "}");
        }
        return list.toString();
    }
}
