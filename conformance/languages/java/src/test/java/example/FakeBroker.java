package example;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;

/** One fakebroker process and its control API. Copy this class into your project. */
final class FakeBroker implements AutoCloseable {
    private final ObjectMapper json = new ObjectMapper();
    private final HttpClient http = HttpClient.newHttpClient();
    private final Process process;
    private final String control;

    FakeBroker() throws IOException {
        String program = System.getenv().getOrDefault("FAKEBROKER", "fakebroker");
        process = new ProcessBuilder(program, "serve", "--listen=:0", "--control=:0", "--until-eof")
                .redirectError(ProcessBuilder.Redirect.INHERIT)
                .start();
        String ready = process.inputReader().readLine();
        if (ready == null) {
            throw new IOException("fakebroker did not start; its standard error says why");
        }
        control = json.readTree(ready).get("control").asText();
    }

    JsonNode get(String path) throws IOException, InterruptedException {
        return call(path, HttpRequest.newBuilder());
    }

    JsonNode post(String path, String body) throws IOException, InterruptedException {
        return call(path, HttpRequest.newBuilder()
                .header("Content-Type", "application/json")
                .POST(HttpRequest.BodyPublishers.ofString(body)));
    }

    private JsonNode call(String path, HttpRequest.Builder request) throws IOException, InterruptedException {
        var reply = http.send(request.uri(URI.create(control + path)).build(), HttpResponse.BodyHandlers.ofString());
        JsonNode answer = json.readTree(reply.body());
        if (reply.statusCode() >= 400) {
            throw new AssertionError(answer.get("error").asText());
        }
        return answer;
    }

    @Override
    public void close() throws InterruptedException {
        process.destroy();
        process.waitFor();
    }
}
