package control

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"sync"
	"time"

	"example.com/fakebroker/assertions"
	"example.com/fakebroker/history"
	"example.com/fakebroker/internal/safejson"
	"example.com/fakebroker/internal/suggest"
	"example.com/fakebroker/report"
)

const (
	jsonLines = "application/x-ndjson"
	// streamBacklog is how many events may wait for a stream's reader.
	streamBacklog = 1 << 16
)

// send makes the whole body first, so that a failure still gets its status.
func (c *call) send(contentType string, write func(io.Writer) error) error {
	var body bytes.Buffer
	if err := write(&body); err != nil {
		return refuse(http.StatusInternalServerError, "%v", err)
	}
	c.w.Header().Set("Content-Type", contentType)
	_, _ = body.WriteTo(c.w) // a caller that left needs no answer
	return nil
}

func showHistory(c *call) error {
	c.w.Header().Set("Content-Type", jsonLines)
	_ = c.run.History().Write(c.w) // if it is cut off, it opens as incomplete
	return nil
}

// streamHistory sends events as they finish. A reader that falls too far behind
// is told so and cut off, since a silent gap would mislead it.
func streamHistory(c *call) error {
	events, overrun := make(chan *history.Event, streamBacklog), make(chan struct{})
	giveUp := sync.OnceFunc(func() { close(overrun) })
	defer c.run.Watch(func(e *history.Event) {
		select {
		case events <- e:
		default:
			giveUp()
		}
	})()
	c.w.Header().Set("Content-Type", jsonLines)
	lines, flusher := safejson.NewEncoder(c.w), http.NewResponseController(c.w)
	for {
		if len(events) == 0 && flusher.Flush() != nil {
			return nil // the reader has left
		}
		select {
		case e := <-events:
			select {
			case <-overrun:
				_ = lines.Encode(errorBody{fmt.Sprintf("the stream fell more than %d events behind", streamBacklog)})
				return nil
			default:
				_ = lines.Encode(e) // the next flush fails too
			}
		case <-c.run.Ended():
			if len(events) == 0 {
				return nil
			}
		case <-c.Context().Done():
			return nil
		}
	}
}

// judge applies the broker's criteria, and over them the query's.
func (c *call) judge() (*assertions.Result, error) {
	query, criteria := c.URL.Query(), c.config.Criteria
	criteria.Promises = slices.Concat(criteria.Promises, query["promise"])
	if query.Has("only") {
		criteria.Only = query["only"]
	}
	if query.Has("max_pause") {
		if criteria.MaxPause, _ = time.ParseDuration(query.Get("max_pause")); criteria.MaxPause <= 0 {
			return nil, fmt.Errorf("max_pause: want a duration above zero, such as 500ms or 5s, not %q", query.Get("max_pause"))
		}
	}
	if err := criteria.Validate(); err != nil {
		return nil, err
	}
	return criteria.Judge(c.run.History())
}

func check(c *call) error {
	format, formats := cmp.Or(c.URL.Query().Get("format"), "json"), []string{"json", "junit"}
	if !slices.Contains(formats, format) {
		return fmt.Errorf("unknown format %q (%s)", format, suggest.Hint(format, formats))
	}
	result, err := c.judge()
	if err != nil {
		return err
	}
	if format == "junit" {
		return c.send("application/xml", func(w io.Writer) error { return report.JUnit(w, "fakebroker", result) })
	}
	return c.send("application/json", func(w io.Writer) error { return writeWithText(w, result) })
}

// writeWithText adds to the JSON report the text that a failing test should print.
func writeWithText(w io.Writer, result *assertions.Result) error {
	var plain bytes.Buffer
	var fields map[string]json.RawMessage
	if err := cmp.Or(report.JSON(&plain, result), json.Unmarshal(plain.Bytes(), &fields)); err != nil {
		return err
	}
	fields["text"], _ = json.Marshal(result.String()) // a string always encodes
	return safejson.NewEncoder(w).Encode(fields)
}

func showReport(c *call) error {
	result, err := c.judge()
	if err != nil {
		return err
	}
	return c.send("text/html; charset=utf-8", func(w io.Writer) error { return report.HTML(w, "fakebroker, live", result) })
}
