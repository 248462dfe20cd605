package scenario

import (
	"time"

	"example.com/fakebroker/assertions"
)

func pending(*assertions.Result) time.Duration { return 0 }

func hazardKinds() []string { return nil }
