package interop

import (
	"net"
	"slices"
	"strings"
	"testing"
	"time"

	"example.com/fakebroker/conformance/clients"
)

func TestAdaptersRefuseWhatTheirLibraryLacks(t *testing.T) {
	t.Parallel()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	refuses := func(c consumer, env ...string) {
		p := c.start(t, c.client, listener.Addr().String(), env...)
		if status := p.status(t); status != clients.Unsupported || len(p.stderr.lines()) == 0 {
			t.Errorf("%v %v: status %d and %q, want status %d and a reason", c, env, status, p.stderr.lines(), clients.Unsupported)
		}
	}
	for _, client := range current() {
		refuses(consumer{client.Name, client.Version, clients.Eager}, "FAKEBROKER_ASSIGNOR=uniform")
		for _, protocol := range []string{clients.Cooperative, clients.Consumer} {
			if !slices.Contains(client.Protocols, protocol) {
				refuses(consumer{client.Name, client.Version, protocol})
			}
		}
		if !client.Static {
			refuses(consumer{client.Name, client.Version, clients.Eager}, "FAKEBROKER_INSTANCE_ID=one")
		}
	}
	if err := listener.SetDeadline(time.Now().Add(100 * time.Millisecond)); err != nil {
		t.Fatal(err)
	}
	if conn, err := listener.Accept(); err == nil {
		conn.Close()
		t.Error("an adapter connected before it refused")
	}
}

func TestAdaptersPrintTheirLifeCycle(t *testing.T) {
	t.Parallel()
	for _, client := range slices.Concat(current(), oldest()) {
		t.Run(client.Name+"@"+client.Version, func(t *testing.T) {
			t.Parallel()
			s := serve(t)
			records := s.produce(t)
			member := consumer{client.Name, client.Version, clients.Eager}.start(t, "worker", s.address("worker"))
			awaitRead(t, []*process{member}, records)
			member.stop(t)
			s.awaitCommitted(t)

			rest := []string{"startup_complete", "partitions_assigned", "records_consumed", "partitions_revoked", "shutdown_complete"}
			for _, e := range events(t, member) {
				if len(rest) > 0 && e.Name == rest[0] {
					rest = rest[1:]
				}
			}
			if len(rest) > 0 {
				t.Errorf("%s is missing or out of order in:\n%s", rest[0], strings.Join(member.stdout.lines(), "\n"))
			}
		})
	}
}

// oldest returns the first old release of each library, which needs the legacy build.
func oldest() []clients.Client {
	if !*all {
		return nil
	}
	return slices.CompactFunc(clients.Old(), func(a, b clients.Client) bool { return a.Name == b.Name })
}

func TestAdaptersExitOnAFatalError(t *testing.T) {
	t.Parallel()
	for _, client := range current() {
		t.Run(client.Name, func(t *testing.T) {
			t.Parallel()
			s := serve(t, names...)
			c := consumer{client.Name, client.Version, clients.Eager}
			var doomed *process
			if client.Name == "librdkafka" {
				// It retries a refused session timeout, but not once it is fenced.
				doomed = c.start(t, names[0], s.address(names[0]), "FAKEBROKER_INSTANCE_ID=one")
				s.awaitStable(t, c.protocol, 1)
				c.start(t, names[1], s.address(names[1]), "FAKEBROKER_INSTANCE_ID=one")
			} else {
				doomed = c.start(t, names[0], s.address(names[0]), "FAKEBROKER_SESSION_TIMEOUT_MS=20000")
			}
			status := doomed.status(t)
			if status != 1 || !slices.ContainsFunc(doomed.stderr.lines(), func(line string) bool { return strings.HasPrefix(line, "fatal: ") }) {
				t.Errorf("status %d, want 1 and a line that starts with \"fatal: \"", status)
			}
		})
	}
}
