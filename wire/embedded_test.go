package wire

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/frame"
)

func apiVersions(c *client) (ranges map[kmsg.Key][2]int16, features []string) {
	req := kmsg.NewPtrApiVersionsRequest()
	req.Version, req.ClientSoftwareName, req.ClientSoftwareVersion = 3, "test", "1.0"
	resp, ranges := call[*kmsg.ApiVersionsResponse](c, req), map[kmsg.Key][2]int16{}
	for _, k := range resp.ApiKeys {
		ranges[kmsg.Key(k.ApiKey)] = [2]int16{k.MinVersion, k.MaxVersion}
	}
	for _, f := range resp.FinalizedFeatures {
		features = append(features, f.Name)
	}
	return ranges, features
}

func TestApiVersionsListsOnlyWhatWorks(t *testing.T) {
	for version, want := range map[string]struct {
		fetch  int16
		modern bool
	}{"": {18, true}, "3.9": {17, false}, "2.8": {12, false}} {
		bubble(t, Config{KafkaVersion: version}, func(t *testing.T, r *rig) {
			ranges, features := apiVersions(r.dial("a"))
			_, heartbeats := ranges[kmsg.ConsumerGroupHeartbeat]
			equal(t, "Fetch", ranges[kmsg.Fetch], [2]int16{4, want.fetch})
			equal(t, "the lowest Produce", ranges[kmsg.Produce][0], 0)
			equal(t, "KIP-848", []bool{heartbeats, slices.Contains(features, "group.version")}, []bool{want.modern, want.modern})
			equal(t, "KIP-890", slices.Contains(features, "transaction.version"), want.modern)
			equal(t, "share groups", slices.Contains(features, "share.version"), false)
			for _, hidden := range []kmsg.Key{kmsg.ShareFetch, kmsg.ShareGroupHeartbeat, kmsg.CreateACLs} {
				if _, listed := ranges[hidden]; listed {
					t.Errorf("%s is listed", hidden.Name())
				}
			}
			r.dial("a").wantHangUp(fetchRequest(want.fetch+1, 0, 0))
		})
	}
	_, err := New(Config{KafkaVersion: "banana"})
	wantError(t, err, "such as 2.8")
}

func TestATooNewApiVersionsIsAnsweredInVersionZero(t *testing.T) {
	bubble(t, Config{KafkaVersion: "2.8"}, func(t *testing.T, r *rig) {
		resp := call[*kmsg.ApiVersionsResponse](r.dial("a"), &kmsg.ApiVersionsRequest{Version: 99})
		equal(t, "version, error and range", []int16{resp.Version, resp.ErrorCode, resp.ApiKeys[0].MaxVersion}, []int16{0, 35, 3})
	})
}

func TestEveryAddressIsTheAskersOwn(t *testing.T) {
	bubble(t, Config{Brokers: 3}, func(t *testing.T, r *rig) {
		r.endpoint("first")
		c, own := r.dial("a"), r.endpoint("a").Addrs()
		fetch := r.sample(kmsg.Fetch, 16)
		for want, requests := range map[int][]kmsg.Request{
			3: {metadataRequest(0), metadataRequest(12), &kmsg.DescribeClusterRequest{}, produceRequest(10, 1, 1), fetch},
			1: {r.sample(kmsg.FindCoordinator, 0), r.sample(kmsg.FindCoordinator, 4), &kmsg.FindCoordinatorRequest{Version: 2, CoordinatorType: 1, CoordinatorKey: "txn"}},
			0: {produceRequest(9, 1, 1), fetchRequest(12, 0, 1)}, // too old for hints
		} {
			for _, req := range requests {
				found := 0
				check(t, eachAddress(call[kmsg.Response](c, req), func(node int32, host *string, port *int32) error {
					found++
					equal(t, fmt.Sprintf("%T", req), hostPort(*host, *port), own[node])
					return nil
				}))
				equal(t, fmt.Sprintf("addresses for %T v%d", req, req.GetVersion()), found, want)
			}
		}
	})
}

func TestMetadataIsSortedAndCompleteAtVersionZero(t *testing.T) {
	bubble(t, Config{Brokers: 3}, func(t *testing.T, r *rig) {
		for _, name := range []string{"z", "a", "m"} {
			check(t, r.CreateTopic(t.Context(), name, 20))
		}
		var names []string
		for _, listed := range call[*kmsg.MetadataResponse](r.dial("a"), metadataRequest(0)).Topics {
			names = append(names, *listed.Topic)
			for i, p := range listed.Partitions {
				equal(t, "partition and leader", []int32{p.Partition, p.Leader}, []int32{int32(i), int32(i % 3)})
			}
		}
		equal(t, "topics", names, []string{"a", "m", topic, "z"})
	})
}

func TestAutoCreation(t *testing.T) {
	for _, on := range []bool{false, true} {
		bubble(t, Config{AutoCreateTopics: on, DefaultPartitions: 2}, func(t *testing.T, r *rig) {
			c, asking := r.dial("a"), metadataRequest(9, "asked", "bad name")
			asking.AllowAutoTopicCreation = true
			call[kmsg.Response](c, metadataRequest(1, "old"))
			call[kmsg.Response](c, metadataRequest(9, "unasked"))
			want, topics := history.TopicMetadata{Name: "asked", Error: 3}, []string{topic}
			if on {
				want, topics = history.TopicMetadata{Name: "asked", Partitions: 2}, []string{"asked", "old", topic}
			}
			equal(t, "the reply", r.seen(c, asking).Topics, []history.TopicMetadata{want, {Name: "bad name", Error: history.ErrorCode(kerr.InvalidTopicException.Code)}})
			equal(t, "topics", r.topics.Names(), topics)
		})
	}
}

func TestTopicChangesAreChecked(t *testing.T) {
	bubble(t, Config{Brokers: 2}, func(t *testing.T, r *rig) {
		ctx := t.Context()
		for _, name := range []string{"", "..", "a b", "é", strings.Repeat("x", 250)} {
			wantError(t, r.CreateTopic(ctx, name, 1), "ASCII letters")
		}
		wantError(t, r.CreateTopic(ctx, topic, 1), "exists already")
		wantError(t, r.CreateTopic(ctx, "none", 0), "at least 1 partition")
		wantError(t, r.CreateTopic(ctx, "huge", 1<<30), "limit of 1000000")
		wantError(t, r.AddPartitions(ctx, topic, MaxPartitions), "limit of 1000000")
		wantError(t, r.AddPartitions(ctx, topic, -1), "can only grow")
		wantError(t, r.AddPartitions(ctx, "order", 1), `have "orders"`)
		wantError(t, r.DeleteTopic(ctx, "order"), `have "orders"`)
		same := &kmsg.CreatePartitionsRequest{Topics: []kmsg.CreatePartitionsRequestTopic{{Topic: topic, Count: 3}}}
		equal(t, "growing to the same size", call[*kmsg.CreatePartitionsResponse](r.dial("a"), same).Topics[0].ErrorCode, kerr.InvalidPartitions.Code)
		equal(t, "changes recorded", len(r.topicChanges()), 1)

		known, _ := r.topics.Get(topic)
		call[kmsg.Response](r.dial("a"), &kmsg.DeleteTopicsRequest{Version: 6, Topics: []kmsg.DeleteTopicsRequestTopic{{TopicID: known.ID}}})
		equal(t, "a client's deletion by id", r.topicChanges()[1].Kind, history.TopicDeleted)
	})
}

func TestProduceWithoutAcksIsOrderedUnansweredAndClosesOnFailure(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c, req := r.dial("a"), produceRequest(7, 2, 0)
		req.Acks = 0
		for range 3 {
			must(c.Write(frame.Encode(req, 1, "raw")))
		}
		equal(t, "the next offset", call[*kmsg.ProduceResponse](c, produceRequest(7, 1, 0)).Topics[0].Partitions[0].BaseOffset, 6)
		req.Topics[0].Partitions[0].Partition = 9
		c.wantHangUp(req)
		r.wantLogged("acks=0")
	})
}

func TestOneRequestAtATimeOnAConnection(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		fetched, committed := c.post(fetchRequest(12, 5*time.Second, 0)), c.post(commitRequest(1, 0))
		time.Sleep(4 * time.Second)
		equal(t, "the offset behind a parked fetch", r.offset(0), -1)
		must(fetched())
		must(committed())
	})
}

func TestRetentionCapsAPartitionAndSparesOldTimestamps(t *testing.T) {
	bubble(t, Config{RetentionBytes: 1 << 20}, func(t *testing.T, r *rig) {
		r.produce(1, 1) // stamped 1970
		req := produceRequest(0, 1, 0)
		req.Topics[0].Partitions[0].Records = batch(1, 100<<10)
		for range 100 {
			must(r.Request(t.Context(), req))
		}
		logs := must(r.Topics(t.Context()))[0].Partitions
		if kept := logs[0].End - logs[0].Start; kept < 10 || kept > 13 || logs[1].Start != 0 {
			t.Errorf("logs: %+v", logs)
		}
		changes := r.topicChanges()
		equal(t, "the log start recorded", changes[len(changes)-1].LogStart, logs[0].Start)
	})
}

func TestGroupConfigsTravelMixedWithOthers(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		const interval = "consumer.heartbeat.interval.ms"
		set := func(kind kmsg.ConfigResourceType, name, key, value string) kmsg.IncrementalAlterConfigsRequestResource {
			return kmsg.IncrementalAlterConfigsRequestResource{ResourceType: kind, ResourceName: name, Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{{Name: key, Value: &value}}}
		}
		c, altered := r.dial("a"), map[string]int16{}
		for _, answer := range call[*kmsg.IncrementalAlterConfigsResponse](c, &kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{
			set(groupResource, group, interval, "250"), set(kmsg.ConfigResourceTypeTopic, topic, "retention.bytes", "999"), set(groupResource, "bad", interval, "soon"),
			set(kmsg.ConfigResourceTypeBroker, "0", "group.min.session.timeout.ms", "5"),
		}}).Resources {
			altered[answer.ResourceName] = answer.ErrorCode
		}
		equal(t, "altered", altered, map[string]int16{group: 0, topic: 0, "bad": kerr.InvalidConfig.Code, "0": kerr.InvalidRequest.Code})

		var values []string
		for _, answer := range call[*kmsg.DescribeConfigsResponse](c, &kmsg.DescribeConfigsRequest{Version: 4, Resources: []kmsg.DescribeConfigsRequestResource{
			{ResourceType: kmsg.ConfigResourceTypeTopic, ResourceName: topic, ConfigNames: []string{"retention.bytes"}},
			{ResourceType: groupResource, ResourceName: group, ConfigNames: []string{interval}},
			{ResourceType: kmsg.ConfigResourceTypeBroker, ResourceName: "0", ConfigNames: []string{"group." + interval}},
		}}).Resources {
			for _, config := range answer.Configs {
				values = append(values, *config.Value)
			}
		}
		equal(t, "described", values, []string{"999", "250", "100"})
		listed := call[*kmsg.ListConfigResourcesResponse](c, &kmsg.ListConfigResourcesRequest{Version: 1, ResourceTypes: []int8{int8(groupResource)}})
		equal(t, "listed", []any{len(listed.ConfigResources), listed.ConfigResources[0].Name}, []any{1, group})
		equal(t, "the interval that a member is told", call[*kmsg.ConsumerGroupHeartbeatResponse](c, modernJoin()).HeartbeatIntervalMillis, 250)
	})
}

func modernJoin() *kmsg.ConsumerGroupHeartbeatRequest {
	return &kmsg.ConsumerGroupHeartbeatRequest{
		Version: 1, Group: group, MemberID: "m", RebalanceTimeoutMillis: 30_000,
		SubscribedTopicNames: []string{topic}, Topics: []kmsg.ConsumerGroupHeartbeatRequestTopic{},
	}
}

func TestRepliesHaveNoNullsThatJavaFailsOn(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		created := call[*kmsg.CreateTopicsResponse](c, &kmsg.CreateTopicsRequest{Version: 7, Topics: []kmsg.CreateTopicsRequestTopic{
			{Topic: "plain", NumPartitions: 1, ReplicationFactor: 1},
			{Topic: "compacted", NumPartitions: 1, ReplicationFactor: 1, Configs: []kmsg.CreateTopicsRequestTopicConfig{{Name: "cleanup.policy", Value: new("compact")}}},
		}}).Topics
		equal(t, "no configs", created[0].Configs, []kmsg.CreateTopicsResponseTopicConfig{})
		equal(t, "a config's source", kmsg.ConfigSource(created[1].Configs[0].Source), kmsg.ConfigSourceDynamicTopicConfig)
		p := call[*kmsg.DescribeTopicPartitionsResponse](c, r.sample(kmsg.DescribeTopicPartitions, 0)).Topics[0].Partitions[0]
		equal(t, "eligible leaders", [][]int32{p.EligibleLeaderReplicas, p.LastKnownELR}, [][]int32{{}, {}})
	})
}

func TestMetadataFollowsEveryChange(t *testing.T) {
	bubble(t, Config{Brokers: 3}, func(t *testing.T, r *rig) {
		c, byID := r.dial("a"), r.sample(kmsg.Metadata, 12)
		leaders := func() (all []int32) {
			for _, p := range call[*kmsg.MetadataResponse](c, byID).Topics[0].Partitions {
				all = append(all, p.Leader)
			}
			return all
		}
		equal(t, "at first", leaders(), []int32{0, 1, 2})
		r.inject(faults.MoveLeader(topic, 0))
		equal(t, "after a move", leaders(), []int32{1, 1, 2})
		r.inject(faults.AddPartitions(topic, 1))
		equal(t, "after growth", leaders(), []int32{1, 1, 2, 0})
		call[kmsg.Response](c, r.sample(kmsg.ElectLeaders, 2))
		equal(t, "after an election", leaders(), []int32{2, 2, 2, 0})
		r.inject(faults.RecreateTopic(topic))
		equal(t, "the old id", call[*kmsg.MetadataResponse](c, byID).Topics[0].ErrorCode, kerr.UnknownTopicID.Code)
		equal(t, "a name asked twice", r.seen(c, metadataRequest(12, topic, topic)).Topics, []history.TopicMetadata{{Name: topic, Partitions: 4}})
	})
}
