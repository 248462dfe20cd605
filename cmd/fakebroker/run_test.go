package main

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"example.com/fakebroker/internal/member"
)

const shortScenario = `version: 1
topics: [{name: orders, partitions: 4}]
clients: [a, b]
steps:
  - start: a
  - produce: {count: 12}
  - await: drained
  - start: b
  - await: stable
  - produce: {count: 12}
`

// playConsumer is a user's program. It takes BOOTSTRAP GROUP TOPIC BEHAVIOUR.
func playConsumer(args []string) {
	config := member.Config{Addr: args[0], Group: args[1], Topics: args[2:3]}
	if args[3] == "commits-ahead" {
		config.Commit = commitAhead
	}
	fmt.Println("hello from", os.Getenv("FAKEBROKER_NAME"))
	ctx, stop := untilSignal()
	defer stop()
	m := member.New(config)
	if err := m.Run(ctx); err != nil {
		panic(err)
	}
	_ = m.Leave(context.Background()) // the broker may be gone
}

func withConsumer(behaviour string, args ...string) []string {
	return append(args, "--", self, consumerPart, "{bootstrap}", "{group}", "{topic}", behaviour)
}

func TestRunTheExample(t *testing.T) {
	example, err := filepath.Abs("../../examples/rolling-restart.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p := newProgram(t)
	got := p.run("run", example, "--history", "run.jsonl", "--html", "run.html", "--junit", "run.xml", "--seed", "77").expect(0)
	expectTexts(t, got.stderr, "dropped-heartbeats")
	expectTexts(t, got.stdout, "worker-1", "orders", "one-owner-per-partition", "no-records-skipped", "pauses-are-bounded", "scenario rolling-restart held")
	expectTexts(t, p.read("run.html"), "<html", "rolling-restart")
	expectTexts(t, p.read("run.xml"), `failures="0" errors="0"`)
	p.run("check", "run.jsonl", "--json").expect(0, `"seed": 77`)
}

func TestRunAUsersProgram(t *testing.T) {
	p := newProgram(t)
	p.write("short.yaml", shortScenario)
	p.run(withConsumer("correct", "run", "short.yaml", "--verbose")...).expect(0, "hello from a", "hello from b")

	failed := p.run(withConsumer("commits-ahead", "run", "short.yaml")...).expect(1, "no-records-skipped", "scenario short failed")
	saved := regexp.MustCompile(`history saved as (.*)`).FindStringSubmatch(failed.stderr)
	if saved == nil {
		t.Fatalf("the failing history was not saved:\n%s", failed.stderr)
	}
	p.run("check", saved[1]).expect(1, "no-records-skipped")
}

func TestRunShrinksAFailure(t *testing.T) {
	p := newProgram(t)
	p.write("short.yaml", shortScenario)
	p.run(withConsumer("commits-ahead", "run", "short.yaml", "--shrink", "shrunk.yaml")...).expect(1, "saved as shrunk.yaml")
	if shrunk := p.read("shrunk.yaml"); strings.Count(shrunk, "start:") != 1 {
		t.Errorf("one client is enough to fail:\n%s", shrunk)
	}
	p.run(withConsumer("commits-ahead", "run", "shrunk.yaml")...).expect(1, "no-records-skipped")
}

func TestRunCountsFailures(t *testing.T) {
	p := newProgram(t)
	p.write("short.yaml", shortScenario)
	p.run("run", "short.yaml", "--repeat", "3", "--protocol", "consumer").expect(0, "3 of 3 runs: 3 held")

	got := p.run(withConsumer("commits-ahead", "run", "short.yaml", "--repeat", "2", "--json", "--junit", "run.xml")...).expect(1)
	if counted := parse[struct{ Runs map[string]int }](t, got.stdout); counted.Runs["violated"] != 2 {
		t.Errorf("got %+v", counted)
	}
	expectTexts(t, p.read("run.xml"), `failures="1"`, "failed 2 of 2 runs")
}

func TestRunReportsTheScenariosVerdictNotTheChecks(t *testing.T) {
	p := newProgram(t)
	p.write("short.yaml", shortScenario+"expect: {violated: [no-records-skipped]}\n")
	got := p.run("run", "short.yaml", "--junit", "run.xml", "--html", "run.html", "--json").expect(1, "was to be violated")
	if verdict := parse[struct{ Verdict string }](t, got.stdout).Verdict; verdict != "violated" {
		t.Errorf("the JSON says %s", verdict)
	}
	expectTexts(t, p.read("run.xml"), `failures="1"`)
	expectTexts(t, p.read("run.html"), "<title>violated")
}

func TestRunWhoseHistoryIsLostDoesNotPass(t *testing.T) {
	p := newProgram(t)
	p.write("short.yaml", shortScenario)
	p.prefix = []string{"sh", "-c", `ulimit -f 1 && exec "$@"`, "sh"}
	p.run("run", "short.yaml", "--history", "run.jsonl").expect(3, "file too large")
}

func TestRunBeforeAnotherCluster(t *testing.T) {
	p := newProgram(t)
	p.write("short.yaml", shortScenario)
	p.run("run", "short.yaml", "--upstream", p.serve().Bootstrap, "--history", "run.jsonl").expect(0)
	expectTexts(t, p.read("run.jsonl"), `"upstream":true`)
}

func TestInterruptedRunIsInconclusive(t *testing.T) {
	p := newProgram(t)
	p.write("long.yaml", shortScenario+"  - wait: 1h\n")
	cmd := p.command("run", "long.yaml", "--history", "run.jsonl")
	stderr, err := cmd.StderrPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	for steps := bufio.NewScanner(stderr); steps.Scan(); {
		if strings.Contains(steps.Text(), "1h") {
			break
		}
	}
	_ = cmd.Process.Signal(syscall.SIGINT) // if it has ended, the status shows that
	rest, _ := io.ReadAll(stderr)
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 3 {
		t.Errorf("%v: %s", err, rest)
	}
	expectTexts(t, p.read("run.jsonl"), "OffsetCommit")
}
