package main

import (
	"fmt"
	"maps"
	"slices"
	"syscall"
	"testing"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/member"
)

func inBothProtocols(t *testing.T, test func(*program, member.Config)) {
	t.Parallel()
	t.Run("classic", func(t *testing.T) { test(newProgram(t), member.Config{}) })
	t.Run("KIP-848", func(t *testing.T) { test(newProgram(t), member.Config{KIP848: true}) })
}

// expectBlame wants check to exit with 1, for a violation that names client a,
// its member and a partition that isWronged accepts, in JSON and in words.
func (p *program) expectBlame(check string, isWronged func(history.Partition) bool, flags ...string) {
	p.t.Helper()
	args := append([]string{"check", "run.jsonl"}, flags...)
	result := parse[*assertions.Result](p.t, p.run(append(args, "--json")...).expect(1).stdout)
	violations := result.Outcome(check).Violations
	i := slices.IndexFunc(violations, func(f assertions.Finding) bool {
		return f.Blame.Client == "a" && f.Blame.Member != "" && isWronged(f.Partition)
	})
	text := p.run(args...).expect(1)
	if i < 0 {
		p.t.Fatalf("%s does not name client a, its member and the partition: %+v\n%s", check, violations, text.stdout)
	}
	text.expect(1, check, "client a", violations[i].Partition.String())
}

var wronged = history.Partition{Topic: "orders", Index: 2}

func isWronged(p history.Partition) bool { return p == wronged }

func TestCorrectMembersHold(t *testing.T) {
	inBothProtocols(t, func(p *program, correct member.Config) {
		s := p.serve(twoClients("--history", "run.jsonl", "--brokers", "3")...)
		s.rebalance(correct, correct)
		s.post("/v1/topics/orders/partitions", `{"add":2}`)
		s.produceAndDrain()
		s.post("/v1/wait", `{"until":"decided"}`)
		stopped := s.stop(syscall.SIGINT).expect(0, "held")
		expectTexts(p.t, stopped.stderr, "[billing]", "joined")

		p.run("check", "run.jsonl", "--max-pause", "1m", "--html", "run.html", "--junit", "run.xml").expect(0, "held", "orders")
		expectTexts(p.t, p.read("run.html"), "<html", "billing")
		expectTexts(p.t, p.read("run.xml"), `failures="0"`, "one-owner-per-partition")
		p.stdin = p.read("run.jsonl")
		p.run("check", "-", "--json").expect(0, `"verdict": "held"`)
	})
}

func TestLeaderThatGivesAPartitionTwice(t *testing.T) {
	p := newProgram(t)
	s := p.serve(twoClients("--history", "run.jsonl")...)
	s.rebalance(member.Config{Assign: func(subscriptions map[string][]string, all []history.Partition) map[string][]history.Partition {
		plan := member.RoundRobin(subscriptions, slices.DeleteFunc(all, isWronged))
		for id := range maps.Keys(subscriptions) {
			plan[id] = append(plan[id], wronged)
		}
		return plan
	}}, member.Config{})
	s.stop(syscall.SIGTERM).expect(1, "one-owner-per-partition")
	p.expectBlame("one-owner-per-partition", isWronged)
}

func commitAhead(p history.Partition, position int64) int64 {
	if p == wronged {
		return position + 2
	}
	return position
}

func TestClientThatCommitsPastWhatItWasSent(t *testing.T) {
	inBothProtocols(t, func(p *program, wrong member.Config) {
		s := p.serve(twoClients("--history", "run.jsonl")...)
		wrong.Commit = commitAhead
		s.consume("a", wrong)
		s.awaitStable(1)
		s.produceAndDrain()
		s.stop(syscall.SIGTERM).expect(1)
		p.expectBlame("no-records-skipped", isWronged)
	})
}

func TestMemberThatHoldsUpARebalance(t *testing.T) {
	inBothProtocols(t, func(p *program, correct member.Config) {
		s := p.serve(twoClients("--history", "run.jsonl")...)
		slow := correct
		slow.HoldUp = 1500 * time.Millisecond
		s.rebalance(slow, correct)
		s.post("/v1/wait", `{"until":"decided"}`)
		s.stop(syscall.SIGTERM)
		p.expectBlame("pauses-are-bounded", func(p history.Partition) bool { return p.Topic == "orders" }, "--max-pause", "1s")
		p.run("check", "run.jsonl", "--max-pause", "1m", "--promise", "poll_gap=2s").expect(0)
	})
}

func TestWrongClientIsCaughtBeforeAnotherCluster(t *testing.T) {
	p := newProgram(t)
	cluster := p.serve("--topic", "orders:4")
	s := p.serve("--upstream", cluster.Bootstrap, "--client", "a", "--history", "run.jsonl")
	s.consume("a", member.Config{Commit: commitAhead})
	s.awaitStable(1)
	// Where another cluster's log ends is unknown, so the offsets passed must get records.
	s.produceAndDrain()
	s.produceAndDrain()
	expectTexts(t, s.stop(syscall.SIGTERM).expect(1).stderr, "[billing]")
	p.expectBlame("no-records-skipped", isWronged)
}

func TestNoEvidenceIsInconclusive(t *testing.T) {
	p := newProgram(t)
	p.serve(twoClients("--history", "idle.jsonl")...).stop(syscall.SIGTERM).expect(3, "inconclusive")
	p.write("empty.jsonl", "")
	for i, name := range []string{"idle.jsonl", "empty.jsonl"} {
		junit := fmt.Sprint(i, ".xml")
		p.run("check", name, "--junit", junit).expect(3, "inconclusive")
		expectTexts(t, p.read(junit), `errors="1"`)
	}
}
