//go:build unix

package scale

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"runtime"
	"syscall"
	"testing"
	"time"

	"example.com/fakebroker"
	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/control"
	"example.com/fakebroker/report"
)

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // fails only for bad arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// measure reports the processor time of the whole process, its clients included.
func measure(b *testing.B, name string, do func(b *testing.B)) {
	b.Run(name, func(b *testing.B) {
		runtime.GC()
		began := processorTime()
		for b.Loop() {
			do(b)
		}
		b.ReportMetric((processorTime()-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
	})
}

func eachSize(b *testing.B, name string, usual int, do func(b *testing.B, n int)) {
	for _, n := range []int{usual, 10 * usual} {
		b.Run(fmt.Sprint(name, "=", n), func(b *testing.B) { do(b, n) })
	}
}

// BenchmarkShapes plays each shape, then does with the run what a user may.
func BenchmarkShapes(b *testing.B) {
	for _, s := range shapes {
		eachSize(b, s.name, s.usual, func(b *testing.B, n int) {
			var r *run
			play := func(b *testing.B) {
				if r != nil {
					r.close()
				}
				r = start(b)
				s.play(r, n)
			}
			if measure(b, "play", play); r == nil { // not among those chosen
				play(b)
			}
			defer r.close()
			askTheBroker(b, r)
			readTheHistory(b, r.cluster.History())
		})
	}
}

func askTheBroker(b *testing.B, r *run) {
	measure(b, "Groups", func(b *testing.B) { must(r.cluster.Groups(b.Context())) })
	measure(b, "Lag", func(b *testing.B) { must(r.cluster.Lag(b.Context(), "g0")) })
	measure(b, "History", func(*testing.B) { r.cluster.History() })
	api := httptest.NewServer(control.Handler(control.Config{Host: r.host}))
	defer api.Close()
	for name, path := range map[string]string{
		"groups": "/v1/groups", "topics": "/v1/topics", "clients": "/v1/clients", "faults": "/v1/faults", "metrics": "/metrics",
	} {
		measure(b, "http-"+name, func(b *testing.B) {
			reply, err := http.Get(api.URL + path)
			if err != nil {
				b.Fatal(err)
			}
			defer reply.Body.Close()
			if body := must(io.ReadAll(reply.Body)); reply.StatusCode != http.StatusOK {
				b.Fatalf("%s: %s", reply.Status, body)
			}
		})
	}
}

func readTheHistory(b *testing.B, h *history.History) {
	var file bytes.Buffer
	save := func(*testing.B) {
		file.Reset()
		must(0, h.Write(&file))
	}
	save(b)
	measure(b, "save", save)
	measure(b, "load", func(*testing.B) { must(history.Read(bytes.NewReader(file.Bytes()))) })
	// A report draws the timeline once for each result, so each is timed with its checks.
	for _, then := range []struct {
		name  string
		write func(*assertions.Result) error
	}{
		{"check", func(*assertions.Result) error { return nil }},
		{"check+text", func(r *assertions.Result) error { return r.WriteText(io.Discard) }},
		{"check+html", func(r *assertions.Result) error { return report.HTML(io.Discard, "scale", r) }},
	} {
		measure(b, then.name, func(b *testing.B) {
			result := assertions.Run(h, assertions.Defaults()...)
			if result.Verdict != assertions.Held {
				b.Fatalf("%s: %v %v", result.Verdict, result.Reasons, result.Violations())
			}
			must(0, then.write(result))
		})
	}
}

// BenchmarkUpstream plays shapes through a front that stands before another broker.
func BenchmarkUpstream(b *testing.B) {
	for _, s := range shapes[:5] {
		eachSize(b, s.name, s.usual, func(b *testing.B, n int) {
			measure(b, "play", func(b *testing.B) {
				behind := must(fakebroker.New())
				defer behind.Close()
				r := start(b, behind.Addrs()...)
				defer r.close()
				s.play(r, n)
			})
		})
	}
}
