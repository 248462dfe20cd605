package main

import (
	"context"
	"slices"
	"time"
)

// A trial is work that is done to each server, on a new process every time.
type trial struct {
	name    string
	servers []string
	limit   time.Duration // for a peer; fakebroker gets patience
	figures int
	// run returns the figures that it got, in order, before any error.
	run func(context.Context, *server) ([]float64, error)
	// timed is set if the first figure is the whole time taken, so that the limit bounds it from below.
	timed bool
}

const (
	// enough is how long a server has to have spent on a trial for it not to be repeated.
	enough   = 1500 * time.Millisecond
	patience = 5 * time.Minute
)

// compare returns the medians of each of a trial's figures. Servers take turns, so that they share any noise.
func (b *bench) compare(ctx context.Context, t trial) []figures {
	runs, spent := map[string][][]figure{}, map[string]time.Duration{}
	for range b.repeats {
		for _, kind := range b.servers {
			if !slices.Contains(t.servers, kind) || spent[kind] > enough || ctx.Err() != nil {
				continue
			}
			began := time.Now()
			got, err := b.attempt(ctx, t, kind)
			runs[kind], spent[kind] = append(runs[kind], got), spent[kind]+time.Since(began)
			if err != nil {
				b.log.Printf("  %s, %s: %v", t.name, kind, err)
				runs[kind], spent[kind] = [][]figure{got}, patience
			}
		}
	}
	all := make([]figures, t.figures)
	for i := range all {
		all[i] = figures{}
		for kind, runs := range runs {
			var values []float64
			for _, run := range runs {
				values = append(values, run[i].value)
			}
			all[i][kind] = figure{median(values), runs[0][i].err}
		}
	}
	return all
}

func (b *bench) attempt(ctx context.Context, t trial, kind string) ([]figure, error) {
	var values []float64
	s, err := b.startServer(ctx, kind, t.name)
	if err == nil {
		if s.limit = t.limit; kind == us {
			s.limit = patience
		}
		values, err = t.run(ctx, s)
		b.log.Printf("  %s, %s: %.4g with %s of CPU", t.name, kind, values, s.cpu().Round(time.Millisecond))
		s.stop()
	}
	got := make([]figure, t.figures)
	for i := range got {
		if i < len(values) {
			got[i].value = values[i]
		} else {
			got[i].err = err
		}
	}
	if t.timed && got[0].cutOff() {
		got[0].value = s.limit.Seconds()
	}
	return got, err
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
