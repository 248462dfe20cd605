package history

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/internal/suggest"
)

// API is a Kafka API key. As text it is the API's name, in any letter case.
type API int16

// The APIs whose contents a history records.
const (
	APIProduce                = API(kmsg.Produce)
	APIFetch                  = API(kmsg.Fetch)
	APIListOffsets            = API(kmsg.ListOffsets)
	APIMetadata               = API(kmsg.Metadata)
	APIOffsetCommit           = API(kmsg.OffsetCommit)
	APIOffsetFetch            = API(kmsg.OffsetFetch)
	APIFindCoordinator        = API(kmsg.FindCoordinator)
	APIJoinGroup              = API(kmsg.JoinGroup)
	APIHeartbeat              = API(kmsg.Heartbeat)
	APILeaveGroup             = API(kmsg.LeaveGroup)
	APISyncGroup              = API(kmsg.SyncGroup)
	APIInitProducerID         = API(kmsg.InitProducerID)
	APIEndTxn                 = API(kmsg.EndTxn)
	APITxnOffsetCommit        = API(kmsg.TxnOffsetCommit)
	APIDeleteGroups           = API(kmsg.DeleteGroups)
	APIOffsetDelete           = API(kmsg.OffsetDelete)
	APIConsumerGroupHeartbeat = API(kmsg.ConsumerGroupHeartbeat)
)

// String returns the API's name.
func (a API) String() string { return apiNames().name(int16(a)) }

// MarshalText implements [encoding.TextMarshaler].
func (a API) MarshalText() ([]byte, error) { return []byte(a.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (a *API) UnmarshalText(text []byte) error { return apiNames().parse(text, (*int16)(a)) }

// ErrorCode is a Kafka error code, or zero for none. As text it is Kafka's name
// for it, in any letter case. Convert one with ErrorCode(kerr.NotCoordinator.Code).
type ErrorCode int16

// String returns Kafka's name for the code.
func (c ErrorCode) String() string { return errorNames().name(int16(c)) }

// Is reports whether the code is that of one of the given errors.
func (c ErrorCode) Is(errs ...*kerr.Error) bool {
	return slices.ContainsFunc(errs, func(err *kerr.Error) bool { return err.Code == int16(c) })
}

// MarshalText implements [encoding.TextMarshaler].
func (c ErrorCode) MarshalText() ([]byte, error) { return []byte(c.String()), nil }

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *ErrorCode) UnmarshalText(text []byte) error { return errorNames().parse(text, (*int16)(c)) }

var apiNames = sync.OnceValue(func() *names {
	table := newNames("API")
	for key := range int16(kmsg.MaxKey + 1) {
		if kmsg.RequestForKey(key) != nil {
			table.add(key, kmsg.NameForKey(key))
		}
	}
	return table
})

var errorNames = sync.OnceValue(func() *names {
	const aboveAnyCode = 512
	table := newNames("error code")
	table.add(0, "NONE")
	for code := int16(-1); code < aboveAnyCode; code++ {
		var known *kerr.Error
		if errors.As(kerr.ErrorForCode(code), &known) && known.Code == code {
			table.add(code, known.Message)
		}
	}
	return table
})

// names maps protocol numbers to text and back. A number without a name is
// written as its digits, so a newer broker's answers survive a round trip.
type names struct {
	what     string
	byNumber map[int16]string
	byName   map[string]int16
}

func newNames(what string) *names {
	return &names{what, map[int16]string{}, map[string]int16{}}
}

func (n *names) add(number int16, name string) {
	n.byNumber[number] = name
	n.byName[name] = number
	n.byName[strings.ToLower(name)] = number
}

func (n *names) name(number int16) string {
	if name, ok := n.byNumber[number]; ok {
		return name
	}
	return strconv.Itoa(int(number))
}

func (n *names) parse(text []byte, into *int16) error {
	number, ok := n.byName[string(text)]
	if !ok {
		number, ok = n.byName[strings.ToLower(string(text))]
	}
	if !ok {
		digits, err := strconv.ParseInt(string(text), 10, 16)
		if err != nil {
			return fmt.Errorf("unknown %s %q (%s)", n.what, text, suggest.Hint(string(text), slices.Collect(maps.Values(n.byNumber))))
		}
		number = int16(digits)
	}
	*into = number
	return nil
}
