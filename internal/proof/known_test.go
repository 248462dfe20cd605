package proof

import (
	"slices"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/scenario"
)

// explain says why a run of correct clients did not hold, if that is no false alarm.
func explain(result *scenario.Result) string {
	if violations := result.Checks.Violations(); len(violations) > 0 {
		for _, bug := range knownBugs {
			if !slices.ContainsFunc(violations, func(f assertions.Finding) bool { return !bug.explains(result, f) }) {
				return bug.name
			}
		}
		return ""
	}
	// A member removed from a group that then turns classic is told that there is
	// no such group, and Kafka's own consumer gives up on that too.
	if slices.ContainsFunc(result.Failures, func(f scenario.Failure) bool {
		return f.Kind != scenario.ClientExited || !strings.Contains(f.Text, kerr.GroupIDNotFound.Message)
	}) {
		return ""
	}
	switch reasons := strings.Join(result.Checks.Reasons, "\n"); {
	case strings.Contains(reasons, "the run ended while"):
		return ""
	case len(result.Exits) > 0:
		return "a client gave up after a fatal error"
	case result.Checks.Figures.Hazards[assertions.HazardRecreatedTopic] > 0:
		return "a topic was created again, and not read"
	case strings.Contains(reasons, "stopped before"):
		return "a group was stopped before it read"
	}
	return ""
}

// knownBug is a true alarm: docs/trust.md describes each.
type knownBug struct {
	name     string
	explains func(*scenario.Result, assertions.Finding) bool
}

var knownBugs = []knownBug{
	{"franz-go-queues-stale-commits", func(r *scenario.Result, f assertions.Finding) bool {
		stale := exchanges(r, func(e *history.Event, x *history.Exchange) bool {
			return e.Client == f.Blame.Client && x.API == history.APIOffsetCommit && failed(x, kerr.StaleMemberEpoch) && e.At > f.Evidence[0].At
		})
		return f.Kind == assertions.CommitsCatchUp().Name && isFranzGo(r, f) && stale >= 5
	}},
	{"kafka-upgrade-drops-a-round", func(r *scenario.Result, f assertions.Finding) bool {
		return f.Blame.Coordinator && lastRoundEndedInConversion(r, f.Group)
	}},
}

func isFranzGo(r *scenario.Result, f assertions.Finding) bool {
	return slices.ContainsFunc(r.Scenario.Clients, func(c scenario.Client) bool { return c.Name == f.Blame.Client && c.Builtin })
}

func exchanges(r *scenario.Result, match func(*history.Event, *history.Exchange) bool) (n int) {
	for _, e := range r.History.Events {
		if e.Exchange != nil && match(e, e.Exchange) {
			n++
		}
	}
	return n
}

func failed(x *history.Exchange, with ...*kerr.Error) bool {
	return x.Reply != nil && slices.ContainsFunc(x.Reply.Partitions, func(p history.PartitionData) bool { return p.Error.Is(with...) })
}

func lastRoundEndedInConversion(r *scenario.Result, group string) (converted bool) {
	for _, e := range r.History.Events {
		if c := e.Coordinator; c != nil && e.Group == group && (c.Kind == history.RebalanceStarted || c.Kind == history.GroupMigrated) {
			converted = c.Kind == history.GroupMigrated
		}
	}
	return converted
}

// spinsOnADeletedTopic recognises fetches with no backoff, which stop virtual time.
func spinsOnADeletedTopic(r *scenario.Result) bool {
	return r.History != nil && exchanges(r, func(_ *history.Event, x *history.Exchange) bool {
		return x.API == history.APIFetch && failed(x, kerr.UnknownTopicOrPartition, kerr.UnknownTopicID, kerr.InconsistentTopicID)
	}) > 5000
}
