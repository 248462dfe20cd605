package scenario_test

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"testing"

	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

func plainConsumer(ctx context.Context, env *scenario.Env) error {
	return consumeWith(ctx, env.KgoOptions(), env.Processed)
}

func consumeWith(ctx context.Context, opts []kgo.Opt, processed func(string, int32, int64)) error {
	client, err := kgo.NewClient(append(opts, kgo.AutoCommitMarks(), kgo.BlockRebalanceOnPoll())...)
	if err != nil {
		return err
	}
	defer client.CloseAllowingRebalance()
	for ctx.Err() == nil {
		client.PollRecords(ctx, 50).EachRecord(func(r *kgo.Record) {
			processed(r.Topic, r.Partition, r.Offset)
			client.MarkCommitRecords(r)
		})
		client.AllowRebalance()
	}
	return nil
}

// story has the clients a and b, and the topic orders with two partitions.
func story(steps ...scenario.Step) scenario.Scenario {
	return scenario.Scenario{
		Topics:  []scenario.Topic{{Name: "orders", Partitions: 2}},
		Clients: []scenario.Client{{Name: "a"}, {Name: "b"}},
		Steps:   steps,
	}
}

// quick runs in virtual time if the build allows it.
func quick(t *testing.T, consumer scenario.Consumer) scenario.Runner {
	r := scenario.Runner{Consumer: consumer, SaveDir: t.TempDir()}
	if scenario.HasVirtualTime {
		r.VirtualTime = t
	} else {
		t.Parallel()
	}
	return r
}

func play(t *testing.T, r scenario.Runner, s scenario.Scenario) *scenario.Result {
	t.Helper()
	result, err := r.Run(t.Context(), s)
	if err != nil {
		t.Fatal(err)
	}
	return result
}

func count(h *history.History, match func(*history.Event) bool) (n int) {
	for _, e := range h.Events {
		if match(e) {
			n++
		}
	}
	return n
}

func acts(client string, kind history.ActKind) func(*history.Event) bool {
	return func(e *history.Event) bool { return e.Client == client && e.Act != nil && e.Act.Kind == kind }
}

func requests(client string, api history.API) func(*history.Event) bool {
	return func(e *history.Event) bool { return e.Client == client && e.Exchange != nil && e.Exchange.API == api }
}

func wantText(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in:\n%v", part, got)
		}
	}
}

// standIn is a test that is meant to fail.
type standIn struct{ fatal string }

func (*standIn) Helper()             {}
func (*standIn) Name() string        { return "TestBilling/it's_eager" }
func (*standIn) Logf(string, ...any) {}

func (s *standIn) Fatalf(format string, args ...any) {
	s.fatal = fmt.Sprintf(format, args...)
	runtime.Goexit()
}

// failureOf returns what a test was stopped with, if it was.
func failureOf(test func(scenario.T)) string {
	t, done := &standIn{}, make(chan struct{})
	go func() {
		defer close(done)
		test(t)
	}()
	<-done
	return t.fatal
}
