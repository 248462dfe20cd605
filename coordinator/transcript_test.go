package coordinator_test

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/coordinator"
)

var update = flag.Bool("update", false, "rewrite the outputs in testdata")

// TestTranscripts plays testdata/*.txt. A paragraph is commands, a line of four
// dashes, and what they brought about: "a <-" is a reply to a, "*" an event.
// A command is a verb, a subject, and options as key=value. A member sends the
// id and the epoch that it was last told, unless an option says otherwise.
func TestTranscripts(t *testing.T) {
	files, _ := filepath.Glob("testdata/*.txt")
	if len(files) == 0 {
		t.Fatal("no transcripts")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			want, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			got := (&stage{t: t}).play(string(want))
			if *update {
				if err := os.WriteFile(file, []byte(got), 0o644); err != nil {
					t.Fatal(err)
				}
			} else if diff := cmp.Diff(string(want), got); diff != "" {
				t.Errorf("-want +got (accept with -update):\n%s", diff)
			}
		})
	}
}

// stage is the state of one story, from its start command on.
type stage struct {
	t       *testing.T
	c       *coordinator.Coordinator
	now     time.Time
	lines   []string
	askers  []string          // by token
	ids     map[string]string // by member name
	aliases map[string]string // by member id
	epochs  map[string]int32
	topics  map[string][16]byte
	named   []string // by the first byte of a topic id
}

type command struct {
	verb, subject string
	options       map[string]string
}

func (c command) get(key, otherwise string) string {
	if value, ok := c.options[key]; ok {
		return value
	}
	return otherwise
}

func (c command) nullable(key string) *string {
	if value, ok := c.options[key]; ok {
		return &value
	}
	return nil
}

// list is nil for an option left out, and empty for "key=".
func (c command) list(key string) []string {
	if value, ok := c.options[key]; ok {
		return strings.FieldsFunc(value, func(r rune) bool { return r == ',' })
	}
	return nil
}

func (s *stage) number(text string) int32 {
	n, err := strconv.Atoi(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return int32(n)
}

func (s *stage) duration(text string) time.Duration {
	d, err := time.ParseDuration(text)
	if err != nil {
		s.t.Fatal(err)
	}
	return d
}

func (s *stage) play(transcript string) string {
	paragraphs := strings.Split(strings.TrimSpace(transcript), "\n\n")
	for i, paragraph := range paragraphs {
		commands, _, _ := strings.Cut(paragraph, "\n----")
		s.lines = []string{commands, "----"}
		for line := range strings.Lines(commands) {
			if words := strings.Fields(line); words[0] != "#" {
				c := command{verb: words[0], options: map[string]string{}}
				for _, word := range words[1:] {
					if key, value, ok := strings.Cut(word, "="); ok {
						c.options[key] = value
					} else {
						c.subject = word
					}
				}
				s.run(c)
			}
		}
		paragraphs[i] = strings.Join(s.lines, "\n")
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func (s *stage) run(c command) {
	id := c.get("group", "g")
	switch loading := s.duration(c.get("loading", "0s")); c.verb {
	case "start":
		s.start(c)
	case "topic":
		s.setTopic(c.subject, s.number(c.get("partitions", "1")))
	case "delete-topic":
		delete(s.topics, c.subject)
		s.show(s.c.DeleteTopic(s.now, c.subject), nil)
	case "advance":
		s.now = s.now.Add(s.duration(c.subject))
		s.show(s.c.Advance(s.now), nil)
	case "move":
		s.show(s.c.MoveGroup(s.now, id, s.number(c.subject), loading))
	case "fail-over":
		s.show(s.c.FailOver(s.now, s.number(c.subject), s.number(c.get("to", c.subject)), loading))
	case "expire":
		s.show(s.c.ExpireMember(s.now, id, s.ids[c.subject]))
	case "fence":
		s.show(s.c.FenceMember(s.now, id, s.ids[c.subject]))
	case "force":
		s.show(s.c.ForceRebalance(s.now, id))
	case "seed":
		s.show(s.c.SeedOffset(s.now, id, s.partition(c.subject), int64(s.number(c.options["offset"]))))
	case "commit-transaction", "abort-transaction":
		s.show(s.c.EndTransaction(s.now, int64(s.number(c.subject)), c.verb == "commit-transaction"), nil)
	case "configure":
		s.show(coordinator.Output{}, s.c.AlterGroupConfigs(id, map[string]*string{c.subject: c.nullable("value")}, false))
	case "view":
		s.view(id)
	default:
		s.send(c, s.request(c, id))
	}
}

// start begins a story: two brokers, all groups on broker 0, and orders with two partitions.
func (s *stage) start(c command) {
	*s = stage{
		t: s.t, lines: s.lines, now: dawn,
		ids: map[string]string{}, aliases: map[string]string{}, epochs: map[string]int32{}, topics: map[string][16]byte{}, named: []string{"?"},
	}
	s.c = coordinator.New(coordinator.Config{Settings: settings(s.t, c.subject, c.options), Brokers: 2, Place: func(string) int32 { return 0 }})
	s.setTopic("orders", 2)
}

func (s *stage) setTopic(name string, partitions int32) {
	if _, ok := s.topics[name]; !ok {
		s.topics[name], s.named = [16]byte{byte(len(s.named))}, append(s.named, name)
	}
	s.show(s.c.SetTopic(s.now, coordinator.Topic{Name: name, ID: s.topics[name], Partitions: partitions}), nil)
}

// send passes the request through its encoding, so that it has only the fields of its version.
func (s *stage) send(c command, r kmsg.Request) {
	_, highest, _ := coordinator.Versions(r.Key())
	r.SetVersion(int16(s.number(c.get("v", fmt.Sprint(highest)))))
	decoded := kmsg.RequestForKey(r.Key())
	decoded.SetVersion(r.GetVersion())
	if err := decoded.ReadFrom(r.AppendTo(nil)); err != nil {
		s.t.Fatal(err)
	}
	s.askers = append(s.askers, c.subject)
	s.show(s.c.Handle(s.now, coordinator.Request{
		Token: coordinator.Token(len(s.askers) - 1), Node: s.number(c.get("node", "0")), ClientID: c.subject, ClientHost: "/127.0.0.1", Body: decoded,
	}), nil)
}

func (s *stage) say(words ...string) {
	s.lines = append(s.lines, strings.Join(slices.DeleteFunc(words, func(w string) bool { return w == "" }), " "))
}

// alias names a member id after its client; a client's later ids get primes.
func (s *stage) alias(id, client string) string {
	if _, ok := s.aliases[id]; !ok && id != "" {
		for _, taken := range slices.Sorted(maps.Values(s.aliases)) {
			if taken == client {
				client += "'"
			}
		}
		s.aliases[id], s.ids[client] = client, id
	}
	return s.aliases[id]
}

func (s *stage) show(out coordinator.Output, err error) {
	for _, e := range out.Events {
		s.showEvent(e)
	}
	for _, reply := range out.Replies {
		asker := s.askers[reply.Token]
		s.say(append([]string{asker, "<-"}, s.describe(asker, reply.Body)...)...)
	}
	if err != nil {
		s.say("error:", err.Error())
	}
}

func (s *stage) showEvent(e coordinator.Event) {
	var members []string
	for _, id := range e.Members {
		members = append(members, s.aliases[id])
	}
	var detail string
	switch e.Kind {
	case coordinator.StateChanged:
		s.say("*", string(e.State), when(!e.At.Equal(s.now), "at ", e.At.Sub(dawn)))
		return
	case coordinator.RoundCompleted:
		detail = fmt.Sprint(e.Generation)
	case coordinator.MemberReplaced:
		e.ClientID, detail = s.askers[len(s.askers)-1], s.aliases[e.Replaced]+" by"
	case coordinator.Migrated, coordinator.Loaded:
		detail = fmt.Sprint(e.Type, " ", e.Generation, " ", members)
	case coordinator.OffsetsRemoved:
		detail = spell(e.Partitions)
	}
	s.say("*", string(e.Kind), detail, s.alias(e.Member, e.ClientID), when(e.Cause != "", "(", e.Cause, ")"), when(!e.At.Equal(s.now), "at ", e.At.Sub(dawn)))
}

func (s *stage) view(id string) {
	s.say(fmt.Sprintf("%+v", s.c.Summary(id)))
	for _, m := range s.c.Members(id) {
		s.say(" ", s.aliases[m.ID], string(m.Type), fmt.Sprint("epoch=", m.Epoch, " topics=", m.Topics), "assigned="+spell(m.Assigned),
			when(m.Revoking != nil, "revoking=", spell(m.Revoking)), when(m.Target != nil, "target=", spell(m.Target)), when(m.Awaited != "", "awaited=", m.Awaited))
	}
	var offsets []string
	for p, o := range s.c.Offsets(id) {
		if one, _ := s.c.Committed(id, p); one != o {
			s.t.Errorf("Committed gives %v for %v, and Offsets %v", one, p, o)
		}
		offsets = append(offsets, fmt.Sprintf("  %s-%d:%d", p.Topic, p.Partition, o.Offset))
	}
	slices.Sort(offsets)
	s.lines = append(s.lines, offsets...)
}

func when(condition bool, parts ...any) string {
	if !condition {
		return ""
	}
	return fmt.Sprint(parts...)
}

func spell(partitions []coordinator.TopicPartition) string {
	var words []string
	for _, p := range partitions {
		words = append(words, fmt.Sprint(p.Topic, "-", p.Partition))
	}
	return fmt.Sprint(words)
}
