package feed

import (
	"testing"
	"time"
)

func TestNoRetryAfterIsTooLongToRead(t *testing.T) {
	for _, header := range []string{"601", "999999999999", "999999999999999999999999", "Fri, 01 Jan 9999 00:00:00 GMT"} {
		if got := retryAfter(header); got <= 10*time.Minute {
			t.Errorf("%s is read as %v", header, got)
		}
	}
}
