package coordinator

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/fakebroker/internal/suggest"
)

// The profiles that NewSettings starts from.
const (
	ProfileTest  = "test"  // Kafka's rules without its waiting
	ProfileKafka = "kafka" // Kafka's own defaults
)

// Settings is a checked, immutable set of broker settings. The zero value is
// the test profile.
type Settings struct {
	text map[string]string

	minSession, maxSession, initialDelay time.Duration
	classicMaxSize, consumerMaxSize      int
	timings, minTimings, maxTimings      timings
	assignors, protocols, migration      []string
	regexRefresh, regexMinGap            time.Duration
	retention, retentionCheck            time.Duration
	consumerProtocol                     bool
	maxMetadata, offsetsPartitions       int
}

// timings are the KIP-848 settings that a group may override.
type timings struct{ session, heartbeat, assignment time.Duration }

type setting struct {
	name        string
	kafka, test string // an empty test value means Kafka's
	parse       func(string) error
}

func (s *Settings) table() []setting {
	const unlimited = "2147483647"
	return []setting{
		{"group.min.session.timeout.ms", "6000", "1", millis(&s.minSession, 0)},
		{"group.max.session.timeout.ms", "1800000", "", millis(&s.maxSession, 0)},
		{"group.initial.rebalance.delay.ms", "3000", "0", millis(&s.initialDelay, 0)},
		{"group.max.size", unlimited, "", number(&s.classicMaxSize, 1, 1)},
		{"group.consumer.session.timeout.ms", "45000", "", millis(&s.timings.session, 1)},
		{"group.consumer.min.session.timeout.ms", "45000", "1", millis(&s.minTimings.session, 1)},
		{"group.consumer.max.session.timeout.ms", "60000", "", millis(&s.maxTimings.session, 1)},
		{"group.consumer.heartbeat.interval.ms", "5000", "100", millis(&s.timings.heartbeat, 1)},
		{"group.consumer.min.heartbeat.interval.ms", "5000", "1", millis(&s.minTimings.heartbeat, 1)},
		{"group.consumer.max.heartbeat.interval.ms", "15000", "", millis(&s.maxTimings.heartbeat, 1)},
		{"group.consumer.assignment.interval.ms", "1000", "0", millis(&s.timings.assignment, 0)},
		{"group.consumer.min.assignment.interval.ms", "0", "", millis(&s.minTimings.assignment, 0)},
		{"group.consumer.max.assignment.interval.ms", "15000", "", millis(&s.maxTimings.assignment, 0)},
		{"group.consumer.max.size", unlimited, "", number(&s.consumerMaxSize, 1, 1)},
		{"group.consumer.assignors", "uniform,range", "", words(&s.assignors, "uniform", "range")},
		{"group.consumer.migration.policy", "bidirectional", "", words(&s.migration, "bidirectional", "upgrade", "downgrade", "disabled")},
		{"group.consumer.regex.refresh.interval.ms", "600000", "", millis(&s.regexRefresh, 10000)},
		{"group.consumer.regex.min.refresh.interval.ms", "10000", "0", millis(&s.regexMinGap, 0)},
		{"group.coordinator.rebalance.protocols", "classic,consumer", "", words(&s.protocols, "classic", "consumer", "streams", "share")},
		{"offset.metadata.max.bytes", "4096", "", number(&s.maxMetadata, 0, 1)},
		{"offsets.retention.minutes", "10080", "", number(&s.retention, 1, time.Minute)},
		{"offsets.retention.check.interval.ms", "600000", "", millis(&s.retentionCheck, 1)},
		{"offsets.topic.num.partitions", "50", "", number(&s.offsetsPartitions, 1, 1)},
	}
}

// NewSettings applies overrides, under Kafka's broker setting names, to a
// profile ("" means the test profile). It refuses an unknown name, a bad value
// and values that contradict each other, as Kafka does when it starts.
func NewSettings(profile string, overrides map[string]string) (Settings, error) {
	if profiles := []string{ProfileTest, ProfileKafka}; profile != "" && !slices.Contains(profiles, profile) {
		return Settings{}, fmt.Errorf("unknown profile %q (%s)", profile, suggest.Hint(profile, profiles))
	}
	var s Settings
	table := s.table()
	s.text = make(map[string]string, len(table))
	for _, row := range table {
		value, overridden := overrides[row.name]
		switch {
		case overridden:
			value = strings.TrimSpace(value)
		case profile == ProfileKafka || row.test == "":
			value = row.kafka
		default:
			value = row.test
		}
		if err := row.parse(value); err != nil {
			return Settings{}, fmt.Errorf("setting %s=%q: %w", row.name, value, err)
		}
		s.text[row.name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(overrides)) {
		if _, known := s.text[name]; !known {
			return Settings{}, fmt.Errorf("unknown setting %q (%s)", name, suggest.Hint(name, slices.Collect(maps.Keys(s.text))))
		}
	}
	if err := s.validate(); err != nil {
		return Settings{}, err
	}
	s.consumerProtocol = slices.Contains(s.protocols, string(Consumer))
	return s, nil
}

// Map returns every setting by name. The caller may change the map.
func (s Settings) Map() map[string]string { return maps.Clone(s.orDefault().text) }

// ConsumerProtocol reports whether KIP-848 is switched on.
func (s Settings) ConsumerProtocol() bool { return s.orDefault().consumerProtocol }

func (s Settings) orDefault() Settings {
	if s.text == nil {
		return defaultSettings
	}
	return s
}

var defaultSettings, _ = NewSettings(ProfileTest, nil) // a profile alone is always valid

// allows reports whether the migration policy permits "upgrade" or "downgrade".
func (s *Settings) allows(direction string) bool {
	return s.migration[0] == "bidirectional" || s.migration[0] == direction
}

func (s *Settings) validate() error {
	switch {
	case s.minSession > s.maxSession:
		return errors.New("group.min.session.timeout.ms must not exceed group.max.session.timeout.ms")
	case len(s.migration) > 1:
		return errors.New("group.consumer.migration.policy takes one value")
	case !slices.Contains(s.protocols, string(Classic)):
		return errors.New("group.coordinator.rebalance.protocols must include classic")
	}
	return s.checkTimings("group.", s.timings)
}

func (s *Settings) checkTimings(prefix string, t timings) error {
	for _, row := range timingTable {
		value, low, high := *row.field(&t), *row.field(&s.minTimings), *row.field(&s.maxTimings)
		if value < low || value > high {
			return fmt.Errorf("%sconsumer.%s is %d, but must be between group.consumer.min.%[2]s (%[4]d) and group.consumer.max.%[2]s (%[5]d)",
				prefix, row.suffix, value.Milliseconds(), low.Milliseconds(), high.Milliseconds())
		}
	}
	if t.heartbeat >= t.session {
		return fmt.Errorf("%sconsumer.heartbeat.interval.ms (%d) must be less than %[1]sconsumer.session.timeout.ms (%[3]d)",
			prefix, t.heartbeat.Milliseconds(), t.session.Milliseconds())
	}
	return nil
}

var timingTable = []struct {
	suffix string
	field  func(*timings) *time.Duration
}{
	{"assignment.interval.ms", func(t *timings) *time.Duration { return &t.assignment }},
	{"heartbeat.interval.ms", func(t *timings) *time.Duration { return &t.heartbeat }},
	{"session.timeout.ms", func(t *timings) *time.Duration { return &t.session }},
}

func millis(into *time.Duration, least int64) func(string) error {
	return number(into, least, time.Millisecond)
}

func number[T int | time.Duration](into *T, least int64, unit T) func(string) error {
	return func(text string) error {
		n, err := strconv.ParseInt(text, 10, 32)
		if err != nil || n < least {
			return fmt.Errorf("want a whole number from %d to %d", least, math.MaxInt32)
		}
		*into = T(min(n, int64(forever)/int64(unit))) * unit
		return nil
	}
}

// forever caps durations, so that adding one to the clock cannot overflow.
const forever = 100 * 365 * 24 * time.Hour

func words(into *[]string, known ...string) func(string) error {
	return func(text string) error {
		for word := range strings.SplitSeq(strings.ToLower(text), ",") {
			word = strings.TrimSpace(word)
			if !slices.Contains(known, word) {
				return fmt.Errorf("unknown value %q (%s)", word, suggest.Hint(word, known))
			}
			*into = append(*into, word)
		}
		return nil
	}
}
