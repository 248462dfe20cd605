package main

import (
	"flag"
	"strings"
	"testing"

	"example.com/fakebroker/internal/conform"
	"example.com/fakebroker/report"
)

var long = flag.Bool("long", false, "install old releases with known bugs, and find those bugs")

// Each of these has a public report, which docs/conformance.md names.
var knownBugs = []struct{ library, buggy, fixed, name, check string }{
	{"sarama", "1.45.0", "1.45.1", "leaders/none-at-start", "rebalances-stop"},
	{"franz-go", "1.21.3", "1.21.4", "offsets/partition-left-out", "owners-keep-fetching"},
	{"kafka-go", "0.4.51", "", "topics/created-at-sync", "every-partition-gets-an-owner"},
	{"franz-go", "1.20.7", "1.21.2", "commits/held", "commits-never-rewind"},
	{"sarama", "1.40.1", "1.41.2", "subscriptions/follower-topic-grows", "every-partition-gets-an-owner"},
	{"sarama", "1.61.1", "1.62.0", "subscriptions/peer-topic-missing", "rebalances-stop"},
	{"franz-go", "1.21.2", "1.21.3", "membership/evicted-between-heartbeats", "only-the-owner-fetches"},
}

func TestKnownBugs(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	for _, bug := range knownBugs {
		for version, want := range map[string]report.Status{bug.buggy: report.Failed, bug.fixed: report.Passed} {
			if version == "" {
				continue
			}
			t.Run(bug.library+"@"+version+"/"+bug.name, func(t *testing.T) {
				t.Parallel()
				got := playOne(t, row{name: bug.library, version: version, protocol: "eager"}, bug.name)
				t.Logf("%s: failed %d of %d runs. %s", got.Status, got.Failures, got.Runs, got.Reason)
				if got.Status != want || want == report.Failed && !strings.HasPrefix(got.Reason, bug.check) {
					t.Errorf("want %s (%s)", want, bug.check)
				}
			})
		}
	}
}

func playOne(t *testing.T, r row, name string) report.Case {
	cases, err := conform.Select(conform.Cases(), []string{name}, nil)
	if err != nil {
		t.Fatal(err)
	}
	config, err := r.config(t.Context(), cases)
	if err != nil {
		t.Fatal(err)
	}
	config.Repeat = 5
	outcome, err := conform.Run(t.Context(), config)
	if err != nil {
		t.Fatal(err)
	}
	return outcome.Cases[0]
}

func TestChoose(t *testing.T) {
	rows, err := choose([]string{"sarama@1.45.0", "java/consumer"})
	if err != nil || len(rows) != 2 || rows[0].String() != "sarama-1.45.0-eager" || rows[1].protocol != "consumer" {
		t.Errorf("got %v, %v", rows, err)
	}
	if _, err := choose([]string{"kafka-go/consumer"}); err == nil {
		t.Error("a protocol that the library lacks was accepted")
	}
}
