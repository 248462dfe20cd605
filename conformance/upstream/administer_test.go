package upstream

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/twmb/franz-go/pkg/kadm"
	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"

	"example.com/fakebroker"
	"example.com/fakebroker/conformance/kafka"
	"example.com/fakebroker/faults"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/fidelity"
	"example.com/fakebroker/scenario"
)

func movesCoordinator(step scenario.Step) bool {
	return step.Inject != nil && step.Inject.Effect.MoveCoordinator != nil
}

// moveCoordinators gives every group another, so no other run may be under way.
func moveCoordinators(ctx context.Context) error {
	topics, err := cluster.Admin.ListTopicsWithInternal(ctx, kafka.OffsetsTopic)
	for partition := range topics[kafka.OffsetsTopic].Partitions {
		err = errors.Join(err, cluster.MoveLeader(ctx, kafka.OffsetsTopic, partition))
	}
	return err
}

// forKafka has an administrator do, behind the front's back, what the scenario
// asks of the built-in broker.
func forKafka(s scenario.Scenario, moveCoordinator scenario.Step) scenario.Scenario {
	s.Steps = slices.Clone(s.Steps)
	for i, step := range s.Steps {
		switch {
		case movesCoordinator(step):
			s.Steps[i] = moveCoordinator
		case step.Inject != nil && step.Inject.ValidateUpstream() != nil:
			s.Steps[i] = administer(func(ctx context.Context, r run) error { return r.apply(ctx, step.Inject) })
		}
	}
	if d := s.Defaults; d.Protocol == scenario.KIP848 && d.SessionTimeout != 0 {
		setTimeout := administer(func(ctx context.Context, r run) error {
			return r.setSessionTimeout(ctx, time.Duration(d.SessionTimeout))
		})
		s.Steps = slices.Insert(s.Steps, 0, setTimeout)
	}
	return s
}

// A run is a scenario under way, whose names on Kafka have a prefix.
type run struct {
	front  *fakebroker.Cluster
	prefix string
}

func administer(act func(context.Context, run) error) scenario.Step {
	return scenario.Step{Do: func(ctx context.Context, front *fakebroker.Cluster) error {
		created, err := front.AwaitEvent(ctx, func(e *history.Event) bool { return e.Topic != nil && e.Topic.Kind == history.TopicCreated })
		if err != nil {
			return err
		}
		return act(ctx, run{front, strings.TrimSuffix(created.Topic.Name, "orders")})
	}}
}

func (r run) group() string { return r.prefix + scenario.DefaultGroup }

func (r run) apply(ctx context.Context, f *faults.Fault) error {
	e := f.Effect
	switch {
	case e.Expire != nil:
		return r.evict(ctx, cmp.Or(e.Expire.Client, f.Match.Client))
	case e.MoveLeader != nil:
		return moveAway(ctx, r.prefix+e.MoveLeader.Topic, e.MoveLeader.Index)
	}
	return errors.New("no administrator can " + e.Name())
}

// moveAway leaves the old leader no copy of the partition, since a follower would go on serving fetches.
func moveAway(ctx context.Context, topic string, partition int32) error {
	before, err := cluster.Admin.ListTopics(ctx, topic)
	if err != nil {
		return err
	}
	was := before[topic].Partitions[partition]
	var move kadm.AlterPartitionAssignmentsReq
	move.Assign(topic, partition, slices.DeleteFunc(was.ISR, func(id int32) bool { return id == was.Leader }))
	if _, err := cluster.Admin.AlterPartitionAssignments(ctx, move); err != nil {
		return err
	}
	return fidelity.Poll("a new leader", func() (bool, error) {
		now, err := cluster.Admin.ListTopics(ctx, topic)
		return now[topic].Partitions[partition].Leader != was.Leader, err
	})
}

func (r run) evict(ctx context.Context, client string) error {
	group, err := r.front.Group(ctx, r.group())
	if err != nil {
		return err
	}
	leave := &kmsg.LeaveGroupRequest{Group: r.group()}
	for _, m := range group.Members {
		if m.Client == client {
			leave.Members = append(leave.Members, kmsg.LeaveGroupRequestMember{MemberID: m.ID})
		}
	}
	left, err := leave.RequestWith(ctx, cluster.Client)
	if err != nil || len(left.Members) == 0 {
		return errors.Join(errors.New("evicted nobody"), err)
	}
	return kerr.ErrorForCode(left.Members[0].ErrorCode)
}

func (r run) setSessionTimeout(ctx context.Context, d time.Duration) error {
	config := kmsg.IncrementalAlterConfigsRequestResourceConfig{Name: "consumer.session.timeout.ms", Value: new(strconv.FormatInt(d.Milliseconds(), 10))}
	resource := kmsg.IncrementalAlterConfigsRequestResource{
		ResourceType: kmsg.ConfigResourceTypeGroupConfig, ResourceName: r.group(), Configs: []kmsg.IncrementalAlterConfigsRequestResourceConfig{config},
	}
	set, err := (&kmsg.IncrementalAlterConfigsRequest{Resources: []kmsg.IncrementalAlterConfigsRequestResource{resource}}).RequestWith(ctx, cluster.Client)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(set.Resources[0].ErrorCode)
}
