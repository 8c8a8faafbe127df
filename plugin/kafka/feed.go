package kafka

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
)

// omittedField lists the fields that were left out of an item to make it fit.
const omittedField = "_omitted"

// A topicFeed sends each item as one message, whose key is the item's id.
type topicFeed struct {
	feed.Target
	client *kgo.Client
	topic  string
	trim   bool
}

func openFeed(ctx context.Context, t feed.Target) (feed.Relay, error) {
	a, err := newAddress(t.URL, t.Settings, "oversize")
	if err != nil {
		return nil, feed.Refusef("%w", err)
	}
	oversize := a.query.Get("oversize")
	if oversize != "" && oversize != "stop" && oversize != "trim" {
		return nil, feed.Refusef("oversize is stop or trim, not %q", oversize)
	}
	client, err := a.openProducer(ctx, a.topic)
	if err != nil {
		return nil, err
	}
	return &topicFeed{Target: t, client: client, topic: a.topic, trim: oversize == "trim"}, nil
}

func (f *topicFeed) Write(ctx context.Context, batch skitter.FeedBatch) error {
	records := make([]*kgo.Record, len(batch.Items))
	for i, item := range batch.Items {
		records[i] = &kgo.Record{Topic: f.topic, Key: []byte(f.Run.ItemID(item.ID)), Value: item.JSON, Headers: []kgo.RecordHeader{
			{Key: "spider", Value: []byte(batch.Spider)}, {Key: "type", Value: []byte(item.Type)},
		}}
	}
	err := produce(ctx, f.client, records, f.shrink)
	if isFinal(err) {
		return feed.Refusef("%w", err)
	}
	return err
}

func (f *topicFeed) shrink(r *kgo.Record) ([]byte, error) {
	if !f.trim {
		return nil, feed.Refusef("item %s has %d bytes, more than the broker takes; raise the topic's max.message.bytes, "+
			"or add oversize=trim to the URL to send it without its largest fields", r.Key, len(r.Value))
	}
	value, field, err := withoutLargestField(r.Value)
	if err != nil {
		return nil, feed.Refusef("item %s is more than the broker takes, and %w; raise the topic's max.message.bytes", r.Key, err)
	}
	f.Logger.Warn("an item is too large for Kafka, and is sent without a field", "topic", f.topic, "item", string(r.Key), "field", field, "bytes", len(r.Value))
	return value, nil
}

func withoutLargestField(item []byte) (smaller []byte, largest string, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(item, &fields); err != nil {
		return nil, "", err
	}
	var omitted []json.RawMessage
	if own := fields[omittedField]; own != nil && json.Unmarshal(own, &omitted) != nil {
		return nil, "", errors.New("has a field " + omittedField + " of its own")
	}
	delete(fields, omittedField)
	if len(fields) == 0 {
		return nil, "", errors.New("has no field left to leave out")
	}
	size := 0
	for name, value := range fields {
		if len(value) > size || len(value) == size && name < largest {
			largest, size = name, len(value)
		}
	}
	kept := map[string]any{}
	for name, value := range fields {
		kept[name] = value
	}
	delete(kept, largest)
	name, _ := json.Marshal(largest) // text always encodes
	kept[omittedField] = append(omitted, name)
	smaller, err = json.Marshal(kept)
	return smaller, largest, err
}

func (f *topicFeed) Close() { f.client.Close() }
