package kafka

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"slices"

	"github.com/twmb/franz-go/pkg/kerr"
	"github.com/twmb/franz-go/pkg/kgo"
	"github.com/twmb/franz-go/pkg/kmsg"

	"github.com/skitter/skitter/internal/feed"
)

// maxMessage is far above a broker's usual limit. That one applies after
// compression and differs by topic, so the broker is left to judge.
const maxMessage = 64 << 20

// A producer sends records to a broker.
type producer struct {
	*kgo.Client
	compressor *compressor
}

// openProducer connects, and makes sure that the topics exist.
func (a *address) openProducer(ctx context.Context, topics ...string) (*producer, error) {
	client, err := kgo.NewClient(slices.Concat(a.connect, []kgo.Opt{
		kgo.ProducerLinger(0), kgo.ProducerBatchMaxBytes(maxMessage), kgo.RetryTimeout(a.timeout / 4), kgo.WithCompressor(a.compressor),
		// Without these, the client would wait for ever on a broker that dies during a batch.
		kgo.RecordDeliveryTimeout(a.timeout), kgo.AllowIdempotentProduceCancellation(),
	})...)
	if err != nil {
		return nil, feed.Refusef("%w", err)
	}
	ctx, cancel := context.WithTimeout(ctx, a.timeout)
	defer cancel()
	if err := findTopics(ctx, client, topics); err != nil {
		client.Close()
		return nil, err
	}
	return &producer{client, a.compressor}, nil
}

func findTopics(ctx context.Context, client *kgo.Client, topics []string) error {
	request := kmsg.NewPtrMetadataRequest()
	for _, topic := range topics {
		request.Topics = append(request.Topics, kmsg.MetadataRequestTopic{Topic: &topic})
	}
	answer, err := request.RequestWith(ctx, client)
	if _, untrusted := errors.AsType[*tls.CertificateVerificationError](err); untrusted {
		return feed.Refusef("%w; name its authority's certificate with ca=FILE", err)
	}
	if isFinal(err) {
		return feed.Refusef("the broker refused the login: %w", err)
	}
	if err != nil {
		return fmt.Errorf("no broker answered; check the address, the login, and whether it needs tls=true: %w", err)
	}
	for _, topic := range answer.Topics {
		switch err := kerr.ErrorForCode(topic.ErrorCode); {
		case errors.Is(err, kerr.UnknownTopicOrPartition):
			return feed.Refusef("the broker has no topic %q; create it first", *topic.Topic)
		case isFinal(err):
			return feed.Refusef("topic %q: %w", *topic.Topic, err)
		}
	}
	return nil
}

// isFinal reports whether the broker has said that asking again is of no use.
func isFinal(err error) bool {
	answer, ok := errors.AsType[*kerr.Error](err)
	return ok && !answer.Retriable && answer != kerr.UnknownServerError
}

func isTooLarge(err error) bool {
	return errors.Is(err, kerr.MessageTooLarge) || errors.Is(err, kerr.RecordListTooLarge)
}

// produce returns once every record is stored. The broker's limit is on batches, so
// a refused one is halved until it fits. A record that is too large on its own goes
// to shrink, which returns a smaller value for it.
func (p *producer) produce(ctx context.Context, records []*kgo.Record, shrink func(*kgo.Record) ([]byte, error)) error {
	var again []*kgo.Record
	compressed, refusedCodec := p.compressor.isOn(), false
	for _, result := range p.ProduceSync(ctx, records...) {
		switch r := result.Record; {
		case result.Err == nil:
		case isTooLarge(result.Err), compressed && isCodecRefusal(result.Err):
			refusedCodec = refusedCodec || isCodecRefusal(result.Err)
			again = append(again, &kgo.Record{Topic: r.Topic, Key: r.Key, Value: r.Value, Headers: r.Headers})
		default:
			return result.Err
		}
	}
	if len(again) == 0 {
		return nil
	}
	if refusedCodec {
		p.compressor.refused.Store(true)
		return p.produce(ctx, again, shrink)
	}
	if len(records) == 1 {
		var err error
		if again[0].Value, err = shrink(again[0]); err != nil {
			return err
		}
	}
	for half := range slices.Chunk(again, (len(again)+1)/2) {
		if err := p.produce(ctx, half, shrink); err != nil {
			return err
		}
	}
	return nil
}

func isDenied(err error) bool {
	return slices.ContainsFunc([]error{
		kerr.TopicAuthorizationFailed, kerr.GroupAuthorizationFailed, kerr.SaslAuthenticationFailed, kerr.InvalidSessionTimeout,
	}, func(denial error) bool { return errors.Is(err, denial) })
}
