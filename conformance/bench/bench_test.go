package main

import (
	"context"
	"os"
	"strings"
	"testing"
)

func TestMain(m *testing.M) {
	if os.Getenv(childVariable) != "" {
		main()
		return
	}
	m.Run()
}

func TestEveryExperimentRunsOnEveryServer(t *testing.T) {
	var table strings.Builder
	if err := run(t.Context(), []string{"-divide", "1000", "-repeat", "1"}, &table, t.Output()); err != nil {
		t.Fatal(err)
	}
	for _, trouble := range []string{"failed", "unknown", "cut off", "NaN"} {
		if strings.Contains(table.String(), trouble) {
			t.Errorf("%q in\n%s", trouble, &table)
		}
	}
	if rows := strings.Count(table.String(), "\n| "); rows < 2*len(experiments) {
		t.Errorf("only %d rows in\n%s", rows, &table)
	}
}

func TestUnknownNamesAreRefused(t *testing.T) {
	for want, args := range map[string][]string{`no experiment "grope"`: {"grope"}, `no peer "redpanda"`: {"-peers", "redpanda"}} {
		if err := run(t.Context(), args, t.Output(), t.Output()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: got %v, want %s", args, err, want)
		}
	}
}

func TestALineSaysWhetherItsTargetIsMet(t *testing.T) {
	cutOff, crashed := figure{10, context.DeadlineExceeded}, figure{err: os.ErrClosed}
	twice := []goal{atLeast(2, kfakePeer, mockPeer)}
	for want, l := range map[string]line{
		"1 s | 2 s (2×) | over 10 s (over 10×) | 2× the faster of kfake and mock | yes":       {"", seconds, figures{us: {value: 1}, kfakePeer: {value: 2}, mockPeer: cutOff}, twice},
		"1 s | 1.5 s (1.5×) | failed | 2× the faster of kfake and mock | **no**":              {"", seconds, figures{us: {value: 1}, kfakePeer: {value: 1.5}, mockPeer: crashed}, twice},
		"1 s | 3 s (3×) | failed | 2× the faster of kfake and mock | unknown":                 {"", seconds, figures{us: {value: 1}, kfakePeer: {value: 3}, mockPeer: crashed}, twice},
		"8 s | 20 s (2.5×) | over 10 s (over 1.25×) | 2× the faster of kfake and mock | unkn": {"", seconds, figures{us: {value: 8}, kfakePeer: {value: 20}, mockPeer: cutOff}, twice},
		"failed |  |  | at most 2 s | **no**":                                                 {"", seconds, figures{us: crashed}, []goal{atMost(2)}},
		"1,230 a second | 2,000 a second (0.617×) |  | 0.9× kfake | **no**":                   {"", perSecond, figures{us: {value: 1234}, kfakePeer: {value: 2000}}, []goal{atLeast(0.9, kfakePeer)}},
	} {
		if got := l.markdown([]string{us, kfakePeer, mockPeer}); !strings.Contains(got, want) {
			t.Errorf("got %swant %s", got, want)
		}
	}
}

func TestTheLedgerRefusesASecondOwner(t *testing.T) {
	l, a, b := newLedger(2), &member{name: "a"}, &member{name: "b"}
	if err := l.own(a, []int32{0, 1}); err != nil || l.settled(2) != nil {
		t.Fatalf("two partitions of twenty: error %v, settled %v", err, l.settled(2))
	}
	if err := l.own(b, []int32{1}); err == nil {
		t.Error("b took a's partition")
	}
}
