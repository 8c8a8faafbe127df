package robots

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestAWaiterTakesOverFromAFetchThatWasCancelled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, want := NewCache(0), Parse(nil)
		impatient, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		go func() {
			_, _, _ = c.Get(impatient, "a", func() (*File, error) {
				<-impatient.Done()
				return nil, impatient.Err()
			})
		}()
		synctest.Wait()
		if got, waited, err := c.Get(t.Context(), "a", func() (*File, error) { return want, nil }); got != want || !waited || err != nil {
			t.Errorf("got %v, %v, %v", got, waited, err)
		}
	})
}

func TestAFailureIsRememberedBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		c, fetches, down := NewCache(0), 0, errors.New("down")
		for range 4 {
			if _, _, err := c.Get(t.Context(), "a", func() (*File, error) { fetches++; return nil, down }); !errors.Is(err, down) {
				t.Error(err)
			}
			time.Sleep(failureMemory / 2)
		}
		if fetches != 2 {
			t.Errorf("%d fetches", fetches)
		}
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	c, large := NewCache(0), Parse([]byte("User-agent: *\nDisallow: /"+strings.Repeat("x", MaxSize/2)))
	for i := range 1000 {
		if got, _, err := c.Get(t.Context(), fmt.Sprint(i), func() (*File, error) { return large, nil }); got != large || err != nil {
			t.Fatal(err)
		}
	}
	if held := len(c.entries) * MaxSize / 2; held > cacheSize || held < cacheSize/2 {
		t.Errorf("it holds %d bytes", held)
	}
}
