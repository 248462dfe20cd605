package history

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.com/fakebroker/internal/suggest"
)

// Promises are what a client says of its own behaviour. The zero value is an
// ordinary consumer: it polls, drains, never seeks, reads at least once and
// commits only what it owns. Timings left at zero are inferred.
//
// In JSON and YAML they are an object of the keys that [Promises.Set] takes,
// such as {"seeks": true, "poll_gap": "200ms"}.
type Promises struct {
	// Seeks: it moves its own position, without reporting each seek.
	Seeks bool
	// Pauses: it may leave a partition that it owns unread, without reporting it.
	Pauses bool
	// Irregular: it may stop polling for any length of time.
	Irregular bool
	// AtMostOnce: it may commit records that it never processes.
	AtMostOnce bool
	// AssignsByHand: it also reads or commits partitions that no group gave it.
	AssignsByHand bool

	// ReportsProcessed: it reports every record that it processes, so one that
	// was committed and never reported is lost.
	ReportsProcessed bool
	// ProcessesOnce: the group never processes a record twice.
	ProcessesOnce bool
	// CommitsOnRevoke: it commits what it has processed before it lets go.
	CommitsOnRevoke bool
	// StopsOnRevoke: it processes nothing of a partition after letting go.
	StopsOnRevoke bool
	// FencesItself: it stops fetching once a session has passed with no
	// successful heartbeat.
	FencesItself bool
	// FetchesThroughRebalances: it goes on fetching the partitions that it keeps.
	FetchesThroughRebalances bool
	// StandardAssignor: its assignor, whatever its name, gives every partition to
	// exactly one member and starts no rounds of its own.
	StandardAssignor bool

	// Commits is how it commits.
	Commits CommitStyle
	// Reset is where it starts without a valid stored offset.
	Reset ResetPolicy
	// Rebalances is how it takes part in a classic group.
	Rebalances RebalanceStyle

	// PollGap is its longest time between polls, or in a callback.
	PollGap time.Duration
	// Backoff is its request timeout plus its longest wait before a retry.
	Backoff time.Duration
	// RequestTimeout is how long it waits for the answer to a commit.
	RequestTimeout time.Duration
	// MetadataRefresh is how long it may take to notice a topic change.
	MetadataRefresh time.Duration
	// CommitInterval is how often it commits what it has processed.
	CommitInterval time.Duration
	// Heartbeat is its heartbeat interval in a classic group.
	Heartbeat time.Duration
	// Grace is the allowance for scheduling noise, 2 s unless set.
	Grace time.Duration
}

// CommitsOnATimer reports whether the client promises [CommitsPeriodically], in
// so many words or by its interval.
func (p *Promises) CommitsOnATimer() bool {
	return p.Commits == CommitsPeriodically || p.Commits == "" && p.CommitInterval > 0
}

// CommitStyle is how a client commits. Left empty it is [CommitsPeriodically]
// if a commit interval is promised, and otherwise unknown.
type CommitStyle string

// The commit styles.
const (
	// CommitsPeriodically: on a timer, or retrying until a commit succeeds.
	CommitsPeriodically CommitStyle = "periodic"
	// CommitsManually: after processing, and a failed commit may be left so.
	CommitsManually CommitStyle = "manual"
	// CommitsNever: it keeps its position elsewhere.
	CommitsNever CommitStyle = "never"
)

// ResetPolicy is Kafka's auto.offset.reset. Left empty, any is accepted.
type ResetPolicy string

// The reset policies.
const (
	ResetEarliest ResetPolicy = "earliest"
	ResetLatest   ResetPolicy = "latest"
	ResetNone     ResetPolicy = "none"
)

// RebalanceStyle tells the two classic protocols apart. Left empty it is taken
// from the assignor's name.
type RebalanceStyle string

// The rebalance styles.
const (
	Eager       RebalanceStyle = "eager"
	Cooperative RebalanceStyle = "cooperative"
)

// promise is one field of [Promises] as text. Its value is nil when unset.
type promise struct {
	set   func(string) error
	value any
}

func (p *Promises) byKey() map[string]promise {
	return map[string]promise{
		"seeks":                      flagPromise(&p.Seeks),
		"pauses":                     flagPromise(&p.Pauses),
		"irregular":                  flagPromise(&p.Irregular),
		"at_most_once":               flagPromise(&p.AtMostOnce),
		"assigns_by_hand":            flagPromise(&p.AssignsByHand),
		"reports_processed":          flagPromise(&p.ReportsProcessed),
		"processes_once":             flagPromise(&p.ProcessesOnce),
		"commits_on_revoke":          flagPromise(&p.CommitsOnRevoke),
		"stops_on_revoke":            flagPromise(&p.StopsOnRevoke),
		"fences_itself":              flagPromise(&p.FencesItself),
		"fetches_through_rebalances": flagPromise(&p.FetchesThroughRebalances),
		"standard_assignor":          flagPromise(&p.StandardAssignor),
		"commits":                    choicePromise(&p.Commits, CommitsPeriodically, CommitsManually, CommitsNever),
		"reset":                      choicePromise(&p.Reset, ResetEarliest, ResetLatest, ResetNone),
		"rebalances":                 choicePromise(&p.Rebalances, Eager, Cooperative),
		"poll_gap":                   timePromise(&p.PollGap),
		"backoff":                    timePromise(&p.Backoff),
		"request_timeout":            timePromise(&p.RequestTimeout),
		"metadata_refresh":           timePromise(&p.MetadataRefresh),
		"commit_interval":            timePromise(&p.CommitInterval),
		"heartbeat":                  timePromise(&p.Heartbeat),
		"grace":                      timePromise(&p.Grace),
	}
}

func flagPromise(field *bool) (p promise) {
	if *field {
		p.value = true
	}
	p.set = func(text string) error {
		value, err := strconv.ParseBool(text)
		if err != nil {
			return fmt.Errorf("want true or false, not %q", text)
		}
		*field = value
		return nil
	}
	return p
}

func timePromise(field *time.Duration) (p promise) {
	if *field != 0 {
		p.value = field.String()
	}
	p.set = func(text string) error {
		const longest = 365 * 24 * time.Hour // so that no sum of bounds overflows
		value, err := time.ParseDuration(text)
		if err != nil || value < 0 || value > longest {
			return fmt.Errorf("want a duration such as 500ms, 45s or 5m, of at most a year, not %q", text)
		}
		*field = value
		return nil
	}
	return p
}

func choicePromise[T ~string](field *T, choices ...T) (p promise) {
	if *field != "" {
		p.value = string(*field)
	}
	p.set = func(text string) error {
		if !slices.Contains(choices, T(text)) {
			return fmt.Errorf("want one of %q, not %q", choices, text)
		}
		*field = T(text)
		return nil
	}
	return p
}

// PromiseKeys returns the keys that [Promises.Set] takes, in order.
func PromiseKeys() []string { return slices.Sorted(maps.Keys(new(Promises).byKey())) }

// Set changes one promise, given as text: "poll_gap" and "200ms". Letter case
// does not matter, and a key may have dashes for its underscores.
func (p *Promises) Set(key, value string) error {
	key = strings.ReplaceAll(strings.ToLower(strings.TrimSpace(key)), "-", "_")
	field, ok := p.byKey()[key]
	if !ok {
		return fmt.Errorf("unknown promise %q (%s)", key, suggest.Hint(key, PromiseKeys()))
	}
	if err := field.set(strings.ToLower(strings.TrimSpace(value))); err != nil {
		return fmt.Errorf("promise %s: %w", key, err)
	}
	return nil
}

// Apply calls [Promises.Set] for each KEY=VALUE. A bare KEY means KEY=true.
func (p *Promises) Apply(settings ...string) error {
	for _, setting := range settings {
		key, value, ok := strings.Cut(setting, "=")
		if !ok {
			value = "true"
		}
		if err := p.Set(key, value); err != nil {
			return err
		}
	}
	return nil
}

// MarshalYAML gives YAML libraries the promises that are set, by key.
func (p Promises) MarshalYAML() (any, error) { return p.values(), nil }

// MarshalJSON implements [json.Marshaler].
func (p Promises) MarshalJSON() ([]byte, error) { return json.Marshal(p.values()) }

func (p Promises) values() map[string]any {
	values := map[string]any{}
	for key, field := range p.byKey() {
		if field.value != nil {
			values[key] = field.value
		}
	}
	return values
}

// UnmarshalYAML reads a mapping of keys for YAML libraries. Keys that it does
// not name keep their values.
func (p *Promises) UnmarshalYAML(decode func(any) error) error {
	var values map[string]any
	if err := decode(&values); err != nil {
		return fmt.Errorf("promises: want keys and values, such as poll_gap: 200ms: %w", err)
	}
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if err := p.Set(key, fmt.Sprint(values[key])); err != nil {
			return err
		}
	}
	return nil
}

// UnmarshalJSON implements [json.Unmarshaler].
func (p *Promises) UnmarshalJSON(data []byte) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	return p.UnmarshalYAML(decoder.Decode)
}

// WithPromises returns the history as if every client had also made these
// promises, each given as KEY=VALUE. The original is unchanged.
func (h *History) WithPromises(settings ...string) (*History, error) {
	changed := *h
	if err := changed.Header.Promises.Apply(settings...); err != nil {
		return nil, err
	}
	changed.Events = slices.Clone(h.Events)
	for i, e := range h.Events {
		if e.Act == nil || e.Act.Promises == nil {
			continue
		}
		event, act, promises := *e, *e.Act, *e.Act.Promises
		if err := promises.Apply(settings...); err != nil {
			return nil, err
		}
		act.Promises, event.Act, changed.Events[i] = &promises, &act, &event
	}
	return &changed, nil
}
