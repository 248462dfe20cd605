package main

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
)

var idleReport = regexp.MustCompile(`the heap grew by (-?\d+) bytes`)

// idleDay runs a test of the root package, since only a test can have virtual time.
func (b *bench) idleDay(ctx context.Context) []line {
	members := b.size(100, 2)
	test := exec.CommandContext(ctx, "go", "test", "-count=1", "-v", "-run", "^TestAnIdleDayLeavesMemoryFlat$", ".")
	test.Dir, test.Env = repository(), append(os.Environ(), fmt.Sprint("FAKEBROKER_IDLE_MEMBERS=", members))
	out, err := test.CombinedOutput()
	var growth figure
	if found := idleReport.FindSubmatch(out); found != nil {
		growth.value, growth.err = strconv.ParseFloat(string(found[1]), 64)
	} else {
		growth.err = fmt.Errorf("no figure: %w\n%s", err, out)
	}
	return []line{{fmt.Sprintf("Heap growth in a day of %d idle members", members), mebibytes, figures{us: growth}, []goal{atMost(1 << 20)}}}
}
