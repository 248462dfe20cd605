package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/coordinator"
	"example.com/fakebroker/internal/suggest"
	"example.com/fakebroker/wire"
)

// The limits of a scenario.
const (
	maxClients    = 10_000
	maxPartitions = 100_000
	// maxRecords limits one produce step, and a steady rate's records a second.
	maxRecords = 1_000_000
	// maxDuration is what Kafka's 32 bits of milliseconds can hold, in round figures.
	maxDuration = 24 * 24 * time.Hour
)

// FieldError is something wrong with one part of a scenario.
type FieldError struct {
	// Path leads to the part by keys and indexes, as in {"steps", "3", "stop"}.
	Path []string
	Err  error
}

// Error names the part and what is wrong with it.
func (e *FieldError) Error() string {
	var path strings.Builder
	for _, key := range e.Path {
		if _, err := strconv.Atoi(key); err == nil {
			path.WriteString("[" + key + "]")
		} else {
			path.WriteString("." + key)
		}
	}
	return strings.TrimPrefix(strings.TrimPrefix(path.String(), ".")+": "+e.Err.Error(), ": ")
}

// Unwrap returns what is wrong.
func (e *FieldError) Unwrap() error { return e.Err }

// at places err, which may be nil or placed already, under path.
func at(err error, path ...string) error {
	if err == nil {
		return nil
	}
	if inner, ok := errors.AsType[*FieldError](err); ok {
		return &FieldError{slices.Concat(path, inner.Path), inner.Err}
	}
	return &FieldError{slices.Clone(path), err}
}

func unknown(what, name string, known []string) error {
	if slices.Contains(known, name) {
		return nil
	}
	return fmt.Errorf("unknown %s %q (%s)", what, name, suggest.Hint(name, known))
}

func within[N int | int32 | float64](n, limit N, path ...string) error {
	if n >= 0 && n <= limit {
		return nil
	}
	return at(fmt.Errorf("%v is not between 0 and %d", n, int(limit)), path...)
}

// Validate returns a [*FieldError] for the first thing that would keep the
// scenario from being played as written.
func (s Scenario) Validate() error {
	for _, check := range []func() error{s.validateCluster, s.validateNames, s.validateLeaves, s.validateClients, s.validateSteps, s.Expect.validate} {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func (s *Scenario) validateCluster() error {
	if s.Version != 0 && s.Version != Version {
		return at(fmt.Errorf("version %d is unknown; this fakebroker reads version %d", s.Version, Version), "version")
	}
	if s.Profile != "" {
		if err := unknown("profile", s.Profile, []string{coordinator.ProfileTest, coordinator.ProfileKafka}); err != nil {
			return at(err, "profile")
		}
	}
	if len(s.Topics) == 0 {
		return at(errors.New("list at least one topic"), "topics")
	}
	return cmp.Or(within(s.Brokers, wire.MaxBrokers, "brokers"), within(len(s.Clients), maxClients, "clients"), s.validateSettings())
}

func (s *Scenario) validateSettings() error {
	if len(s.Settings) == 0 {
		return nil
	}
	if _, err := coordinator.NewSettings(s.Profile, s.Settings); err != nil {
		for name := range s.Settings {
			if text := err.Error(); strings.HasPrefix(text, "setting "+name+"=") || strings.HasPrefix(text, "unknown setting "+strconv.Quote(name)) {
				return at(err, "settings", name)
			}
		}
		return at(err, "settings")
	}
	return nil
}

var topicName = regexp.MustCompile(`^[a-zA-Z0-9._-]{1,249}$`)

func (s *Scenario) validateNames() error {
	topics, partitions := map[string]bool{}, 0
	for i, topic := range s.Topics {
		err := within(topic.Partitions, maxPartitions, "partitions")
		switch partitions += int(max(topic.Partitions, 1)); {
		case err != nil:
		case !topicName.MatchString(topic.Name):
			err = fmt.Errorf("Kafka allows no topic named %q: use 1 to 249 of a-z, A-Z, 0-9, '.', '_' and '-'", topic.Name) //nolint:staticcheck // A proper noun.
		case topics[topic.Name]:
			err = fmt.Errorf("topic %q is listed twice", topic.Name)
		case partitions > maxPartitions:
			err = fmt.Errorf("the topics have more than the limit of %d partitions", maxPartitions)
		}
		if topics[topic.Name] = true; err != nil {
			return at(err, "topics", strconv.Itoa(i))
		}
	}
	clients := map[string]bool{}
	for i, c := range s.Clients {
		switch {
		case c.Name == "" || c.Name == All:
			return at(fmt.Errorf("a client needs a name, other than %q", All), "clients", strconv.Itoa(i))
		case clients[c.Name]:
			return at(fmt.Errorf("client %q is listed twice", c.Name), "clients", strconv.Itoa(i))
		}
		clients[c.Name] = true
	}
	return nil
}

// validateLeaves checks each name, choice and duration, wherever it stands.
func (s *Scenario) validateLeaves() (first error) {
	known := map[string]map[string]bool{"client": {}, "topic": {}, "group": {}}
	for _, topic := range s.Topics {
		known["topic"][topic.Name] = true
	}
	for _, c := range s.Clients {
		known["client"][c.Name] = true
		known["group"][cmp.Or(c.Group, s.Defaults.Group, DefaultGroup)] = true
	}
	known["group"][cmp.Or(s.Defaults.Group, DefaultGroup)] = true
	s.rewritten(func(l leaf) {
		if first == nil {
			first = at(validateLeaf(l, known[l.refers]), l.path...)
		}
	})
	return first
}

func validateLeaf(l leaf, known map[string]bool) error {
	switch value := l.Interface().(type) {
	case Duration:
		if value < 0 || time.Duration(value) > maxDuration {
			return fmt.Errorf("%s is not between 0s and %s", value, maxDuration)
		}
	case interface{ Choices() []string }:
		return unknown(l.path[len(l.path)-1], l.String(), value.Choices())
	case int:
		if value < 0 {
			return fmt.Errorf("%d is negative", value)
		}
	}
	if l.Kind() != reflect.String {
		return nil
	}
	name := l.String()
	_, notInList := strconv.Atoi(l.path[len(l.path)-1])
	switch {
	case l.refers == "pattern":
		_, err := regexp.Compile(name)
		return err
	case known == nil, known[name], l.refers == "client" && name == All && notInList == nil:
		return nil
	case l.refers == "client" && strings.EqualFold(name, All) && notInList == nil:
		return fmt.Errorf("undefined client %q (for every client, write %q)", name, All)
	}
	return fmt.Errorf("undefined %s %q (%s)", l.refers, name, suggest.Hint(name, sortedKeys(known)))
}

func (s *Scenario) validateClients() error {
	if s.Defaults.Name != "" {
		return at(errors.New("defaults cannot give a name"), "defaults", "name")
	}
	if err := s.Defaults.validateAlone(); err != nil {
		return at(err, "defaults")
	}
	for i, c := range s.Clients {
		if err := cmp.Or(c.validateAlone(), s.resolve(c).validateResolved()); err != nil {
			return at(err, "clients", strconv.Itoa(i))
		}
	}
	return nil
}

func (c Client) validateAlone() error {
	const maxWorkers = 1000
	if len(c.Topics) > 0 && c.Pattern != "" {
		return at(errors.New("give topics or a pattern, not both"), "pattern")
	}
	for _, name := range c.Assignor {
		if err := unknown("assignor", name, []string{"range", "roundrobin", "sticky", "cooperative-sticky", "uniform"}); err != nil {
			return at(err, "assignor")
		}
	}
	_, err := regexp.Compile(c.FailOn)
	return cmp.Or(at(err, "fail_on"), within(c.Workers, maxWorkers, "workers"))
}

func (c Client) validateResolved() error {
	switch {
	case len(c.Topics) == 0 && c.Pattern == "":
		return at(errors.New("subscribe to at least one topic"), "topics")
	case !c.Protocol.offers(c.Assignor):
		return at(fmt.Errorf("protocol %s cannot offer %q (it has %q)", c.Protocol, c.Assignor, assignors[c.Protocol]), "assignor")
	case c.Heartbeat > c.SessionTimeout:
		return at(fmt.Errorf("the heartbeat, %s, is longer than the session timeout, %s", c.Heartbeat, c.SessionTimeout), "heartbeat")
	case c.MaxTimePerRecord != 0 && c.MaxTimePerRecord < c.TimePerRecord:
		return at(fmt.Errorf("%s is below time_per_record, %s", c.MaxTimePerRecord, c.TimePerRecord), "max_time_per_record")
	case c.Commit == CommitInTransaction && c.Output == "":
		return at(errors.New("a transaction needs an output topic"), "commit")
	case c.DeadLetter != "" && c.Tries == 0:
		return at(errors.New("say after how many tries a record goes there"), "dead_letter")
	}
	return nil
}

var checkNames = sync.OnceValue(func() (names []string) {
	for _, check := range assertions.Defaults() {
		names = append(names, check.Name)
	}
	return names
})

func (e Expect) validate() error {
	checks := checkNames()
	for _, list := range []struct {
		key, what    string
		names, known []string
	}{
		{"violated", "check", e.Violated, checks}, {"may_violate", "check", e.MayViolate, checks},
		{"hazards", "hazard", e.Hazards, assertions.HazardKinds()}, {"no_hazards", "hazard", e.NoHazards, assertions.HazardKinds()},
	} {
		for i, name := range list.names {
			if err := unknown(list.what, name, list.known); err != nil {
				return at(err, "expect", list.key, strconv.Itoa(i))
			}
		}
	}
	return nil
}
