// Bench runs fakebroker beside kfake, librdkafka's mock cluster and a bare echo
// server, checks every reply, and prints the ratios as a Markdown table. It
// needs Linux and a C compiler. Run it in the conformance folder:
//
//	go run ./bench [flags] [EXPERIMENT...]
//
// See docs/performance.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
)

// An experiment gives one or more lines of the table.
type experiment struct {
	name string
	run  func(*bench, context.Context) []line
}

var experiments = []experiment{
	{"consumer-group", (*bench).consumerGroup},
	{"large-group", (*bench).largeGroup},
	{"classic-group", (*bench).classicGroup},
	{"requests", (*bench).requests},
	{"pipelined", (*bench).pipelined},
	{"records", (*bench).records},
	{"start", (*bench).start},
	{"check", (*bench).check},
	{"idle-day", (*bench).idleDay},
}

// A bench is one run of the command.
type bench struct {
	dir      string // for programs and files; removed at the end
	servers  []string
	divisor  int
	repeats  int
	profiles string
	keep     string
	log      *log.Logger
	programs map[string]string
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := run(ctx, os.Args[1:], os.Stdout, os.Stderr)
	if stop(); err != nil && !errors.Is(err, flag.ErrHelp) {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string, table, progress io.Writer) (err error) {
	if kind := os.Getenv(childVariable); kind != "" {
		return serveChild(kind, args)
	}
	b := &bench{log: log.New(progress, "", log.Ltime), programs: map[string]string{}}
	chosen, err := b.parse(args, progress)
	if err != nil {
		return err
	}
	if b.dir, err = os.MkdirTemp("", "fakebroker-bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.dir)

	fmt.Fprintf(table, "%s\n\n%s", describeMachine(), heading(b.servers))
	for _, e := range chosen {
		b.log.Println(e.name)
		for _, l := range e.run(b, ctx) {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			fmt.Fprint(table, l.markdown(b.servers))
			if failure := l.figures[us].err; failure != nil {
				err = errors.Join(err, fmt.Errorf("%s: %w", l.work, failure))
			}
		}
	}
	return err
}

func (b *bench) parse(args []string, usage io.Writer) ([]experiment, error) {
	var names []string
	for _, e := range experiments {
		names = append(names, e.name)
	}
	flags := flag.NewFlagSet("bench", flag.ContinueOnError)
	flags.SetOutput(usage)
	flags.Usage = func() {
		fmt.Fprintf(usage, "go run ./bench [flags] [EXPERIMENT...]\n\nExperiments, all by default: %s\n\n", strings.Join(names, " "))
		flags.PrintDefaults()
	}
	peers := flags.String("peers", "kfake,mock,echo", "those to compare with; add kafka for a real one, which needs Java and Maven")
	flags.IntVar(&b.divisor, "divide", 1, "divide every size by `N`, for a quick look")
	flags.IntVar(&b.repeats, "repeat", 5, "take the median of up to `N` runs")
	flags.StringVar(&b.profiles, "profile", "", "write fakebroker's CPU profiles to this `folder`")
	flags.StringVar(&b.keep, "keep", "", "keep the histories that check records in this `folder`, or use those there")
	if err := flags.Parse(args); err != nil {
		return nil, err
	}
	if b.divisor < 1 || b.repeats < 1 {
		return nil, errors.New("-divide and -repeat must be at least 1")
	}
	b.servers = []string{us}
	for _, peer := range strings.FieldsFunc(*peers, func(r rune) bool { return r == ',' }) {
		if !slices.Contains(allPeers, peer) {
			return nil, fmt.Errorf("no peer %q (have %s)", peer, strings.Join(allPeers, ", "))
		}
		b.servers = append(b.servers, peer)
	}
	if flags.NArg() == 0 {
		return experiments, nil
	}
	var chosen []experiment
	for _, name := range flags.Args() {
		i := slices.Index(names, name)
		if i < 0 {
			return nil, fmt.Errorf("no experiment %q (have %s)", name, strings.Join(names, ", "))
		}
		chosen = append(chosen, experiments[i])
	}
	return chosen, nil
}

// size scales a count down, but not below least.
func (b *bench) size(count, least int) int { return max(count/b.divisor, least) }
