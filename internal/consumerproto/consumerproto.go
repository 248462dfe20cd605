// Package consumerproto reads the subscriptions and assignments that classic
// consumers exchange as opaque bytes, as real clients write them.
package consumerproto

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kmsg"
)

// ProtocolType is the JoinGroup protocol type whose bytes this package reads.
const ProtocolType = "consumer"

// Subscription decodes the metadata of a JoinGroup protocol. Some clients label
// it v1 and leave out the owned partitions; such bytes come back as Version 0.
// UserData may alias b.
func Subscription(b []byte) (kmsg.ConsumerMemberMetadata, error) {
	var s kmsg.ConsumerMemberMetadata
	err := s.ReadFrom(b)
	if err != nil && s.Version > 0 {
		s = kmsg.ConsumerMemberMetadata{}
		err = s.ReadFrom(append([]byte{0, 0}, b[2:]...))
	}
	if err = check("subscription", s.Version, err); err != nil {
		return kmsg.NewConsumerMemberMetadata(), err
	}
	return s, nil
}

// Assignment decodes a SyncGroup assignment. Zero bytes, which a member gets
// when the leader left it out, are an empty assignment. UserData aliases b.
func Assignment(b []byte) (kmsg.ConsumerMemberAssignment, error) {
	var a kmsg.ConsumerMemberAssignment
	if len(b) == 0 {
		return a, nil
	}
	err := a.ReadFrom(b)
	if err = check("assignment", a.Version, err); err != nil {
		return kmsg.NewConsumerMemberAssignment(), err
	}
	return a, nil
}

func check(what string, version int16, err error) error {
	switch {
	case err != nil:
		return fmt.Errorf("decode consumer %s: %w", what, err)
	case version < 0:
		return fmt.Errorf("decode consumer %s: negative version %d", what, version)
	}
	return nil
}
