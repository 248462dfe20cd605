package consumerproto

import (
	"bytes"
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"
)

var (
	v0 = (&kmsg.ConsumerMemberMetadata{Topics: []string{"orders"}}).AppendTo(nil)
	v3 = (&kmsg.ConsumerMemberMetadata{
		Version: 3, Topics: []string{"orders"},
		OwnedPartitions: []kmsg.ConsumerMemberMetadataOwnedPartition{{Topic: "orders", Partitions: []int32{4}}},
	}).AppendTo(nil)
	assignment = (&kmsg.ConsumerMemberAssignment{
		Topics: []kmsg.ConsumerMemberAssignmentTopic{{Topic: "orders", Partitions: []int32{4}}},
	}).AppendTo(nil)
)

func labelled(version byte, b []byte) []byte { return append([]byte{0, version}, b[2:]...) }

func TestSubscription(t *testing.T) {
	for _, c := range []struct {
		name  string
		b     []byte
		owned int
	}{
		{"v0", v0, 0},
		{"v3", v3, 1},
		{"labelled v1 without owned partitions", labelled(1, v0), 0},
		{"a later version with more fields", append(labelled(9, v3), 1, 2, 3), 1},
	} {
		s, err := Subscription(c.b)
		if err != nil || !slices.Equal(s.Topics, []string{"orders"}) || len(s.OwnedPartitions) != c.owned {
			t.Errorf("%s: got %+v, %v", c.name, s, err)
		}
	}
	for _, b := range [][]byte{nil, {0}, {0, 1}, v0[:len(v0)-1], append([]byte{0xff, 0xff}, v0[2:]...)} {
		if s, err := Subscription(b); err == nil || s.Topics != nil {
			t.Errorf("%x: got %+v, %v", b, s, err)
		}
	}
}

func TestAssignment(t *testing.T) {
	if a, err := Assignment(assignment); err != nil || a.Topics[0].Partitions[0] != 4 {
		t.Errorf("got %+v, %v", a, err)
	}
	if a, err := Assignment(nil); err != nil || a.Topics != nil {
		t.Errorf("no bytes: got %+v, %v", a, err)
	}
	if a, err := Assignment(assignment[:len(assignment)-5]); err == nil || a.Topics != nil {
		t.Errorf("cut short: got %+v, %v", a, err)
	}
}

// fuzz checks that decoding leaves its input alone, and that what decodes survives a round trip.
func fuzz(f *testing.F, recode func([]byte) ([]byte, error), seeds ...[]byte) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, b []byte) {
		original := bytes.Clone(b)
		once, err := recode(b)
		if !bytes.Equal(b, original) {
			t.Fatal("the input was changed")
		}
		if err != nil {
			return
		}
		if twice, err := recode(once); err != nil || !bytes.Equal(once, twice) {
			t.Fatalf("%x came back as %x, %v", once, twice, err)
		}
	})
}

func FuzzSubscription(f *testing.F) {
	fuzz(f, func(b []byte) ([]byte, error) {
		s, err := Subscription(b)
		return s.AppendTo(nil), err
	}, v0, v3, labelled(1, v0))
}

func FuzzAssignment(f *testing.F) {
	fuzz(f, func(b []byte) ([]byte, error) {
		a, err := Assignment(b)
		return a.AppendTo(nil), err
	}, assignment, nil)
}
