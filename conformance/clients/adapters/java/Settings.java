import java.util.Map;

/** The FAKEBROKER_ environment variables and the timings derived from them, in milliseconds. */
final class Settings {
    private static final Map<String, String> USUAL_ASSIGNOR =
            Map.of("cooperative", "cooperative-sticky", "consumer", "uniform");

    final String bootstrap = variable("BOOTSTRAP", null);
    final String group = variable("GROUP", null);
    final String name = variable("NAME", "consumer");
    final String topics = variable("TOPICS", System.getenv("FAKEBROKER_TOPIC"));
    final String protocol = variable("PROTOCOL", "eager");
    final String instanceId = variable("INSTANCE_ID", "");
    final int session = Integer.parseInt(variable("SESSION_TIMEOUT_MS", "6000"));
    final int heartbeat = Integer.parseInt(variable("HEARTBEAT_MS", "500"));
    final int metadataRefresh = Integer.parseInt(variable("METADATA_REFRESH_MS", "1000"));
    final int commitInterval = Integer.parseInt(variable("COMMIT_INTERVAL_MS", "500"));
    final int fetchWait = Math.max(heartbeat / 2, 10);
    final int backoff = Math.max(heartbeat / 4, 10);
    final int rebalanceTimeout = 2 * session;
    final int requestTimeout = 3 * session;

    /** Picks from a table keyed "protocol/assignor", or exits with the status that skips a case. */
    String assignor(Map<String, String> table) {
        String assignor = variable("ASSIGNOR", USUAL_ASSIGNOR.getOrDefault(protocol, "range"));
        String value = table.get(protocol + "/" + assignor);
        if (value == null) {
            exit(64, "unsupported: this library has no " + protocol + " protocol with the " + assignor + " assignor");
        }
        return value;
    }

    static void exit(int status, String message) {
        System.err.println(message);
        System.exit(status);
    }

    private static String variable(String name, String fallback) {
        String value = System.getenv("FAKEBROKER_" + name);
        if (value != null && !value.isEmpty()) {
            return value;
        }
        if (fallback == null) {
            exit(2, "FAKEBROKER_" + name + " is not set");
        }
        return fallback;
    }
}
