package fidelity

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
)

// chosenID starts the member ids that the player invents. It sorts after
// every id that a broker invents, which fixes the range assignor's order.
const chosenID = "~"

var (
	uuidText   = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$`)
	base64UUID = regexp.MustCompile(`^[\w-]{22}$`)
)

// names translates between a case's short names and what goes on the wire.
type names struct {
	prefix      string
	memberIDs   map[string]string // by short name
	memberNames map[string]string // by id
	announced   map[string]bool   // ids whose form has been shown
	topicIDs    map[string][16]byte
	topicNames  map[[16]byte]string
}

func newNames(prefix string) *names {
	return &names{
		prefix:      prefix,
		memberIDs:   map[string]string{},
		memberNames: map[string]string{},
		announced:   map[string]bool{},
		topicIDs:    map[string][16]byte{},
		topicNames:  map[[16]byte]string{},
	}
}

func (n *names) qualify(name string) string {
	if strings.TrimSpace(name) == "" {
		return name
	}
	return n.prefix + name
}

func (n *names) qualifyAll(names []string) []string {
	if names == nil {
		return nil
	}
	return mapped(names, n.qualify)
}

func (n *names) short(name string) string {
	return cmp.Or(strings.TrimPrefix(name, n.prefix), `""`)
}

func (n *names) memberID(name string) string {
	if strings.TrimSpace(name) == "" {
		return name
	}
	return cmp.Or(n.memberIDs[name], chosenID+name)
}

// learnID names an id that a broker gave to a client: a, then a2, a3 and so on.
func (n *names) learnID(client, id string) {
	if id == "" || n.memberNames[id] != "" || strings.HasPrefix(id, chosenID) {
		return
	}
	name := client
	for i := 2; n.memberIDs[name] != ""; i++ {
		name = client + strconv.Itoa(i)
	}
	n.memberIDs[name], n.memberNames[id] = id, name
}

func (n *names) showID(id string) string {
	return cmp.Or(n.memberNames[id], formOf(id))
}

// showOwnID adds the form of a new id the first time that it is seen.
func (n *names) showOwnID(id string) string {
	if n.memberNames[id] == "" || n.announced[id] {
		return n.showID(id)
	}
	n.announced[id] = true
	return fmt.Sprintf("%s(%s)", n.showID(id), formOf(id))
}

func formOf(id string) string {
	id = uuidText.ReplaceAllString(id, "<uuid>")
	return strings.TrimPrefix(base64UUID.ReplaceAllString(id, "<base64>"), chosenID)
}

func (n *names) showMember(id string, instance *string) string {
	if instance == nil {
		return cmp.Or(n.showID(id), `""`)
	}
	return n.showID(id) + "/" + *instance
}

// topicID returns a made-up id for a topic that never existed.
func (n *names) topicID(name string) [16]byte {
	id, ok := n.topicIDs[name]
	if !ok {
		copy(id[:], "no-"+name)
		n.topicNames[id] = name
	}
	return id
}

// learnTopic renames an earlier topic of the same name to old-NAME.
func (n *names) learnTopic(name string, id [16]byte) {
	if old, ok := n.topicIDs[name]; ok {
		n.topicIDs["old-"+name], n.topicNames[old] = old, "old-"+name
	}
	n.topicIDs[name], n.topicNames[id] = id, name
}

// showTopic names a topic that a reply gives by name or by id.
func (n *names) showTopic(name string, id [16]byte) string {
	if name != "" {
		return n.short(name)
	}
	return cmp.Or(n.topicNames[id], "<unknown>")
}

func showCode(code int16) string {
	if code == 0 {
		return "ok"
	}
	return kerr.TypedErrorForCode(code).Message
}

// field shows key=value unless the value is the one that a reader would assume.
func field[T comparable](key string, value, assumed T) string {
	if value == assumed {
		return ""
	}
	return fmt.Sprintf("%s=%v", key, value)
}

// nullableField shows nothing for null, and tells it from the empty string.
func nullableField(key string, value *string) string {
	if value == nil {
		return ""
	}
	return key + "=" + cmp.Or(*value, `""`)
}

func mapped[A, B any](in []A, f func(A) B) []B {
	out := make([]B, len(in))
	for i, a := range in {
		out[i] = f(a)
	}
	return out
}
