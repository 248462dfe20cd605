package wire

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/wire/internal/digest"
)

// sample builds a request about the group and partitions 0 and 1, in whichever fields its API has for them.
func (r *rig) sample(key kmsg.Key, version int16) kmsg.Request {
	known, _ := r.topics.Get(topic)
	values := map[string]any{
		"Group": group, "CoordinatorKey": group, "CoordinatorKeys": []string{group}, "Groups": []string{group},
		"Topic": topic, "TopicID": known.ID, "TopicNames": []string{topic}, "Partitions": []int32{0, 1},
		"Acks": int16(-1), "Records": batch(1, 1), "PartitionMaxBytes": int32(1 << 20), "TransactionalID": "txn",
	}
	var fill func(reflect.Value)
	fill = func(v reflect.Value) {
		for field, value := range v.Fields() {
			given := reflect.ValueOf(values[field.Name])
			switch {
			case given.IsValid() && given.Type() == field.Type:
				value.Set(given)
			case field.Name == "Topic":
				value.Set(reflect.ValueOf(new(topic)))
			case field.Name == "Topics" || field.Name == "Groups" || field.Name == "Partitions":
				for i := 0; field.Type.Elem().Kind() == reflect.Struct && (i == 0 || i == 1 && field.Name == "Partitions"); i++ {
					element := reflect.New(field.Type.Elem())
					element.Interface().(interface{ Default() }).Default()
					if fill(element.Elem()); field.Name == "Partitions" {
						element.Elem().FieldByName("Partition").SetInt(int64(i))
					}
					value.Set(reflect.Append(value, element.Elem()))
				}
			}
		}
	}
	req := key.Request()
	req.SetVersion(version)
	fill(reflect.ValueOf(req).Elem())
	return req
}

func (r *rig) eachVersion(apis []history.API, test func(what string, req kmsg.Request)) {
	for _, api := range apis {
		for key, version := kmsg.Key(api), int16(0); version <= r.versions.Highest(key); version++ {
			if r.versions.Check(key, version) == nil {
				test(fmt.Sprintf("%s v%d", api, version), r.sample(key, version))
			}
		}
	}
}

// seen is what a client reads in the reply to a request.
func (r *rig) seen(c *client, req kmsg.Request) *history.Reply {
	d := digest.Digester{Topics: &r.topics}
	return d.Reply(req, call[kmsg.Response](c, req), 0, group)
}

var partitionAPIs = []history.API{
	history.APIProduce, history.APIFetch, history.APIListOffsets, history.APIOffsetCommit,
	history.APIOffsetFetch, history.APITxnOffsetCommit, history.APIOffsetDelete,
}

func TestAnErrorReachesTheClientAtEveryVersion(t *testing.T) {
	apis := append([]history.API{
		history.APIMetadata, history.APIFindCoordinator, history.APIJoinGroup, history.APIHeartbeat, history.APILeaveGroup, history.APISyncGroup,
		history.APIInitProducerID, history.APIEndTxn, history.APIDeleteGroups, history.APIConsumerGroupHeartbeat,
	}, partitionAPIs...)
	want := history.ErrorCode(kerr.RequestTimedOut.Code)
	for _, phase := range []faults.Phase{faults.Before, faults.After} {
		bubble(t, Config{}, func(t *testing.T, r *rig) {
			c, fault := r.dial("a"), faults.Fail("a", kerr.RequestTimedOut)
			fault.Phase = phase
			r.inject(fault)
			r.eachVersion(apis, func(what string, req kmsg.Request) {
				reply := r.seen(c, req)
				byPartition := len(reply.Partitions) == 2 && reply.Partitions[0].Error == want && reply.Partitions[1].Error == want
				byTopic := len(reply.Topics) == 1 && reply.Topics[0].Error == want
				if reply.Error != want && !byPartition && !byTopic {
					t.Errorf("%s, %s: the client saw %+v", what, phase, reply)
				}
				if recorded := r.last(history.API(req.Key())).Reply; recorded.Error != reply.Error && req.Key() != kmsg.OffsetFetch.Int16() {
					t.Errorf("%s, %s: recorded %+v, but sent %+v", what, phase, recorded, reply)
				}
			})
			equal(t, "whether commits took effect", r.offset(0) == 0 || must(r.Topics(t.Context()))[0].Partitions[0].End > 0, phase == faults.After)
		})
	}
}

func TestAnErrorOrOmissionForOnePartitionAtEveryVersion(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c, code := r.dial("a"), kerr.KafkaStorageError.Code
		r.eachVersion(partitionAPIs, func(what string, req kmsg.Request) {
			want := codes(r.seen(c, req))
			equal(t, what+": partitions with no fault", len(want), 2)
			for _, fault := range []faults.Fault{faults.Fail("a", kerr.KafkaStorageError), faults.Fail("a", kerr.KafkaStorageError).Afterwards()} {
				r.inject(fault.OnPartition(topic, 1).Once())
				equal(t, what+": failed", codes(r.seen(c, req)), map[int32]int16{0: want[0], 1: code})
			}
			r.inject(faults.Omit("a", topic, 1).Once())
			equal(t, what+": omitted", codes(r.seen(c, req)), map[int32]int16{0: want[0]})
		})
		r.eachVersion([]history.API{history.APIMetadata}, func(what string, req kmsg.Request) {
			r.inject(faults.Fail("a", kerr.LeaderNotAvailable).OnPartition(topic, 1).Once())
			equal(t, what, r.seen(c, req).Topics, []history.TopicMetadata{{Name: topic, Partitions: 3, Leaderless: []int32{1}}})
			r.inject(faults.Omit("a", topic, 1).Once())
			equal(t, what, r.seen(c, req).Topics, []history.TopicMetadata{{Name: topic, Partitions: 2}})
			offline := r.inject(faults.Leaderless(topic, 1))
			equal(t, what, r.seen(c, req).Topics, []history.TopicMetadata{{Name: topic, Partitions: 3, Leaderless: []int32{1}}})
			offline.Remove()
		})
	})
}

func TestAFailedPartitionIsNotAppliedAndTheRestAre(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		r.inject(faults.Fail("a", kerr.NotEnoughReplicas).OnPartition(topic, 1))
		c.commit(5, 0, 1)
		equal(t, "offsets", []int64{r.offset(0), r.offset(1)}, []int64{5, -1})
		x := r.last(commitAPI)
		equal(t, "the outcome", codes(x.Outcome()), map[int32]int16{0: 0})
		equal(t, "partitions asked", len(x.Request.Partitions), 2)
		equal(t, "a commit of it alone", c.commit(5, 1), map[int32]int16{1: kerr.NotEnoughReplicas.Code})

		call[*kmsg.ProduceResponse](c, produceRequest(9, 2, 0, 1))
		logs := must(r.Topics(t.Context()))[0].Partitions
		equal(t, "log ends", []int64{logs[0].End, logs[1].End}, []int64{2, 0})
	})
}

func TestAnErrorReachesAPartitionLeftInAFetchSession(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c, full, next := r.dial("a"), fetchRequest(12, 0, 0, 1), fetchRequest(12, time.Minute)
		full.SessionEpoch = 0
		next.SessionID, next.SessionEpoch = call[*kmsg.FetchResponse](c, full).SessionID, 1
		r.inject(faults.Fail("a", kerr.OffsetOutOfRange).OnPartition(topic, 1).Once())
		began := time.Now()
		equal(t, "the incremental reply", codes(r.seen(c, next)), map[int32]int16{1: kerr.OffsetOutOfRange.Code})
		equal(t, "its wait", time.Since(began), 0)

		next.SessionEpoch, next.ForgottenTopics = 2, []kmsg.FetchRequestForgottenTopic{{Topic: topic, Partitions: []int32{1}}}
		in := r.inject(faults.Fail("a", kerr.OffsetOutOfRange).OnPartition(topic, 1))
		equal(t, "the next, in the same session", r.seen(c, next), &history.Reply{Session: next.SessionID})
		equal(t, "hits on a forgotten partition", in.Hits(), 0)
	})
}

func TestAnErrorForOneOfSeveralGroups(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		c := r.dial("a")
		for _, name := range []string{group, "other"} {
			check(t, r.SeedOffset(t.Context(), name, history.Partition{Topic: topic}, 4))
		}
		r.inject(faults.Fail("a", kerr.NotCoordinator).InGroup(group))
		fetched := call[*kmsg.OffsetFetchResponse](c, &kmsg.OffsetFetchRequest{Version: 8, Groups: []kmsg.OffsetFetchRequestGroup{{Group: "other"}, {Group: group}}}).Groups
		equal(t, "errors", []int16{fetched[0].ErrorCode, fetched[1].ErrorCode}, []int16{0, kerr.NotCoordinator.Code})
		equal(t, "the other group's offset", fetched[0].Topics[0].Partitions[0].Offset, 4)
		equal(t, "exchanges recorded", len(r.exchanges(history.APIOffsetFetch)), 2)
		call[kmsg.Response](c, &kmsg.DeleteGroupsRequest{Groups: []string{group, "other"}})
		equal(t, "groups left", must(r.Groups(t.Context())), []string{group})
	})
}

// Whatever a fault does to whichever request, the client gets a reply that it can decode.
func TestEveryServedRequestSurvivesEveryKindOfError(t *testing.T) {
	bubble(t, Config{}, func(t *testing.T, r *rig) {
		var apis []history.API
		for key := range history.API(kmsg.MaxKey + 1) {
			if kmsg.Key(key) != kmsg.DeleteTopics {
				apis = append(apis, key)
			}
		}
		c, fail := r.dial("a"), faults.Fail("a", kerr.LeaderNotAvailable)
		for _, fault := range []faults.Fault{faults.Delay("a", 1), fail, fail.Afterwards(), fail.OnTopic(topic), faults.Omit("a", topic, 0), faults.Leaderless(topic, 0)} {
			in := r.inject(fault)
			r.eachVersion(apis, func(what string, req kmsg.Request) {
				if _, err := c.try(req); err != nil {
					t.Errorf("%s under %s: %v", what, fault, err)
					c = r.dial("a")
				}
			})
			in.Remove()
		}
	})
}
