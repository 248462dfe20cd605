package main

import (
	"maps"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"

	"example.com/fakebroker/history"
)

const cleanConfig = `brokers: 2
topic:
  - orders:3
  - audit:1
client: [café, b]
set:
  group.consumer.assignors: range,uniform
  group.max.size: 7
promise:
  poll_gap: 2s
kafka-version: 3.9
history: run.jsonl
`

// setUp is what a run shows of how its broker was configured.
type setUp struct {
	Brokers            int
	Clients            []string
	Topics             map[string]int32
	Assignors, MaxSize string
	Promises           history.Promises
}

func (p *program) setUpOf(flags ...string) setUp {
	p.t.Helper()
	s := p.serve(flags...)
	s.stop(syscall.SIGTERM).expect(3)
	h, err := history.Read(strings.NewReader(p.read("run.jsonl")))
	if err != nil {
		p.t.Fatal(err)
	}
	got := setUp{
		len(s.Brokers), slices.Sorted(maps.Keys(s.Clients)), map[string]int32{},
		h.Header.Settings["group.consumer.assignors"], h.Header.Settings["group.max.size"], h.Header.Promises,
	}
	for _, e := range h.Events {
		if e.Topic != nil {
			got.Topics[e.Topic.Name] = e.Topic.Partitions
		}
	}
	return got
}

func cleanSetUp() setUp {
	return setUp{2, []string{"b", "café"}, map[string]int32{"orders": 3, "audit": 1}, "range,uniform", "7", history.Promises{PollGap: 2e9}}
}

func asUTF16(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune("\uFEFF" + text)) {
		encoded = append(encoded, byte(unit), byte(unit>>8))
	}
	return string(encoded)
}

func TestConfigAsPeopleSaveIt(t *testing.T) {
	p := newProgram(t)
	edit := func(pairs ...string) string { return strings.NewReplacer(pairs...).Replace(cleanConfig) }
	for name, content := range map[string]string{
		"clean":                    cleanConfig,
		"CRLF and a BOM":           "\uFEFF" + edit("\n", "\r\n"),
		"UTF-16":                   asUTF16(cleanConfig),
		"comments and blank lines": "# ours\n---\n" + edit("\n", "  # why\n\n") + "advertise:\n",
		"quoted numbers":           edit("brokers: 2", `brokers: "2"`, ": 7", ": '7'"),
		"other spellings":          edit("brokers", "Brokers", "kafka-version", "KAFKA_VERSION"),
		"mappings":                 edit("  - orders:3\n  - audit:1", "  orders: 3\n  audit: 1", "[café, b]", "{café: , b: 0}"),
		"a space after the colon":  edit("orders:3", "orders: 3"),
		"JSON": `{"brokers": 2, "topic": ["orders:3", "audit:1"], "client": ["caf\u00e9", "b"], "promise": ["poll_gap=2s"],` + "\n\t" +
			`"set": {"group.consumer.assignors": "range,uniform", "group.max.size": 7}, "history": "run.jsonl"}`,
	} {
		p.write("broker.yaml", content)
		if diff := cmp.Diff(cleanSetUp(), p.setUpOf("--config", "broker.yaml")); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestFlagsOverrideTheEnvironmentWhichOverridesTheFile(t *testing.T) {
	p := newProgram(t)
	p.write("broker.yaml", cleanConfig)
	p = p.with("FAKEBROKER_CONFIG=broker.yaml", "FAKEBROKER_BROKERS=3", "FAKEBROKER_CLIENT=x,y", "FAKEBROKER_SEED=")
	want := cleanSetUp()
	want.Brokers, want.Clients = 3, []string{"x", "y"}
	if diff := cmp.Diff(want, p.setUpOf()); diff != "" {
		t.Errorf("with the environment (-want +got):\n%s", diff)
	}
	want.Brokers, want.MaxSize, want.Topics["more"] = 1, "9", 2
	if diff := cmp.Diff(want, p.setUpOf("--brokers=1", "--set=group.max.size=9", "--topic=more:2")); diff != "" {
		t.Errorf("with flags too (-want +got):\n%s", diff)
	}
}

func TestAMistakeInAConfigNamesItsLine(t *testing.T) {
	p := newProgram(t)
	for content, cause := range map[string]string{
		"seed: 1\ntopics: [a:1]":              `line 2: unknown key "topics" (did you mean "topic"?)`,
		"topic:\n  - a:1\n  - b":              "line 3: --topic: want NAME:PARTITIONS",
		"\nbrokers: two":                      `line 2: --brokers: want a whole number above zero, not "two"`,
		"brokers: [1]":                        "line 1: brokers: want a plain value",
		"seed: 1\nSeed: 2":                    `line 2: "seed" is given twice`,
		"promise: {seek: true}":               `line 1: --promise: unknown promise "seek"`,
		"topic:\n\t- a:1":                     "line 2: not valid YAML",
		"client: [caf\xe9]":                   "line 1: the text is not UTF-8",
		"seed: 1\n---\nseed: 2":               "line 2: a second document",
		"# nothing\n":                         "the file is empty",
		"listen=:0":                           "line 1: want keys and values",
		"config: other.yaml":                  `line 1: unknown key "config"`,
		"seed: " + strings.Repeat("[", 1e5):   "depth",
		"seed: " + strings.Repeat("1", 1e6*2): "limit of 1 MiB",
	} {
		p.write("broker.yaml", content)
		p.run("serve", "--listen=:0", "--config", "broker.yaml").expect(2, "config broker.yaml: ", cause)
	}
}
