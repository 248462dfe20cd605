// Package versions decides which APIs are served, and words the answer to ApiVersions.
package versions

import (
	"fmt"
	"regexp"
	"slices"
	"sync"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
	"github.com/twmb/franz-go/pkg/kversion"

	"example.com/fakebroker/coordinator"
)

type span struct{ lowest, highest int16 }

// stored lists what kfake serves for us. Left out are its own groups, share
// groups, ACLs (which would not cover our groups), and the APIs that would
// change transactions, users or features behind the front's back.
var stored = map[kmsg.Key]span{
	kmsg.Produce: {3, 13}, kmsg.Fetch: {4, 18}, kmsg.ListOffsets: {0, 10}, kmsg.Metadata: {0, 13},
	kmsg.FindCoordinator: {0, 6}, kmsg.SASLHandshake: {1, 1}, kmsg.ApiVersions: {0, 5},
	kmsg.CreateTopics: {0, 7}, kmsg.DeleteTopics: {0, 6}, kmsg.DeleteRecords: {0, 2},
	kmsg.InitProducerID: {0, 5}, kmsg.OffsetForLeaderEpoch: {3, 4}, kmsg.AddPartitionsToTxn: {0, 5},
	kmsg.AddOffsetsToTxn: {0, 4}, kmsg.EndTxn: {0, 5}, kmsg.TxnOffsetCommit: {0, 6},
	kmsg.DescribeConfigs: {0, 4}, kmsg.AlterConfigs: {0, 2}, kmsg.AlterReplicaLogDirs: {0, 2},
	kmsg.DescribeLogDirs: {0, 5}, kmsg.SASLAuthenticate: {0, 2}, kmsg.CreatePartitions: {0, 3},
	kmsg.ElectLeaders: {0, 2}, kmsg.IncrementalAlterConfigs: {0, 1}, kmsg.AlterPartitionAssignments: {0, 1},
	kmsg.ListPartitionReassignments: {0, 0}, kmsg.DescribeClientQuotas: {0, 1}, kmsg.AlterClientQuotas: {0, 1},
	kmsg.DescribeUserSCRAMCredentials: {0, 0}, kmsg.DescribeCluster: {0, 2}, kmsg.DescribeProducers: {0, 0},
	kmsg.DescribeTransactions: {0, 0}, kmsg.ListTransactions: {0, 2}, kmsg.ListConfigResources: {0, 1},
	kmsg.DescribeTopicPartitions: {0, 0},
}

// A Table holds the served versions of each API. It does not change.
type Table struct {
	spans   [kmsg.MaxKey + 1]span // highest is -1 for an API that is not served
	release *kversion.Versions
}

var stable = sync.OnceValue(kversion.Stable)

// New returns the table of a broker that poses as a Kafka release, such as
// "2.8". The empty release is the latest.
func New(release string, consumerProtocol bool) (*Table, error) {
	t := &Table{release: stable()}
	if release != "" {
		t.release = kversion.FromString(release)
		// Before 2.3, OffsetForLeaderEpoch had no version that kfake serves.
		if t.release == nil || !t.release.HasKey(kmsg.IncrementalAlterConfigs.Int16()) {
			return nil, fmt.Errorf("cannot pose as Kafka %q: want a release from 2.3 on, such as 2.8 or 3.9", release)
		}
	}
	for key := range int16(len(t.spans)) {
		s, served := stored[kmsg.Key(key)]
		if lowest, highest, ok := coordinator.Versions(key); ok {
			s, served = span{lowest, highest}, true
		}
		limit, released := t.release.LookupMaxKeyVersion(key)
		if s.highest = min(s.highest, limit); !served || !released || s.highest < s.lowest {
			s = span{0, -1}
		}
		t.spans[key] = s
	}
	// KIP-848 was a preview, switched off, until 4.0.
	if !consumerProtocol || t.Highest(kmsg.ConsumerGroupHeartbeat) < 1 {
		t.spans[kmsg.ConsumerGroupHeartbeat], t.spans[kmsg.ConsumerGroupDescribe] = span{0, -1}, span{0, -1}
	}
	return t, nil
}

// Latest returns the table of the newest release, with everything switched on.
var Latest = sync.OnceValue(func() *Table {
	t, _ := New("", true) // only a named release can fail
	return t
})

// Highest returns the newest served version of an API, or -1.
func (t *Table) Highest(key kmsg.Key) int16 {
	if key < 0 || int(key) >= len(t.spans) {
		return -1
	}
	return t.spans[key].highest
}

// Check returns nil if the version of the API is served.
func (t *Table) Check(key kmsg.Key, version int16) error {
	switch highest := t.Highest(key); {
	case highest < 0:
		return fmt.Errorf("API key %d (%s) is not served", key, key.Name())
	case version < t.spans[key].lowest || version > highest:
		return fmt.Errorf("%s v%d is not served, only v%d to v%d", key.Name(), version, t.spans[key].lowest, highest)
	}
	return nil
}

func (t *Table) advertised(key kmsg.Key) kmsg.ApiVersionsResponseApiKey {
	listed := kmsg.NewApiVersionsResponseApiKey()
	listed.ApiKey, listed.MinVersion, listed.MaxVersion = key.Int16(), t.spans[key].lowest, t.spans[key].highest
	// librdkafka switches off compression and SASL unless it sees version 0 of
	// these, though it never sends it. Kafka 4 lists Produce v0 for that reason.
	if key == kmsg.Produce || key == kmsg.SASLHandshake {
		listed.MinVersion = 0
	}
	return listed
}

// TooNew is the answer to an ApiVersions request of a version that is not served.
func (t *Table) TooNew() *kmsg.ApiVersionsResponse {
	resp := kmsg.NewPtrApiVersionsResponse()
	resp.ErrorCode = kerr.UnsupportedVersion.Code
	resp.ApiKeys = append(resp.ApiKeys, t.advertised(kmsg.ApiVersions))
	return resp
}

var software = regexp.MustCompile(`^[a-zA-Z0-9]([a-zA-Z0-9.-]*[a-zA-Z0-9])?$`)

// Answer replies to ApiVersions on behalf of one node of a cluster.
func (t *Table) Answer(req *kmsg.ApiVersionsRequest, cluster string, node int32) *kmsg.ApiVersionsResponse {
	resp := req.ResponseKind().(*kmsg.ApiVersionsResponse)
	switch {
	case req.Version >= 3 && (!software.MatchString(req.ClientSoftwareName) || !software.MatchString(req.ClientSoftwareVersion)),
		req.Version >= 5 && (req.ClusterID != nil) != (req.NodeID != -1):
		resp.ErrorCode = kerr.InvalidRequest.Code
		return resp
	case req.ClusterID != nil && (*req.ClusterID != cluster || req.NodeID != node):
		resp.ErrorCode = kerr.RebootstrapRequired.Code
		return resp
	}
	resp.ApiKeys = make([]kmsg.ApiVersionsResponseApiKey, 0, len(t.spans))
	for key := range kmsg.Key(len(t.spans)) {
		if t.Highest(key) >= 0 {
			resp.ApiKeys = append(resp.ApiKeys, t.advertised(key))
		}
	}
	t.release.EachSupportedFeature(func(name string, lowest, highest int16) {
		// Before version 4, a range that starts at 0 is not allowed.
		if lowest > 0 || req.Version >= 4 {
			resp.SupportedFeatures = append(resp.SupportedFeatures, kmsg.ApiVersionsResponseSupportedFeature{Name: name, MinVersion: lowest, MaxVersion: highest})
		}
	})
	t.release.EachFinalizedFeature(func(name string, level int16) {
		if level > 0 {
			resp.FinalizedFeaturesEpoch = 1
			resp.FinalizedFeatures = append(resp.FinalizedFeatures, kmsg.ApiVersionsResponseFinalizedFeature{Name: name, MinVersionLevel: level, MaxVersionLevel: level})
		}
	})
	t.hideFeatures(resp)
	return resp
}

// Clamp cuts a real broker's answer down to what the front can pass on.
func (t *Table) Clamp(resp *kmsg.ApiVersionsResponse) {
	kept := resp.ApiKeys[:0]
	for _, listed := range resp.ApiKeys {
		key := kmsg.Key(listed.ApiKey)
		if t.Highest(key) < 0 {
			continue
		}
		ours := t.advertised(key)
		listed.MinVersion, listed.MaxVersion = max(listed.MinVersion, ours.MinVersion), min(listed.MaxVersion, ours.MaxVersion)
		if listed.MinVersion <= listed.MaxVersion {
			kept = append(kept, listed)
		}
	}
	resp.ApiKeys = kept
	t.hideFeatures(resp)
}

func (t *Table) hideFeatures(resp *kmsg.ApiVersionsResponse) {
	hidden := func(name string) bool {
		return name == "share.version" || name == "streams.version" || name == "group.version" && t.Highest(kmsg.ConsumerGroupHeartbeat) < 0
	}
	resp.SupportedFeatures = slices.DeleteFunc(resp.SupportedFeatures, func(f kmsg.ApiVersionsResponseSupportedFeature) bool { return hidden(f.Name) })
	resp.FinalizedFeatures = slices.DeleteFunc(resp.FinalizedFeatures, func(f kmsg.ApiVersionsResponseFinalizedFeature) bool { return hidden(f.Name) })
}
