// Package clients lists the Kafka client libraries that fakebroker is tried
// with, and installs a small consumer program, an adapter, for each of them.
// README.md describes what every adapter reads and prints.
package clients

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"
)

// The values of FAKEBROKER_PROTOCOL.
const (
	Eager       = "eager"
	Cooperative = "cooperative"
	Consumer    = "consumer" // KIP-848
)

// Unsupported is the exit status of an adapter that is asked for a protocol,
// an assignor or a feature that its library lacks.
const Unsupported = 64

// Client is one release of one library.
type Client struct {
	Name      string
	Version   string
	Protocols []string
	Static    bool // it has static membership
}

type library struct {
	Client
	old       []string // releases with known bugs, and the releases that fix them
	installer installer
	// Releases before legacyBefore are built with the tag "legacy" and have legacyProtocols.
	legacyBefore    string
	legacyProtocols []string
}

var (
	eagerOnly = []string{Eager}
	classic   = []string{Eager, Cooperative}
	every     = []string{Eager, Cooperative, Consumer}
)

var libraries = []library{
	{Client: Client{"java", "4.4.0", every, true}, installer: javaProgram{}},
	{
		Client: Client{"franz-go", "1.22.5", every, true}, installer: goProgram{"github.com/twmb/franz-go", "franz-go"},
		old:          []string{"1.20.7", "1.21.2", "1.21.3", "1.21.4"},
		legacyBefore: "1.22.0", legacyProtocols: every,
	},
	{
		Client: Client{"sarama", "1.62.0", classic, true}, installer: goProgram{"github.com/IBM/sarama", "sarama"},
		old:          []string{"1.40.1", "1.41.2", "1.45.0", "1.45.1", "1.61.1"},
		legacyBefore: "1.61.0", legacyProtocols: eagerOnly,
	},
	{Client: Client{"kafka-go", "0.4.51", eagerOnly, false}, installer: goProgram{"github.com/segmentio/kafka-go", "kafka-go"}},
	{Client: Client{"librdkafka", "2.16.2", every, true}, installer: pythonProgram{"confluent-kafka", "librdkafka_adapter.py"}},
	{Client: Client{"kafka-python", "3.0.13", classic, true}, installer: pythonProgram{"kafka-python", "kafka_python_adapter.py"}},
	{Client: Client{"aiokafka", "0.15.0", eagerOnly, true}, installer: pythonProgram{"aiokafka", "aiokafka_adapter.py"}},
	{Client: Client{"kafkajs", "2.2.4", eagerOnly, false}, installer: nodeProgram{"kafkajs", "kafkajs.mjs", "14.0.0"}},
	{Client: Client{"platformatic", "2.15.0", every, true}, installer: nodeProgram{"@platformatic/kafka", "platformatic.mjs", "22.22.0"}},
}

// Current returns the current release of every library.
func Current() []Client {
	var clients []Client
	for _, l := range libraries {
		clients = append(clients, l.release(l.Version))
	}
	return clients
}

// Old returns earlier releases with known bugs, and the releases that fix them.
func Old() []Client {
	var clients []Client
	for _, l := range libraries {
		for _, version := range l.old {
			clients = append(clients, l.release(version))
		}
	}
	return clients
}

// Command returns the command line of a library's adapter, installing it under
// the user's cache folder first if need be. An empty version means the current
// one; a release that is not listed works if the adapter's source suits it.
// Goroutines and processes may call Command at the same time.
func Command(ctx context.Context, name, version string) ([]string, error) {
	i := slices.IndexFunc(libraries, func(l library) bool { return l.Name == name })
	if i < 0 {
		var names []string
		for _, l := range libraries {
			names = append(names, l.Name)
		}
		return nil, fmt.Errorf("no client named %q (have %s)", name, strings.Join(names, ", "))
	}
	l := libraries[i]
	if version == "" {
		version = l.Version
	}
	if !semver.IsValid("v" + version) {
		return nil, fmt.Errorf("%s: %q is not a version like %s", name, version, l.Version)
	}
	argv, err := install(ctx, l, version)
	if err != nil {
		return nil, fmt.Errorf("install %s %s: %w", name, version, err)
	}
	return argv, nil
}

func (l library) legacy(version string) bool {
	return l.legacyBefore != "" && semver.Compare("v"+version, "v"+l.legacyBefore) < 0
}

func (l library) release(version string) Client {
	protocols := l.Protocols
	if l.legacy(version) {
		protocols = l.legacyProtocols
	}
	return Client{l.Name, version, slices.Clone(protocols), l.Static}
}
