// Package replay plays fidelity cases on fakebroker, through its wire front and
// in virtual time.
package replay

import (
	"net"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/internal/fidelity"
)

// Check fails the test unless fakebroker gives the case's recorded replies. A
// comment "# fakebroker <- ..." after a step marks a deliberate difference.
func Check(t *testing.T, c *fidelity.Case) {
	t.Helper()
	want := slices.Clone(c.Script())
	for i, step := range want {
		if reply, ok := strings.CutPrefix(step.Text, "# fakebroker <- "); ok {
			want[i-1].Replies = []string{"<- " + reply}
		}
	}
	if diff := fidelity.Diff(want, Play(t, c)); diff != "" {
		t.Errorf("fakebroker (got) differs from Kafka (want):\n%s", diff)
	}
}

// Play returns the case's script with the replies of a new fakebroker.
func Play(t *testing.T, c *fidelity.Case) (steps []fidelity.Step) {
	t.Helper()
	options := []fakebroker.Option{fakebroker.InMemory(), fakebroker.Profile("kafka"), fakebroker.Brokers(c.Suite.Brokers)}
	for _, setting := range c.Suite.Settings {
		name, value, _ := strings.Cut(setting, "=")
		options = append(options, fakebroker.Set(name, value))
	}
	synctest.Test(t, func(t *testing.T) {
		cluster, err := fakebroker.New(options...)
		if err != nil {
			t.Fatal(err)
		}
		defer cluster.Close()
		steps, err = fidelity.Play(c, fidelity.Target{
			Bootstrap: cluster.Addrs()[0],
			Dial:      func(addr string) (net.Conn, error) { return cluster.DialContext(t.Context(), "tcp", addr) },
			// Virtual time passes only once the broker has nothing left to do.
			Answered: func(c *fidelity.Conn, _ bool) bool { return c.AnsweredWithin(time.Nanosecond) },
			Failover: func(group string) error {
				_, err := cluster.Inject(faults.MoveCoordinator(group, 0))
				synctest.Wait()
				return err
			},
		})
		if err != nil {
			t.Fatal(err)
		}
	})
	return steps
}
