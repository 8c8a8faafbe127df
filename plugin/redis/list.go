package redis

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/skitter/skitter/internal/feed"
	"github.com/skitter/skitter/internal/job"
)

// maxPushed bounds the items of one script.
const maxPushed = 1000

// A list is a feed that adds each item's JSON to the end of a list, as scrapy-redis
// does. Its cursor is beside the list and moves in the same script.
type list struct {
	*conn
	key, cursors, field string
}

func openList(_ context.Context, t feed.Target) (feed.Sink, error) {
	a, err := parseAddress(t.URL.String())
	if err != nil {
		return nil, feed.Refusef("%w", err)
	}
	key := named(cmp.Or(a.query.Get("key"), "%(name)s:items"), t.Run.Spider)
	l := &list{conn: &conn{address: a}, key: key, cursors: beside(key, "cursors"), field: fmt.Sprintf("%s:%d", t.Run.Job, t.Run.Number)}
	if t.Run.Fleet { // its server is most likely the job's, which is waited for too
		l.logger = t.Logger
	}
	return l, nil
}

func (l *list) Cursor(ctx context.Context) (int64, error) {
	defer context.AfterFunc(ctx, l.giveUp)()
	_, err := l.read("LLEN", l.key) // it fails for a key of another type
	if err != nil {
		return 0, forFeed(err)
	}
	last, err := l.conn.field(l.cursors, l.field)
	return parseNumber(string(last)), forFeed(err)
}

func (l *list) Write(ctx context.Context, items feed.Items) error {
	defer context.AfterFunc(ctx, l.giveUp)()
	args := []string{l.field}
	push := func() error {
		_, err := l.run(pushScript, []string{l.key, l.cursors}, args)
		args = args[:1]
		return forFeed(err)
	}
	for item, err := range items {
		if args = append(args, number(item.ID), string(item.JSON)); err == nil && len(args) > 2*maxPushed {
			err = push()
		}
		if err != nil {
			return err
		}
	}
	return push()
}

func (l *list) Close() error {
	l.close()
	return nil
}

func forFeed(err error) error {
	if _, refused := errors.AsType[*job.RefusedError](err); refused {
		return feed.Refusef("%w", err)
	}
	return err
}
