package rules

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/skitter/skitter"
)

const (
	// loginRetries are a page's, beyond RETRY_TIMES, for meeting an expired login.
	loginRetries = 3
	// maxAsked is far above the pages in flight. Forgetting one costs it a retry.
	maxAsked = 10_000
)

// A session renews one crawl's login when it expires. It is a middleware on both
// sides: around the download, to know which login a page was asked under, and
// around the callback, to see the page before its status can turn it away.
type session struct {
	login   *login
	crawler skitter.Crawler

	// gate keeps downloads and logins apart, so that the answer to an old request
	// cannot overwrite the cookies of a new login.
	gate sync.RWMutex
	// renewing makes the pages that expire together wait for one login.
	renewing sync.Mutex
	failure  error // of a login; a wrong password is tried only once

	mu    sync.Mutex
	asked map[string]struct{} // the first answers that came under the present login; see firstAnswer
}

func (l *login) components() []skitter.Component {
	const name = "login"
	return []skitter.Component{
		// Inside robotstxt, which may wait for a fetch, and outside redirect and cookies.
		skitter.NewDownloaderMiddleware(name, 560, func(c skitter.Crawler) (*session, error) {
			return &session{login: l, crawler: c, asked: map[string]struct{}{}}, nil
		}),
		skitter.NewSpiderMiddleware("loginexpiry", 10, func(c skitter.Crawler) (*session, error) {
			if s, ok := c.Component(name).(*session); ok {
				return s, nil
			}
			return nil, skitter.ErrNotConfigured
		}),
	}
}

// isFetch reports whether r is made outside the queue, as a login's own requests are.
func isFetch(r *skitter.Request) bool { return r.CallbackName == "" }

func (s *session) Download(ctx context.Context, r *skitter.Request, next skitter.Downloader) (*skitter.Response, error) {
	if isFetch(r) {
		return next(ctx, r)
	}
	r.DontCache = r.DontCache || r.Retries > 0 // the cache may hold the expired page
	s.gate.RLock()
	defer s.gate.RUnlock()
	resp, err := next(ctx, r)
	if redirect, ok := errors.AsType[*skitter.Redirect](err); ok && len(r.Redirects) == 0 {
		s.remember(redirect.URL)
	} else if err == nil && len(r.Redirects) == 0 && !resp.Cached {
		s.remember(r.URL)
	}
	return resp, err
}

// firstAnswer returns where r's first download ended or pointed. That download met
// the expiry; the redirects that followed may have come after a new login.
func firstAnswer(r *skitter.Request) string {
	if len(r.Redirects) > 0 {
		return r.Redirects[0].URL
	}
	return r.URL
}

func (s *session) remember(url string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.asked) == maxAsked {
		clear(s.asked)
	}
	// Without the query, in which one side sees a secret and the other its token.
	s.asked[withoutQuery(url)] = struct{}{}
}

func (s *session) Call(p *skitter.Page, next skitter.Callback) error {
	r := p.Request
	wanted := len(r.Redirects) == 0 && s.login.isAt(r.URL) // a link to the form is no expiry
	if p.Failure != nil || wanted || !s.login.expired.isIn(p.Response) {
		return next(p)
	}
	s.crawler.Stats().Inc("login/expired", 1)
	if r.Retries >= s.crawler.Settings().Int("RETRY_TIMES")+loginRetries {
		bag, _ := unpack(r) // the page fails either way
		reason := fmt.Sprintf("the page matches login's expired even after %d retries; if it is not for this user, add it to deny", r.Retries)
		return failPage(p, bag, &skitter.Refusal{Fate: skitter.FateFailed, Reason: reason})
	}
	if err := s.renew(p.Context(), r); err != nil {
		if p.Context().Err() == nil {
			s.crawler.Fail(err)
		}
		return &skitter.Postpone{} // the job keeps it for a run that can log in
	}
	return &skitter.Retry{Reason: "the login had expired", Priority: 1, Force: true}
}

// renew logs in, unless that has been done since r was asked for.
func (s *session) renew(ctx context.Context, r *skitter.Request) error {
	s.renewing.Lock()
	defer s.renewing.Unlock()
	s.mu.Lock()
	_, current := s.asked[withoutQuery(firstAnswer(r))]
	s.mu.Unlock()
	if !current || s.failure != nil {
		return s.failure
	}
	s.gate.Lock()
	defer s.gate.Unlock()
	s.failure = s.login.perform(ctx, s.crawler)
	clear(s.asked) // the gate and renewing keep out all who use it
	return s.failure
}
