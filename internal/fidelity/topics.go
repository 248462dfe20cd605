package fidelity

import (
	"errors"
	"fmt"
	"strings"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

func (a *args) topicSize() (string, int32) {
	name, count, _ := strings.Cut(a.next(), ":")
	return name, a.parseNumber(count)
}

func (p *player) createTopic(a *args) error {
	name, count := a.topicSize()
	create := p.CreateTopic
	if create == nil {
		create = p.requestTopic
	}
	if err := create(p.qualify(name), count); err != nil {
		return err
	}
	topic, err := p.awaitTopic(name, count)
	p.learnTopic(name, topic.TopicID)
	return err
}

func (p *player) requestTopic(name string, count int32) error {
	req := kmsg.NewPtrCreateTopicsRequest()
	req.Topics = []kmsg.CreateTopicsRequestTopic{{Topic: name, NumPartitions: count, ReplicationFactor: 1}}
	r, err := query[*kmsg.CreateTopicsResponse](p.network, p.Bootstrap, req)
	if err != nil {
		return err
	}
	return kerr.ErrorForCode(r.Topics[0].ErrorCode)
}

func (p *player) growTopic(a *args) error {
	name, count := a.topicSize()
	req := kmsg.NewPtrCreatePartitionsRequest()
	req.Topics = []kmsg.CreatePartitionsRequestTopic{{Topic: p.qualify(name), Count: count}}
	return changeTopic(p, name, count, req, func(r *kmsg.CreatePartitionsResponse) int16 { return r.Topics[0].ErrorCode })
}

func (p *player) dropTopic(a *args) error {
	name := a.next()
	req := kmsg.NewPtrDeleteTopicsRequest()
	req.TopicNames = []string{p.qualify(name)}
	return changeTopic(p, name, 0, req, func(r *kmsg.DeleteTopicsResponse) int16 { return r.Topics[0].ErrorCode })
}

func changeTopic[R kmsg.Response](p *player, name string, count int32, req kmsg.Request, code func(R) int16) error {
	r, err := query[R](p.network, p.Bootstrap, req)
	switch {
	case errors.Is(err, errUnsupported):
		p.say(unsupported)
		return nil
	case err != nil:
		return err
	case code(r) != 0:
		p.say(showCode(code(r)))
		return nil
	}
	_, err = p.awaitTopic(name, count)
	return err
}

// awaitTopic returns once the topic has count partitions, in the coordinators' view too.
func (p *player) awaitTopic(name string, count int32) (topic kmsg.MetadataResponseTopic, err error) {
	req := &kmsg.MetadataRequest{Topics: []kmsg.MetadataRequestTopic{{Topic: new(p.qualify(name))}}}
	err = Poll(fmt.Sprintf("%s to have %d partitions", name, count), func() (bool, error) {
		r, err := query[*kmsg.MetadataResponse](p.network, p.Bootstrap, req)
		if err != nil {
			return false, err
		}
		topic = r.Topics[0]
		return len(topic.Partitions) == int(count), nil
	})
	return topic, errors.Join(err, p.publish())
}

func (p *player) publish() error {
	if p.Publish == nil {
		return nil
	}
	return p.Publish()
}
