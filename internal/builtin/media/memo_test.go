package media

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestALongCrawlGetsOverAFailure(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var m memo[int]
		tries := 0
		get := func(url string) (int, error) {
			return m.once(fileRef{url: url, path: "a.pdf"}, func() (int, error) {
				tries++
				if tries == 1 {
					return 0, errors.New("busy")
				}
				return tries, nil
			})
		}
		for range 2 {
			if _, err := get("one"); err == nil {
				t.Error("the failure was not remembered")
			}
		}
		time.Sleep(heldFor + time.Second)
		if _, err := get("two"); !errors.Is(err, errPathTaken) {
			t.Errorf("another URL with the path got %v", err)
		}
		if n, err := get("one"); n != 2 || err != nil {
			t.Errorf("try %d: %v", n, err)
		}
	})
}
