package member

import (
	"slices"
	"testing"

	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/history"
)

func TestAClaimFromALaterGenerationWins(t *testing.T) {
	claims := func(generation int32, partitions ...int32) kmsg.ConsumerMemberMetadata {
		return kmsg.ConsumerMemberMetadata{Generation: generation, OwnedPartitions: []kmsg.ConsumerMemberMetadataOwnedPartition{{Topic: "orders", Partitions: partitions}}}
	}
	holders := holdersOf(map[string]kmsg.ConsumerMemberMetadata{"evicted": claims(-1, 0, 1), "owner": claims(4, 1, 2), "rival": claims(4, 2)})
	for index, want := range [][]string{{"evicted"}, {"owner"}, {"owner", "rival"}} {
		if got := slices.Sorted(slices.Values(holders[history.Partition{Topic: "orders", Index: int32(index)}])); !slices.Equal(got, want) {
			t.Errorf("orders-%d is held by %q, want %q", index, got, want)
		}
	}
}
