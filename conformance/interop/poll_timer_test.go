package interop

import (
	"path/filepath"
	"strings"
	"testing"

	"example.com/fakebroker/conformance/clients"
)

// TestLibrdkafkasPollTimer plays the slow-poll examples with a library that has
// a poll timer of its own. Each file says what must come of it.
func TestLibrdkafkasPollTimer(t *testing.T) {
	t.Parallel()
	for _, protocol := range []string{clients.Eager, clients.Cooperative, clients.Consumer} {
		for _, c := range []struct{ example, pollIntervals, says string }{
			{"slow-poll", "1.75", "worker left the group while it was running, as a client does when its poll timer"},
			{"slow-poll-mended", "0.1", "scenario slow-poll-mended held"},
		} {
			t.Run(c.example+"/"+protocol, func(t *testing.T) {
				t.Parallel()
				adapter, err := clients.Command(t.Context(), "librdkafka", "")
				if err != nil {
					t.Fatal(err)
				}
				python, library := adapter[0], filepath.Dir(adapter[len(adapter)-1])
				run := start(t, "run", []string{
					fakebroker, "run", "../../examples/" + c.example + ".yaml", "--protocol", protocol,
					"--", python, "-S", "testdata/slow_handler.py", c.pollIntervals,
				}, []string{"PYTHONPATH=" + library})
				status := run.status(t)
				if report := strings.Join(run.stdout.lines(), "\n"); status != 0 || !strings.Contains(report, c.says) {
					t.Errorf("status %d, want 0 and %q in:\n%s", status, c.says, report)
				}
			})
		}
	}
}
