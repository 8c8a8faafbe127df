package frontier

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

func TestHostsAtOneAddressShareItsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 12, PerAddress: 3, Pace: Pace{Concurrency: 2}, Slots: map[string]Pace{"shared0": {Concurrency: 1, Delay: 5 * time.Second}}})
		f.SetResolver(func(slot string) netip.Addr {
			time.Sleep(time.Millisecond)
			if strings.HasPrefix(slot, "shared") {
				return netip.MustParseAddr("192.0.2.1")
			}
			return netip.Addr{}
		})
		for i := range 30 {
			push(f, fmt.Sprint("shared", i), 1+10*i, 3)
		}
		push(f, "unresolved", 1000, 10)
		began := time.Now()
		all := drain(t, f, lasting(time.Second))
		shared := slices.DeleteFunc(slices.Clone(all), func(x *transfer) bool { return x.Slot == "unresolved" })
		if took := time.Since(began); len(shared) != 90 || mostAtOnce(shared) != 3 || took > 36*time.Second {
			t.Errorf("%d transfers, %d at once, in %v", len(shared), mostAtOnce(shared), took)
		}
		// Had the others waited in workers, this host would have had none.
		if other := ofSlot(all, "unresolved"); other[9].end.Sub(began) > 11*time.Second {
			t.Errorf("the other host took %v", other[9].end.Sub(began))
		}
	})
}

func TestAFetchWaitsForItsAddress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 4, PerAddress: 1, Pace: Pace{Concurrency: 2}})
		f.SetResolver(func(string) netip.Addr { return netip.MustParseAddr("192.0.2.1") })
		first, began := f.Permit(), time.Now()
		if err := first.Start(t.Context(), "a"); err != nil {
			t.Fatal(err)
		}
		time.AfterFunc(time.Second, first.Release)
		if err := f.Permit().Start(t.Context(), "b"); err != nil || time.Since(began) != time.Second {
			t.Errorf("started after %v: %v", time.Since(began), err)
		}
	})
}
