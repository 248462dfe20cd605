package shape

import (
	"reflect"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kmsg"
)

// Refuse answers a whole request with an error code, in the places where a
// client looks for it at that version.
func Refuse(req kmsg.Request, code int16) kmsg.Response {
	resp := req.ResponseKind()
	v := reflect.ValueOf(resp).Elem()
	switch req := req.(type) {
	case *kmsg.FetchRequest:
		if IsSessionError(code) && req.Version >= 7 {
			setError(v, code)
		} else {
			Fail(resp, Partitions(req), code)
		}
	case *kmsg.OffsetFetchRequest:
		setError(v, code)
		mirror(req, resp, "Groups", "Groups", "Group", code)
		if req.Version < 2 {
			Fail(resp, Partitions(req), code)
		}
	case *kmsg.JoinGroupRequest:
		setError(v, code)
		set(v, "MemberID", req.MemberID)
	case *kmsg.LeaveGroupRequest, *kmsg.OffsetDeleteRequest, *kmsg.ConsumerGroupHeartbeatRequest:
		setError(v, code)
	default:
		setError(v, code)
		mirror(req, resp, "Groups", "Groups", "Group", code)
		mirror(req, resp, "CoordinatorKeys", "Coordinators", "Key", code)
		mirror(req, resp, "TransactionalIDs", "TransactionStates", "TransactionalID", code)
		mirror(req, resp, "Resources", "Resources", "ResourceName", code)
		Fail(resp, Partitions(req), code)
	}
	return resp
}

// Code returns the error code of a whole response, or zero if it has no such field.
func Code(resp kmsg.Response) int16 { return get[int16](reflect.ValueOf(resp).Elem(), "ErrorCode") }

// FailGroup makes a response about several groups give the error code, and nothing else, for one.
func FailGroup(resp kmsg.Response, group string, code int16) {
	for list, name := range map[string]string{"Groups": "Group", "Coordinators": "Key"} {
		answers := reflect.ValueOf(resp).Elem().FieldByName(list)
		if !answers.IsValid() {
			continue
		}
		place := 0
		for place < answers.Len() && get[string](answers.Index(place), name) != group {
			place++
		}
		if place == answers.Len() {
			add(answers)
		}
		answer := answers.Index(place)
		reset(answer)
		set(answer, name, group)
		setError(answer, code)
	}
}

// IsSessionError reports whether the code is about a fetch session, and so about no partition.
func IsSessionError(code int16) bool {
	return code == kerr.FetchSessionIDNotFound.Code || code == kerr.InvalidFetchSessionEpoch.Code || code == kerr.FetchSessionTopicIDError.Code
}

// mirror adds a failed answer for each thing asked about, where both messages have such a list.
func mirror(req kmsg.Request, resp kmsg.Response, askedField, answersField, nameField string, code int16) {
	asked, answers := reflect.ValueOf(req).Elem().FieldByName(askedField), reflect.ValueOf(resp).Elem().FieldByName(answersField)
	if !asked.IsValid() || !answers.IsValid() {
		return
	}
	for _, thing := range asked.Seq2() {
		answer := add(answers)
		if thing.Kind() == reflect.Struct {
			set(answer, "ResourceType", get[kmsg.ConfigResourceType](thing, "ResourceType"))
			thing = thing.FieldByName(nameField)
		}
		set(answer, nameField, thing.String())
		setError(answer, code)
	}
}

// unknown lists the numbers that are -1 beside an error.
var unknown = []string{
	"Offset", "BaseOffset", "EndOffset", "LowWatermark", "HighWatermark", "LastStableOffset", "LogStartOffset",
	"Timestamp", "Generation", "NodeID", "Port", "ProducerID", "ProducerEpoch",
}

func setError(v reflect.Value, code int16) {
	set(v, "ErrorCode", code)
	for _, name := range unknown {
		if field := v.FieldByName(name); field.IsValid() {
			field.SetInt(-1)
		}
	}
	if code == kerr.LeaderNotAvailable.Code {
		set(v, "Leader", int32(-1))
		set(v, "LeaderID", int32(-1))
	}
	// Kafka sends these empty, and some clients cannot read a null.
	set(v, "Metadata", "")
	set(v, "RecordBatches", []byte{})
}
