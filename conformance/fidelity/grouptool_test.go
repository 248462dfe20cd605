package fidelity

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"

	"example.com/fakebroker/assertions"
)

// groupTool runs kafka-consumer-groups, whose own timeout is too short for a busy machine.
func (s *server) groupTool(args string) string {
	s.Helper()
	return s.tool("consumer-groups", fmt.Sprint(args, " --timeout ", patience.Milliseconds()))
}

// table runs kafka-consumer-groups and returns these columns of each row, sorted.
func (s *server) table(args string, columns ...string) []string {
	s.Helper()
	var header, rows []string
	for line := range strings.Lines(s.groupTool(args)) {
		cells := strings.Fields(line)
		switch {
		case len(cells) > 0 && cells[0] == "GROUP":
			header = cells
		case len(cells) > 0 && cells[0] == group && len(cells) == len(header):
			var picked []string
			for _, column := range columns {
				picked = append(picked, cells[slices.Index(header, column)])
			}
			rows = append(rows, strings.Join(picked, " "))
		}
	}
	slices.Sort(rows)
	return rows
}

func (s *server) expect(what string, got []string, want ...string) {
	s.Helper()
	if !slices.Equal(got, want) {
		s.Errorf("%s: got %q, want %q", what, got, want)
	}
}

func (s *server) expectOutput(args, want string) {
	s.Helper()
	if !strings.Contains(s.groupTool(args), want) {
		s.Errorf("kafka-consumer-groups %s did not print %q", args, want)
	}
}

// testGroupTool manages a group first with a live member, then without.
func testGroupTool(s *server, protocol string) {
	const (
		describe = "--describe --group " + group
		reset    = "--reset-offsets --group " + group + " --topic " + topic + ":1 --to-offset 4 --execute"
		remove   = "--delete --group " + group
	)
	assignor := map[string]string{"classic": "range", "consumer": "uniform"}[protocol]
	s.createTopic(topic, 2)
	s.produce(topic, 2, 10, "read")
	member := s.startConsumer(protocol, "one")
	s.awaitCommitted(10, 10)

	s.expect("list", s.table("--list --state --type", "TYPE", "STATE"), strings.ToUpper(protocol[:1])+protocol[1:]+" Stable")
	s.expect("state", s.table(describe+" --state", "ASSIGNMENT-STRATEGY", "STATE", "#MEMBERS"), assignor+" Stable 1")
	s.expect("members", s.table(describe+" --members --verbose", "CLIENT-ID", "HOST", "CURRENT-ASSIGNMENT"), "one /127.0.0.1 orders:0,1")
	s.expect("offsets", s.table(describe, "PARTITION", "CURRENT-OFFSET", "LAG", "CLIENT-ID"), "0 10 0 one", "1 10 0 one")
	s.expectOutput(reset, "Assignments can only be reset if the group 'billing' is inactive")
	s.expectOutput(remove, "GroupNotEmptyException")
	s.awaitCommitted(10, 10)

	member.stop(s)
	s.produce(topic, 1, 3, "unread")
	s.expect("reset", s.table(reset, "PARTITION", "NEW-OFFSET"), "1 4")
	lag := s.table(describe, "PARTITION", "LAG")
	s.expect("lag", lag, "0 3", "1 6")
	if s.control != "" {
		s.expect("fakebroker's own lag", s.ownLag(), lag...)
		s.expectJudged(lag)
	}

	s.expectOutput("--delete-offsets --group "+group+" --topic "+topic+":0", "Successful")
	s.awaitCommitted(4)
	s.expectOutput(remove, "was successful")
	s.expect("list after deletion", s.table("--list --state", "STATE"))
	s.awaitCommitted()
}

var lagSample = regexp.MustCompile(`(?m)^fakebroker_\w*lag\w*\{.*partition="(\d+)".*\} (\d+)$`)

// ownLag reads "PARTITION LAG" from the broker's metrics.
func (s *server) ownLag() (rows []string) {
	s.Helper()
	resp, err := http.Get("http://" + s.control + "/metrics")
	s.must(err)
	defer resp.Body.Close()
	metrics, err := io.ReadAll(resp.Body)
	s.must(err)
	for _, sample := range lagSample.FindAllStringSubmatch(string(metrics), -1) {
		rows = append(rows, sample[1]+" "+sample[2])
	}
	return rows
}

// expectJudged requires the control API to give this lag too, and to take a reset for no lost commit.
func (s *server) expectJudged(lag []string) {
	s.Helper()
	resp, err := http.Get("http://" + s.control + "/v1/check?only=no-lost-commits")
	s.must(err)
	defer resp.Body.Close()
	var result assertions.Result
	s.must(json.NewDecoder(resp.Body).Decode(&result))
	var rows []string
	for _, p := range result.Figures.Group(group).Partitions {
		rows = append(rows, fmt.Sprint(p.Index, " ", p.Records.Lag))
	}
	s.expect("the control API's lag", rows, lag...)
	if result.Verdict != assertions.Held {
		s.Errorf("no-lost-commits after a reset: %s %q %v", result.Verdict, result.Reasons, result.Violations())
	}
}
