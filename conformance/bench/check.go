package main

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"time"

	"github.com/goccy/go-json"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/workload"
)

// era is in the name of the recorded group and topic, so that a copy of the run can have its own.
const era = "era0"

// check times two kinds of history. One holds requests alone, which are the largest events; it is ten copies of a
// shorter run, since recording it whole would take a minute.
func (b *bench) check(ctx context.Context) []line {
	events := b.size(1_000_000, 2000)
	name := count(events)
	lines, _, err := b.checkHistory(ctx, "requests", name+" requests", func(path string) error {
		h, err := workload.Record(ctx, era, events/10, false)
		if err != nil {
			return err
		}
		return writeCopies(path, h, 10)
	})
	more, h, err2 := b.checkHistory(ctx, "reports", name+" events, mostly reports of processed records,", func(path string) error {
		h, err := workload.Record(ctx, era, events, true)
		if err != nil {
			return err
		}
		return h.WriteFile(path)
	})
	if err = cmp.Or(err, err2); err != nil {
		return []line{{"Record a history", seconds, figures{us: {err: err}}, nil}}
	}
	ten := medians([]string{us}, 1, func(string) (time.Duration, error) {
		path := filepath.Join(b.dir, "long.jsonl")
		defer os.Remove(path)
		if err := writeCopies(path, h, 10); err != nil {
			return 0, err
		}
		return b.checkFile(ctx, path)
	})
	one := more[1].figures[us]
	ten[us] = figure{ten[us].value / one.value, cmp.Or(ten[us].err, one.err)}
	return append(append(lines, more...), line{"Ten copies of that history take", times, ten, []goal{atMost(12)}})
}

// checkHistory records a history unless it was kept, and times its checks in Go and through the command.
func (b *bench) checkHistory(ctx context.Context, name, work string, record func(path string) error) ([]line, *history.History, error) {
	path := filepath.Join(cmp.Or(b.keep, b.dir), name+".jsonl")
	if _, err := os.Stat(path); err != nil {
		if err := record(path); err != nil {
			return nil, nil, err
		}
	}
	debug.FreeOSMemory()
	repeats := min(b.repeats, 3)
	command := medians([]string{us}, repeats, func(string) (time.Duration, error) { return b.checkFile(ctx, path) })
	h, err := history.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	inGo := medians([]string{us}, repeats, func(string) (time.Duration, error) {
		began := time.Now()
		if result := assertions.Run(h, assertions.Defaults()...); result.Verdict != assertions.Held {
			return 0, fmt.Errorf("a correct run: %s", result)
		}
		return time.Since(began), nil
	})
	return []line{
		{"Check " + work + " in Go", seconds, inGo, []goal{atMost(2)}},
		{"The same with `fakebroker check`", seconds, command, []goal{atMost(2)}},
	}, h, nil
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
