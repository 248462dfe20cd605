package fakebroker

import "example.com/fakebroker/history"

// Report adds to the history something that the wire cannot show. The methods
// beside it cover the usual reports.
func (c *Client) Report(group string, act history.Act) {
	c.cluster.recorder.Add(history.Event{Client: c.Name(), Group: group, Act: &act})
}

// Started reports that the client now runs in this process, subscribed to these
// topics. Checks then expect it to become a member, and to stay one.
func (c *Client) Started(group string, topics ...string) {
	c.Report(group, history.Act{Kind: history.Started, Topics: topics, InProcess: true})
}

// Stop runs shutDown, and reports it as the client's clean end.
func (c *Client) Stop(shutDown func()) {
	c.Report("", history.Act{Kind: history.Stopping})
	shutDown()
	c.Report("", history.Act{Kind: history.Stopped})
}

// Processed reports that the application has finished with a record. Only such
// reports can show a record that was committed but never processed.
func (c *Client) Processed(topic string, partition int32, offset int64) {
	c.Report("", history.Act{Kind: history.Processed, Partition: history.Partition{Topic: topic, Index: partition}, Offset: offset})
}

// Promise tells the checks how this client behaves, in place of the broker's [Promises].
func (c *Client) Promise(promises history.Promises) {
	c.Report("", history.Act{Kind: history.Promised, Promises: &promises})
}
