package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/goccy/go-json"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/workload"
)

// era is in the name of the recorded group and topic, so that a copy of the run can have its own.
const era = "era0"

func (b *bench) check(ctx context.Context) []line {
	events := b.size(1_000_000, 2000)
	short, long := cmp.Or(b.history, filepath.Join(b.dir, "short.jsonl")), filepath.Join(b.dir, "long.jsonl")
	work := "Check " + count(events) + " events"
	h, err := recorded(ctx, short, events)
	if err != nil {
		return []line{{work, seconds, figures{us: {err: err}}, nil}}
	}
	inGo := medians([]string{us}, min(b.repeats, 3), func(string) (time.Duration, error) {
		began := time.Now()
		if result := assertions.Run(h, assertions.Defaults()...); result.Verdict != assertions.Held {
			return 0, fmt.Errorf("a correct run: %s", result)
		}
		return time.Since(began), nil
	})
	one := medians([]string{us}, min(b.repeats, 3), func(string) (time.Duration, error) { return b.checkFile(ctx, short) })
	ten := medians([]string{us}, 1, func(string) (time.Duration, error) {
		if err := writeCopies(long, h, 10); err != nil {
			return 0, err
		}
		return b.checkFile(ctx, long)
	})
	ten[us] = figure{ten[us].value / one[us].value, cmp.Or(ten[us].err, one[us].err)}
	return []line{
		{work + " in Go", seconds, inGo, []goal{atMost(2)}},
		{work + " with `fakebroker check`", seconds, one, []goal{atMost(2)}},
		{"Ten times as many events take", times, ten, []goal{atMost(12)}},
	}
}

// recorded returns the history at path, which it records first if there is none.
func recorded(ctx context.Context, path string, events int) (*history.History, error) {
	if _, err := os.Stat(path); err == nil {
		return history.ReadFile(path)
	}
	h, err := workload.Record(ctx, era, events)
	if err != nil {
		return nil, err
	}
	return h, h.WriteFile(path)
}

// checkFile fails unless the verdict is "held".
func (b *bench) checkFile(ctx context.Context, path string) (time.Duration, error) {
	cmd, err := b.fakebroker(ctx, "check", path)
	if err != nil {
		return 0, err
	}
	began := time.Now()
	if out, err := cmd.CombinedOutput(); err != nil {
		return 0, fmt.Errorf("%w\n%s", err, out)
	}
	took := time.Since(began)
	b.log.Printf("  %s: %s with %s of CPU", filepath.Base(path), took, cmd.ProcessState.UserTime()+cmd.ProcessState.SystemTime())
	return took, nil
}

// writeCopies saves a history in which the run happens again and again, each time under other names. It changes h.
func writeCopies(path string, h *history.History, copies int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer file.Close()
	var lines bytes.Buffer
	_ = (&history.History{Header: h.Header}).Write(&lines) // a buffer takes anything
	lines.Truncate(bytes.IndexByte(lines.Bytes(), '\n') + 1)
	encoder, last := json.NewEncoder(&lines), *h.Events[len(h.Events)-1]
	for n := range copies {
		for i, e := range h.Events {
			if err := encoder.Encode(e); err != nil {
				return err
			}
			if postpone(e, h.End, last.Seq); lines.Len() > 1<<20 || i == len(h.Events)-1 {
				if _, err := file.Write(bytes.ReplaceAll(lines.Bytes(), []byte(era), fmt.Append(nil, "era", n))); err != nil {
					return err
				}
				lines.Reset()
			}
		}
	}
	_, err = fmt.Fprintf(file, `{"end":{"at":%d,"events":%d}}`+"\n", time.Duration(copies)*h.End, copies*len(h.Events))
	return err
}

// postpone moves an event later, and raises its number and that of its connection.
func postpone(e *history.Event, by time.Duration, numbers int64) {
	stamps := []*time.Duration{&e.At}
	if e.Seq += numbers; e.Disconnect != nil {
		e.Disconnect.Conn += numbers
	}
	if x := e.Exchange; x != nil {
		x.Conn += numbers
		if stamps = append(stamps, &x.Applied, &x.Answered, &x.Written, &x.Abandoned); x.Run != nil {
			stamps = append(stamps, &x.Run.LastReceived, &x.Run.LastWritten)
		}
	}
	for _, stamp := range stamps {
		if *stamp != 0 {
			*stamp += by
		}
	}
}
