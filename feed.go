package skitter

import "context"

// A Feed is one place that a crawl's items go to: an entry of the FEEDS
// setting. Only URI is required. An option left at its zero value takes the
// matching FEED_ setting.
type Feed struct {
	// URI is a path, "-" for standard output, or a URL. It may hold parameters
	// such as %(name)s, %(time)s and %(batch_id)05d. With a Sink it is only
	// the name under which the job remembers the feed's progress.
	URI string
	// Format is "jsonl", "json", "csv", "xml" or a plug-in's format. The
	// default comes from the URI's extension.
	Format string
	// Overwrite replaces the file; otherwise the feed appends. Either way, a
	// file with earlier content changes only once the run has ended well.
	Overwrite bool

	// Fields chooses, orders and renames the items' fields.
	Fields []FeedField
	// IDField names a field to add to each item. Its value is unique to the item, and
	// stays the same if the item is delivered again.
	IDField string
	// ItemTypes lists the types of item to take. The default is all.
	ItemTypes []string
	// Filter reports whether to take an item, which it sees before Fields
	// applies. It may be asked again and must give the same answer.
	Filter func(FeedItem) bool

	// Encoding is a character set such as "utf-8", "utf-8-sig" or "gbk".
	Encoding string
	// Indent is the number of spaces to a level of JSON or XML. A negative
	// number means none, whatever the setting.
	Indent int
	// Compression is "gzip", "zstd" or "none". The default comes from the
	// URI's extension.
	Compression string
	// BatchItemCount starts a new file, or a webhook's next request, after so
	// many items. A negative number means never, whatever the setting.
	BatchItemCount int
	// StoreEmpty says whether a run without items makes a file.
	StoreEmpty *bool
	// Params adds parameters for the URI.
	Params map[string]string
	// Headers are sent with each request of a webhook.
	Headers map[string]string

	CSV FeedCSV
	XML FeedXML

	// Encoder is a format of your own, in place of Format.
	Encoder FeedEncoder
	// Sink is a destination of your own, in place of the one that URI names.
	Sink FeedSink
}

// A FeedField is a field that a feed keeps.
type FeedField struct {
	Name string // in the item
	As   string // in the feed; the default is Name
}

// FeedCSV has the options of a CSV feed.
type FeedCSV struct {
	Delimiter rune   // between cells; the default is a comma
	Join      string // between the members of a list; the default is a comma
	NoHeader  bool   // leave out the row of names
	Raw       bool   // put no apostrophe before text that a spreadsheet would run, such as =1+1
}

// FeedXML has the options of an XML feed.
type FeedXML struct {
	Root string // the document's element; the default is "items"
	Item string // each item's element; the default is "item"
}

// A FeedItem is an item as the job stored it.
type FeedItem struct {
	ID      int64  // ascending within a run, and the same at every delivery
	Type    string // the item's type
	Key     string // what identifies the item, or "" if it has no key
	Request int64  // the job's number for the request that gave the item
	JSON    []byte // one compact object, its fields in order; read only
	// Partial says that an errback yielded the item, after a failure other than 404 or
	// 410. Its missing fields are unknown rather than removed, so it should not replace an
	// earlier item.
	Partial bool
}

// A FeedEncoder is a file format of your own: a header, the items and a footer, all in
// UTF-8. Its files have the same guarantees as those of the built-in formats. It must keep
// no state, because a resumed crawl continues in the middle of a file.
type FeedEncoder interface {
	// Header returns what begins a file.
	Header() []byte
	// AppendItem appends item to dst. first says that the file has no item
	// yet. An error fails the crawl.
	AppendItem(dst []byte, item FeedItem, first bool) ([]byte, error)
	// Footer returns what ends a file.
	Footer() []byte
}

// A FeedSink is a destination of your own. It gets each item at least once.
type FeedSink interface {
	// Write returns nil once the batch is safely stored. After an error it is
	// called again, FEED_RETRY_TIMES at most, and then the crawl fails. A
	// crawl makes one call at a time, in the items' order; crawls that share
	// a sink call it concurrently. Write must not keep batch.Items.
	Write(ctx context.Context, batch FeedBatch) error
}

// A FeedBatch is some items of one run. Job, Run and an item's ID together
// identify that item, so that a receiver can drop repeats.
type FeedBatch struct {
	Job    string
	Run    int
	Spider string
	Items  []FeedItem
}
