package conform

import (
	"github.com/twmb/franz-go/pkg/kerr"

	"example.com/fakebroker/history"
)

type errorAt struct {
	api  history.API
	code history.ErrorCode
}

// firstVersions holds the errors that Kafka never sends in reply to older requests.
var firstVersions = map[errorAt]int16{
	{history.APIFetch, code(kerr.KafkaStorageError)}:        6,
	{history.APIFetch, code(kerr.FencedLeaderEpoch)}:        9,
	{history.APIFetch, code(kerr.UnknownLeaderEpoch)}:       9,
	{history.APIListOffsets, code(kerr.OffsetNotAvailable)}: 5,
}

func code(err *kerr.Error) history.ErrorCode { return history.ErrorCode(err.Code) }
