// Package contract is what the Go adapters share: their settings, their events
// and their exit statuses. It imports only the standard library, so that it
// builds beside any version of a client.
package contract

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Settings are read from the FAKEBROKER_ environment variables.
type Settings struct {
	Bootstrap  []string
	Group      string
	Name       string
	Topics     []string
	Protocol   string
	Assignor   string
	InstanceID string

	Session         time.Duration
	Heartbeat       time.Duration
	MetadataRefresh time.Duration
	CommitInterval  time.Duration
}

// FetchWait is how long the broker may hold an empty fetch.
func (s Settings) FetchWait() time.Duration { return max(s.Heartbeat/2, 10*time.Millisecond) }

// Backoff is the wait before a retry or a reconnection.
func (s Settings) Backoff() time.Duration { return max(s.Heartbeat/4, 10*time.Millisecond) }

// RebalanceTimeout is how long the group waits for this member to rejoin.
func (s Settings) RebalanceTimeout() time.Duration { return 2 * s.Session }

// RequestTimeout outlasts a JoinGroup that waits for the whole rebalance timeout.
func (s Settings) RequestTimeout() time.Duration { return 3 * s.Session }

// Main runs consume, which returns once it has closed its client: after a
// fatal error, or with nil when ctx ends on SIGTERM or SIGINT.
func Main(consume func(ctx context.Context, s Settings) error) {
	log.SetFlags(log.Ltime | log.Lmicroseconds)
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGTERM, os.Interrupt)
	err := consume(ctx, readSettings())
	stop()
	if err != nil {
		exit(1, "fatal: %v", err)
	}
	emit(event{Name: "shutdown_complete"})
}

// Lacks ends the program with the status that makes a runner skip the case.
func Lacks(feature string) { exit(64, "unsupported: this library has no %s", feature) }

// Assignor picks the library's value for the wanted protocol and assignor from
// a table keyed "protocol/assignor", and calls Lacks if there is none.
func Assignor[T any](s Settings, table map[string]T) T {
	assignor, ok := table[s.Protocol+"/"+s.Assignor]
	if !ok {
		Lacks(fmt.Sprintf("%s protocol with the %s assignor", s.Protocol, s.Assignor))
	}
	return assignor
}

// Fatal reports whether a Kafka error code needs an operator. The Go libraries
// hand these to the application among errors that a rejoin cures.
func Fatal(code int16) bool {
	switch code {
	case 23, // INCONSISTENT_GROUP_PROTOCOL
		24,  // INVALID_GROUP_ID
		26,  // INVALID_SESSION_TIMEOUT
		29,  // TOPIC_AUTHORIZATION_FAILED
		30,  // GROUP_AUTHORIZATION_FAILED
		35,  // UNSUPPORTED_VERSION
		81,  // GROUP_MAX_SIZE_REACHED
		82,  // FENCED_INSTANCE_ID
		111, // UNRELEASED_INSTANCE_ID
		112: // UNSUPPORTED_ASSIGNOR
		return true
	}
	return false
}

func readSettings() Settings {
	usual := map[string]string{"eager": "range", "cooperative": "cooperative-sticky", "consumer": "uniform"}
	protocol := variable("PROTOCOL", "eager")
	return Settings{
		Bootstrap:       strings.Split(variable("BOOTSTRAP", ""), ","),
		Group:           variable("GROUP", ""),
		Name:            variable("NAME", "consumer"),
		Topics:          strings.Split(variable("TOPICS", os.Getenv("FAKEBROKER_TOPIC")), ","),
		Protocol:        protocol,
		Assignor:        variable("ASSIGNOR", cmp.Or(usual[protocol], "range")),
		InstanceID:      os.Getenv("FAKEBROKER_INSTANCE_ID"),
		Session:         millis("SESSION_TIMEOUT_MS", "6000"),
		Heartbeat:       millis("HEARTBEAT_MS", "500"),
		MetadataRefresh: millis("METADATA_REFRESH_MS", "1000"),
		CommitInterval:  millis("COMMIT_INTERVAL_MS", "500"),
	}
}

func variable(name, fallback string) string {
	value := cmp.Or(os.Getenv("FAKEBROKER_"+name), fallback)
	if value == "" {
		exit(2, "FAKEBROKER_%s is not set", name)
	}
	return value
}

func millis(name, fallback string) time.Duration {
	n, err := strconv.Atoi(variable(name, fallback))
	if err != nil {
		exit(2, "FAKEBROKER_%s: %v", name, err)
	}
	return time.Duration(n) * time.Millisecond
}

func exit(status int, format string, args ...any) {
	fmt.Fprintf(os.Stderr, format+"\n", args...)
	os.Exit(status)
}
