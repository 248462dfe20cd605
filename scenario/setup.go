package scenario

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/coordinator"
)

func (p *play) clusterOptions() []fakebroker.Option {
	s := p.scenario
	options := []fakebroker.Option{fakebroker.Seed(s.Seed), fakebroker.Promises(s.Promises)}
	for _, topic := range s.Topics {
		if !topic.Absent {
			options = append(options, fakebroker.Topic(topic.Name, max(topic.Partitions, 1)))
		}
	}
	if len(p.Upstream) > 0 {
		return slices.Concat(options, p.Options, []fakebroker.Option{fakebroker.Upstream(p.Upstream...)})
	}
	options = append(options, fakebroker.Brokers(max(s.Brokers, 1)))
	if s.Profile != "" {
		options = append(options, fakebroker.Profile(s.Profile))
	}
	settings := map[string]string{}
	if s.Profile != coordinator.ProfileKafka {
		// With KIP-848 these are the broker's to choose.
		for name, d := range map[string]Duration{"session.timeout.ms": p.timings.SessionTimeout, "heartbeat.interval.ms": p.timings.Heartbeat} {
			if _, given := s.Settings["group.consumer."+name]; !given {
				settings["group.consumer."+name] = strconv.FormatInt(max(time.Duration(d).Milliseconds(), 1), 10)
				settings["group.consumer.max."+name] = "2147483647"
			}
		}
	}
	maps.Copy(settings, s.Settings)
	for name, value := range settings {
		options = append(options, fakebroker.Set(name, value))
	}
	if p.VirtualTime != nil {
		options = append(options, fakebroker.InMemory())
	}
	return append(options, p.Options...)
}

func (s *Scenario) longestTimings() Client {
	if len(s.Clients) == 0 {
		return s.resolve(Client{})
	}
	var longest Client
	for _, c := range s.Clients {
		c = s.resolve(c)
		longest.SessionTimeout = max(longest.SessionTimeout, c.SessionTimeout)
		longest.Heartbeat = max(longest.Heartbeat, c.Heartbeat)
		longest.RebalanceTimeout = max(longest.RebalanceTimeout, c.RebalanceTimeout)
		longest.CommitInterval = max(longest.CommitInterval, c.CommitInterval)
		longest.RequestTimeout = max(longest.RequestTimeout, c.RequestTimeout)
	}
	return longest
}

// prefixed gives the scenario topics and groups of its own on a shared cluster.
func (s Scenario) prefixed(prefix string) Scenario {
	s.Defaults.Group = cmp.Or(s.Defaults.Group, DefaultGroup)
	return s.rewritten(func(l leaf) {
		switch {
		case l.refers == "pattern":
			l.SetString(regexp.QuoteMeta(prefix) + "(?:" + strings.TrimPrefix(l.String(), "^") + ")")
		case l.refers == "topic", l.refers == "group", l.path[0] == "topics" && l.path[2] == "name":
			l.SetString(prefix + l.String())
		}
	})
}
