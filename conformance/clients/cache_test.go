package clients

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// counted leaves a file behind, and fails if an earlier attempt's is still there.
type counted struct {
	runs *atomic.Int32
	err  error
}

func (counted) sources() []string { return []string{"node"} }

func (c counted) install(_ context.Context, w workspace) ([]string, error) {
	c.runs.Add(1)
	return []string{w.path("node/contract.mjs")}, errors.Join(c.err, os.Mkdir(w.path("output"), 0o755))
}

func emptyCache(t *testing.T) {
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	t.Setenv("HOME", t.TempDir())
}

func TestConcurrentCallersShareOneInstallation(t *testing.T) {
	emptyCache(t)
	var runs atomic.Int32
	l := library{Client: Client{Name: "test"}, installer: counted{runs: &runs}}
	var wg sync.WaitGroup
	for range 8 {
		wg.Go(func() {
			argv, err := install(t.Context(), l, "1.0.0")
			if err == nil {
				_, err = os.Stat(argv[0])
			}
			if err != nil {
				t.Error(err)
			}
		})
	}
	wg.Wait()
	if runs.Load() != 1 {
		t.Errorf("installed %d times, want once", runs.Load())
	}
}

func TestFailedInstallationStartsAfresh(t *testing.T) {
	emptyCache(t)
	var runs atomic.Int32
	offline := errors.New("offline")
	l := library{Client: Client{Name: "test"}, installer: counted{&runs, offline}}
	if _, err := install(t.Context(), l, "1.0.0"); !errors.Is(err, offline) {
		t.Fatalf("got %v, want %v", err, offline)
	}
	l.installer = counted{runs: &runs}
	if _, err := install(t.Context(), l, "1.0.0"); err != nil || runs.Load() != 2 {
		t.Errorf("got %v after %d attempts, want success on the second", err, runs.Load())
	}
}

func TestCommandNamesWhatIsWrong(t *testing.T) {
	for _, c := range []struct{ name, version, want string }{
		{"samara", "", `no client named "samara" (have java, franz-go, sarama,`},
		{"sarama", "../1", `"../1" is not a version`},
	} {
		if _, err := Command(t.Context(), c.name, c.version); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Command(%q, %q) = %v, want %q", c.name, c.version, err, c.want)
		}
	}
}

func TestOldReleasesListOnlyTheirOwnProtocols(t *testing.T) {
	for version, want := range map[string][]string{"1.45.1": eagerOnly, "1.61.1": classic} {
		old := Old()
		got := old[slices.IndexFunc(old, func(c Client) bool { return c.Name == "sarama" && c.Version == version })]
		if !slices.Equal(got.Protocols, want) {
			t.Errorf("sarama %s has %v, want %v", version, got.Protocols, want)
		}
	}
}
