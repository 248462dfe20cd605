package coordinator

import (
	"fmt"

	"github.com/twmb/franz-go/pkg/kerr"
)

// code is a Kafka error code.
type code = int16

const none code = 0

var (
	coordinatorLoading       = kerr.CoordinatorLoadInProgress.Code
	coordinatorNotAvailable  = kerr.CoordinatorNotAvailable.Code
	fencedInstanceID         = kerr.FencedInstanceID.Code
	fencedMemberEpoch        = kerr.FencedMemberEpoch.Code
	groupIDNotFound          = kerr.GroupIDNotFound.Code
	groupMaxSizeReached      = kerr.GroupMaxSizeReached.Code
	groupSubscribedToTopic   = kerr.GroupSubscribedToTopic.Code
	illegalGeneration        = kerr.IllegalGeneration.Code
	inconsistentProtocol     = kerr.InconsistentGroupProtocol.Code
	invalidGroupID           = kerr.InvalidGroupID.Code
	invalidRegularExpression = kerr.InvalidRegularExpression.Code
	invalidRequest           = kerr.InvalidRequest.Code
	invalidSessionTimeout    = kerr.InvalidSessionTimeout.Code
	memberIDRequired         = kerr.MemberIDRequired.Code
	nonEmptyGroup            = kerr.NonEmptyGroup.Code
	notCoordinator           = kerr.NotCoordinator.Code
	offsetMetadataTooLarge   = kerr.OffsetMetadataTooLarge.Code
	rebalanceInProgress      = kerr.RebalanceInProgress.Code
	staleMemberEpoch         = kerr.StaleMemberEpoch.Code
	unknownMemberID          = kerr.UnknownMemberID.Code
	unknownServerError       = kerr.UnknownServerError.Code
	unknownTopicID           = kerr.UnknownTopicID.Code
	unknownTopicOrPartition  = kerr.UnknownTopicOrPartition.Code
	unreleasedInstanceID     = kerr.UnreleasedInstanceID.Code
	unstableOffsetCommit     = kerr.UnstableOffsetCommit.Code
	unsupportedAssignor      = kerr.UnsupportedAssignor.Code
	unsupportedVersion       = kerr.UnsupportedVersion.Code
)

// refusal is an error code with its message, for the APIs that carry one.
type refusal struct {
	code    code
	message *string
}

func refuse(c code, format string, args ...any) *refusal {
	return &refusal{c, new(fmt.Sprintf(format, args...))}
}

// text reads a nullable string, with null as "".
func text(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}

// detach copies a nullable string out of a request, which its sender may reuse.
func detach(s *string) *string {
	if s == nil {
		return nil
	}
	return new(*s)
}
