package kafka

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/twmb/franz-go/pkg/kgo"

	"github.com/skitter/skitter"
	"github.com/skitter/skitter/internal/builtin/message"
	"github.com/skitter/skitter/settings"
)

const (
	fateBadMessage skitter.Fate = "bad_message"

	batchSize = 1000
	maxReason = 500 // characters; a reason may quote its message
)

var sourceOptions = []string{"group", "rejects", "session_timeout"}

// A source takes start requests from a topic.
//
// A message's offset is committed only after its request is durable in the job. A
// crash in between has it delivered again, and the job then knows it by its place.
type source struct {
	*address
	crawler skitter.Crawler
	parse   func(string) (*skitter.Request, error)
	group   []kgo.Opt
	rejects string // a topic, or ""

	producer *producer
	consumer *kgo.Client
	stop     context.CancelFunc
	running  sync.WaitGroup
}

func newSource(c skitter.Crawler) (*source, error) {
	s := c.Settings()
	callback := cmp.Or(c.Config().MessageCallback, "Parse")
	switch {
	case s.String("KAFKA_START_URL") == "", !s.Bool("KEEP_ALIVE") && s.Source("KAFKA_START_URL") != settings.CommandLine:
		return nil, skitter.ErrNotConfigured
	case !s.Bool("KEEP_ALIVE"):
		return nil, errors.New("a topic has no end, so KAFKA_START_URL needs --keep-alive")
	case s.String("JOBDIR") == "" && s.String("REDIS_URL") == "":
		return nil, errors.New("a temporary job would lose the messages that it has taken; set JOBDIR or REDIS_URL")
	case !slices.Contains(skitter.Bind(c.Spider()).Callbacks(), callback):
		return nil, fmt.Errorf("messages go to the callback %s, which the spider lacks; name another in its Config.MessageCallback", callback)
	}
	src := &source{crawler: c, parse: message.Parse}
	if _, isLink := c.Spider().(*link); isLink {
		src.parse = parseOrder
	}
	if err := src.configure(s); err != nil {
		return nil, fmt.Errorf("KAFKA_START_URL: %w", err)
	}
	return src, nil
}

func (s *source) configure(all *settings.Settings) error {
	u, err := parseURL(all.String("KAFKA_START_URL"))
	if err != nil {
		return err
	}
	if s.address, err = newAddress(u, all, sourceOptions...); err != nil {
		return err
	}
	s.rejects = s.query.Get("rejects")
	if s.rejects == s.topic || s.rejects != "" && !topicName.MatchString(s.rejects) {
		return errors.New("rejects must name another topic")
	}
	session, err := time.ParseDuration(cmp.Or(s.query.Get("session_timeout"), "15s"))
	if err != nil || session < time.Second {
		return errors.New("session_timeout is a second or more, written like 15s")
	}
	w := &watch{logger: s.crawler.Logger().With("topic", s.topic)}
	s.group = []kgo.Opt{
		kgo.ConsumerGroup(cmp.Or(s.query.Get("group"), "skitter-"+s.crawler.Spider().Name())), kgo.ConsumeTopics(s.topic),
		kgo.DisableAutoCommit(), kgo.FetchIsolationLevel(kgo.ReadCommitted()), kgo.WithHooks(w), kgo.WithLogger(w),
		kgo.ConsumeStartOffset(kgo.NewOffset().AtStart()), kgo.ConsumeResetOffset(kgo.NewOffset().AtStart()),
		kgo.SessionTimeout(session), kgo.HeartbeatInterval(session / 5),
	}
	return nil
}

// Open implements [skitter.Opener].
func (s *source) Open(ctx context.Context) (err error) {
	topics := []string{s.topic}
	if s.rejects != "" {
		topics = append(topics, s.rejects)
	}
	if s.producer, err = s.openProducer(ctx, topics...); err != nil {
		return fmt.Errorf("kafka://%s/%s: %w", s.broker, s.topic, err)
	}
	if s.consumer, err = kgo.NewClient(slices.Concat(s.connect, s.group)...); err != nil {
		s.producer.Close()
		return err
	}
	ctx, s.stop = context.WithCancel(ctx)
	s.running.Go(func() {
		if err := s.serve(ctx); err != nil && ctx.Err() == nil {
			s.crawler.Abort(fmt.Errorf("taking start requests from kafka://%s/%s: %w", s.broker, s.topic, err))
		}
	})
	return nil
}

// Close implements [skitter.Closer].
func (s *source) Close(ctx context.Context) error {
	s.stop()
	s.running.Wait()
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	_ = s.consumer.LeaveGroupContext(ctx) // at worst the group waits for the session to end
	s.consumer.Close()
	s.producer.Close()
	return nil
}

func (s *source) serve(ctx context.Context) error {
	for {
		fetches := s.consumer.PollRecords(ctx, batchSize)
		if ctx.Err() != nil {
			return nil //nolint:nilerr // being closed is no failure
		}
		for _, failure := range fetches.Errors() {
			if isDenied(failure.Err) {
				return failure.Err
			}
			s.crawler.Logger().Warn("reading from Kafka failed; carrying on", "topic", s.topic, "error", failure.Err)
		}
		if records := fetches.Records(); len(records) > 0 {
			if err := s.take(ctx, records); err != nil {
				return err
			}
		}
	}
}

func (s *source) take(ctx context.Context, records []*kgo.Record) error {
	var rejected []*kgo.Record
	for _, record := range records {
		place := fmt.Sprintf("kafka://%s/%d/%d", record.Topic, record.Partition, record.Offset)
		r, err := s.parse(string(record.Value))
		if err != nil {
			reason := fmt.Sprintf("%.*s", maxReason, err.Error())
			r = &skitter.Request{URL: place}
			r.Refuse(fateBadMessage, reason)
			rejected = append(rejected, &kgo.Record{Topic: s.rejects, Key: record.Key, Value: record.Value, Headers: []kgo.RecordHeader{
				{Key: "reason", Value: []byte(reason)}, {Key: "source", Value: []byte(place)},
			}})
		}
		// The timestamp tells apart messages at the same offset of a topic that was deleted and
		// created again.
		if err := s.crawler.SendOnce(fmt.Sprint(place, " ", record.Timestamp.UnixMilli()), r); err != nil {
			return err
		}
	}
	if err := errors.Join(s.crawler.Sync(), s.reject(ctx, rejected)); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.timeout)
	defer cancel()
	if err := s.consumer.CommitRecords(ctx, records...); err != nil {
		s.crawler.Logger().Warn("Kafka did not take the offsets; messages that come again will be recognised", "topic", s.topic, "error", err)
	}
	return nil
}

// reject copies malformed messages to the rejects topic, if there is one.
func (s *source) reject(ctx context.Context, records []*kgo.Record) error {
	if s.rejects == "" || len(records) == 0 {
		return nil
	}
	return s.producer.produce(ctx, records, func(r *kgo.Record) ([]byte, error) {
		if len(r.Value) == 0 {
			return nil, fmt.Errorf("the topic %s has no room for even a reason; raise its max.message.bytes", s.rejects)
		}
		return nil, nil // its headers still say where it is
	})
}
