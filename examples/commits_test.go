package examples

import (
	"testing"
	"time"

	"example.com/fakebroker/scenario"
)

func TestPayments(t *testing.T) {
	t.Parallel()
	each(t, "payments-as-deployed.yaml", protocols, func(e *example) {
		o := e.play()
		o.says("1 record that nobody ever processed", "timer (max.poll.interval.ms)", "processed again")
		equal(e, "payments made, of 192", o.Records.Processed, 190)
		equal(e, "lag", o.Records.Lag, 0)
	})
	each(t, "payments-mended.yaml", protocols, func(e *example) {
		dead := e.readBack("dead-letters")
		o := e.play()
		equal(e, "dead letters", sortedValues(*dead), []string{"payment 113", "payment 13"})
		equal(e, "records processed", o.Records.Processed, o.Records.Fetched)
		equal(e, "rounds under load", len(o.roundsSince("produce")), 0)
	})
	each(t, "payments-mended-crash.yaml", protocols, func(e *example) {
		o := e.play()
		equal(e, "lag", o.Records.Lag, 0)
		o.expect(o.Records.ProcessedAgain <= 20, "%d records were processed again, more than a batch", o.Records.ProcessedAgain)
		for _, p := range o.timeline().Partitions {
			if pause := longestPause(p, o.began("inject"), o.Checks.Figures.Duration); ownerAt(p, o.began("crash")) != "worker-3" {
				o.prompt("the pause of a survivor's "+p.String(), pause, time.Second)
			} else {
				o.expect(pause > 1500*time.Millisecond, "the dead member's %s paused for only %s", p.Partition, pause)
			}
		}
		o.says("for the session of worker-3 to time out")
	})
}

func TestCommitStyles(t *testing.T) {
	t.Parallel()
	atMostOnce := []scenario.CommitStyle{"before-processing", "auto-on-delivery"}
	atLeastOnce := []scenario.CommitStyle{"sync", "auto", "async", "async-then-sync"}
	inStyles := func(file string, styles []scenario.CommitStyle, test func(*outcome)) {
		if !*everyVariant {
			styles = styles[:1]
		}
		for _, style := range styles {
			t.Run(string(style), func(t *testing.T) {
				t.Parallel()
				each(t, file, protocols, func(e *example) {
					e.Defaults.Commit = style
					test(e.play())
				})
			})
		}
	}
	inStyles("commit-at-most-once.yaml", atMostOnce, func(o *outcome) {
		o.says("passing 10 records that nobody ever processed (offsets 0 to 9)", "Commit only what has been processed")
	})
	inStyles("commit-at-least-once.yaml", atLeastOnce, func(o *outcome) {
		o.says("10 records of orders-0 processed again, from offset 0")
	})
	// These two files promise that no record is processed twice, and are held to it.
	once := func(o *outcome) { equal(o, "records processed", o.Records.Processed, o.Partitions[0].Committed) }
	inStyles("commit-then-crash.yaml", atLeastOnce, once)
	inStyles("commit-clean-close.yaml", []scenario.CommitStyle{"async-then-sync", "auto", "sync"}, once)
}

func TestParallelHandlers(t *testing.T) {
	t.Parallel()
	each(t, "parallel-highest.yaml", protocols, func(e *example) {
		e.play().says("passing 1 record that nobody ever processed (offset 2)", "commit the finished prefix")
	})
	each(t, "parallel-prefix.yaml", protocols, func(e *example) {
		o := e.play()
		equal(e, "records processed", o.Records.Processed, o.Partitions[0].Committed)
	})
}

func TestPoisonRecord(t *testing.T) {
	t.Parallel()
	each(t, "poison-record.yaml", protocols, func(e *example) {
		e.play().says("orders-0 is stuck at offset 3", "dead-letter topic")
	})
	each(t, "poison-dead-letter.yaml", protocols, func(e *example) {
		dead := e.readBack("dead-letters")
		equal(e, "lag", e.play().Records.Lag, 0)
		equal(e, "dead letters", sortedValues(*dead), []string{"poison"})
	})
}
