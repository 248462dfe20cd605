package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
)

// Client calls a control API.
type Client struct {
	// URL is the API's root, such as http://127.0.0.1:9093.
	URL   string
	Token string
}

// Error is the API's answer to a call that failed.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return e.Message }

// direct uses no proxy and follows no redirect, so the token goes to one place.
var direct = &http.Transport{DisableKeepAlives: true}

// Call sends body, unless it is nil, as JSON; bytes go as they are. The caller
// closes the reply's body. A refusal is an [*Error].
func (c Client) Call(ctx context.Context, method, path string, body any) (io.ReadCloser, error) {
	content, isRaw := body.([]byte)
	if !isRaw && body != nil {
		var err error
		if content, err = json.Marshal(body); err != nil {
			return nil, err
		}
	}
	request, err := http.NewRequestWithContext(ctx, method, c.URL+path, bytes.NewReader(content))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", "application/json")
	if c.Token != "" {
		request.Header.Set("Authorization", "Bearer "+c.Token)
	}
	reply, err := direct.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("no control API at %s (start one with serve --control): %w", c.URL, err)
	}
	if reply.StatusCode < http.StatusMultipleChoices {
		return reply.Body, nil
	}
	defer reply.Body.Close()
	var refused errorBody
	if json.NewDecoder(reply.Body).Decode(&refused) != nil || refused.Error == "" {
		return nil, errors.New(c.URL + " is no fakebroker control API: it answered " + reply.Status)
	}
	return nil, &Error{reply.StatusCode, refused.Error}
}
