package kafka

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/feed"
)

// omittedField lists the fields that were left out of an item to make it fit.
const omittedField = "_omitted"

// A topicFeed sends each item as one message, whose key is the item's id.
type topicFeed struct {
	feed.Target
	client *producer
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
	err := f.client.produce(ctx, records, f.shrink)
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
	value, fields, err := withoutLargestFields(r.Value)
	if err != nil {
		return nil, feed.Refusef("item %s is more than the broker takes, and %w; raise the topic's max.message.bytes", r.Key, err)
	}
	f.Logger.Warn("an item is too large for Kafka, and is sent without a field", "topic", f.topic, "item", string(r.Key),
		"field", fields[0], "others", len(fields)-1, "bytes", len(r.Value))
	return value, nil
}

// withoutLargestFields leaves out one more field, and more at a time once many have
// gone, since each try sends the whole item.
func withoutLargestFields(item []byte) (smaller []byte, largest []string, err error) {
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(item, &fields); err != nil {
		return nil, nil, err
	}
	var omitted []json.RawMessage
	if own := fields[omittedField]; own != nil && json.Unmarshal(own, &omitted) != nil {
		return nil, nil, errors.New("has a field " + omittedField + " of its own")
	}
	delete(fields, omittedField)
	if len(fields) == 0 {
		return nil, nil, errors.New("has no field left to leave out")
	}
	names := slices.SortedFunc(maps.Keys(fields), func(a, b string) int {
		return cmp.Or(cmp.Compare(len(fields[b]), len(fields[a])), cmp.Compare(a, b))
	})
	largest = names[:min(1+len(omitted)/8, (len(names)+1)/2)]
	kept := map[string]any{}
	for _, name := range names[len(largest):] {
		kept[name] = fields[name]
	}
	for _, name := range largest {
		quoted, _ := json.Marshal(name) // text always encodes
		omitted = append(omitted, quoted)
	}
	kept[omittedField] = omitted
	smaller, err = json.Marshal(kept)
	return smaller, largest, err
}

func (f *topicFeed) Close() { f.client.Close() }
