package frontier

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"
)

func TestOneHostGoesByPriorityThenAge(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		depthFirst := rapid.Bool().Draw(t, "depthFirst")
		f := New(&Hosts{}, Config{Pages: 1, Pace: Pace{Concurrency: 1}, DepthFirst: depthFirst})
		defer f.Stop()
		var model []Ticket
		id := rapid.SampledFrom([]int64{0, math.MaxUint32 - 5, 1 << 50}).Draw(t, "first id")
		t.Repeat(map[string]func(*rapid.T){
			"push": func(t *rapid.T) {
				id++
				model = append(model, Ticket{ID: id, Slot: "a", Priority: rapid.IntRange(-2, 2).Draw(t, "priority")})
				f.Push(model[len(model)-1])
			},
			"lease": func(t *rapid.T) {
				if len(model) == 0 {
					t.Skip()
				}
				slices.SortFunc(model, func(a, b Ticket) int {
					if depthFirst {
						a.ID, b.ID = b.ID, a.ID
					}
					return cmp.Or(cmp.Compare(b.Priority, a.Priority), cmp.Compare(a.ID, b.ID))
				})
				lease, _ := f.Next()
				lease.Permit.Release()
				if idle := f.Finish(); lease.Ticket != model[0] || idle != (len(model) == 1) || lease.Last != idle {
					t.Fatalf("leased %+v, idle %v, of %+v", lease, idle, model)
				}
				model = model[1:]
			},
		})
	})
}

func TestQueueAcrossChunks(t *testing.T) {
	var h ticketHeap
	random := rand.New(rand.NewPCG(1, 1))
	for range 2 {
		for _, id := range random.Perm(3*chunkSize + 1) {
			h.push(place{low: uint32(id)})
		}
		for want := uint32(0); h.len > 0; want++ {
			if got := h.pop().low; got != want {
				t.Fatalf("popped %d, want %d", got, want)
			}
		}
		if len(h.chunks) > 1 {
			t.Fatalf("an empty queue keeps %d chunks", len(h.chunks))
		}
	}
}

type transfer struct {
	Ticket
	start, end time.Time
}

// drain works as the engine does until f is empty, and returns the transfers in
// the order of their starts. serve stands for the network.
func drain(t *testing.T, f *Frontier, serve func(Lease)) []*transfer {
	var mu sync.Mutex
	var transfers []*transfer
	var workers sync.WaitGroup
	for range f.config.Pages + 2 {
		workers.Go(func() {
			for lease, ok := f.Next(); ok; lease, ok = f.Next() {
				if err := lease.Permit.Start(t.Context(), lease.Slot); err != nil {
					t.Error(err)
				}
				made := &transfer{Ticket: lease.Ticket, start: time.Now()}
				mu.Lock()
				transfers = append(transfers, made)
				mu.Unlock()
				serve(lease)
				made.end = time.Now()
				lease.Permit.Answered(true)
				lease.Permit.Release()
				if f.Finish() {
					f.Stop()
				}
			}
		})
	}
	workers.Wait()
	return transfers
}

func push(f *Frontier, slot string, first, n int) {
	for id := first; id < first+n; id++ {
		f.Push(Ticket{ID: int64(id), Slot: slot})
	}
}

func lasting(d time.Duration) func(Lease) { return func(Lease) { time.Sleep(d) } }

func ofSlot(all []*transfer, slot string) []*transfer {
	return slices.DeleteFunc(slices.Clone(all), func(t *transfer) bool { return t.Slot != slot })
}

func mostAtOnce(transfers []*transfer) (most int) {
	for _, a := range transfers {
		n := 0
		for _, b := range transfers {
			if !b.start.After(a.start) && b.end.After(a.start) {
				n++
			}
		}
		most = max(most, n)
	}
	return most
}

func leastGap(transfers []*transfer) time.Duration {
	least := time.Duration(math.MaxInt64)
	for i := 1; i < len(transfers); i++ {
		least = min(least, transfers[i].start.Sub(transfers[i-1].start))
	}
	return least
}

// A lost wake-up shows as a deadlock of the bubble.
func TestEveryRequestGoesOnceWithinEveryLimit(t *testing.T) {
	for seed := range uint64(150) {
		synctest.Test(t, func(t *testing.T) { crawlAtRandom(t, seed) })
	}
}

func crawlAtRandom(t *testing.T, seed uint64) {
	random := rand.New(rand.NewPCG(seed, 0))
	config := Config{Pages: 1 + random.IntN(20), Slots: map[string]Pace{}, DepthFirst: seed%2 == 0}
	for host := range 1 + random.IntN(5) {
		config.Slots[fmt.Sprint(host)] = Pace{Concurrency: 1 + random.IntN(4), Delay: time.Duration(random.IntN(3)) * time.Second}
	}
	const count = 60
	tickets, latency, children := map[int64]Ticket{}, map[int64]time.Duration{}, map[int64][]Ticket{}
	for id := int64(1); id <= count; id++ {
		ticket := Ticket{ID: id, Slot: fmt.Sprint(random.IntN(len(config.Slots))), Priority: random.IntN(3)}
		if random.IntN(5) == 0 {
			ticket.NotBefore = time.Now().Add(time.Duration(random.IntN(60)) * time.Second)
		}
		parent := random.Int64N(id) * random.Int64N(2)
		tickets[id], children[parent] = ticket, append(children[parent], ticket)
		latency[id] = time.Duration(1+random.IntN(4000)) * time.Millisecond
	}
	f := New(&Hosts{}, config)
	f.Push(children[0]...)
	transfers := drain(t, f, func(l Lease) {
		time.Sleep(latency[l.ID])
		if l.ID%11 == 0 {
			f.Slot(l.Slot).Slow(time.Minute)
		} else if l.ID%13 == 0 {
			f.Slot(l.Slot).Hold(5 * time.Second)
		}
		f.Push(children[l.ID]...)
	})
	for _, made := range transfers {
		if ticket, ok := tickets[made.ID]; !ok || made.start.Before(ticket.NotBefore) {
			t.Errorf("seed %d: request %d went twice or early", seed, made.ID)
		}
		delete(tickets, made.ID)
	}
	if len(tickets) > 0 || mostAtOnce(transfers) > config.Pages {
		t.Errorf("seed %d: %d never went; %d of %d at once", seed, len(tickets), mostAtOnce(transfers), config.Pages)
	}
	for slot, pace := range config.Slots {
		if own := ofSlot(transfers, slot); mostAtOnce(own) > pace.Concurrency || leastGap(own) < pace.Delay {
			t.Errorf("seed %d: %d at once, %v apart, at %+v", seed, mostAtOnce(own), leastGap(own), pace)
		}
	}
}

func TestStalledHostsDoNotStarveAQuickOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 32, Pace: Pace{Concurrency: 8}})
		for host := range 6 {
			push(f, fmt.Sprint("stalled", host), 1000+20*host, 20)
		}
		push(f, "quick", 1, 200)
		began := time.Now()
		quick := ofSlot(drain(t, f, func(l Lease) {
			time.Sleep(10 * time.Millisecond)
			if l.Slot != "quick" {
				time.Sleep(time.Minute)
			}
		}), "quick")
		if took := quick[len(quick)-1].end.Sub(began); took > time.Second {
			t.Errorf("the quick host took %v", took)
		}
	})
}

func TestExcusedLeasesMakeRoomUpToTheSpare(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 1, Spare: 1, Pace: Pace{Concurrency: 8}})
		push(f, "a", 1, 8)
		defer f.Stop()
		go func() {
			for ok := true; ok; {
				_, ok = f.Next()
			}
		}()
		wantQueued := func(want int64) {
			t.Helper()
			synctest.Wait()
			if queued, _ := f.Size(); queued != want {
				t.Errorf("%d are queued, want %d", queued, want)
			}
		}
		wantQueued(7)
		if first, second := f.Excuse(), f.Excuse(); !first || second {
			t.Errorf("excused: %v, then %v", first, second)
		}
		wantQueued(6)
		f.Recall()
		f.Finish()
		wantQueued(6)
		f.Finish()
		wantQueued(5)
	})
}

func TestAHostIsPressedAsHardAsAllowed(t *testing.T) {
	for _, c := range []struct {
		pace Pace
		want time.Duration
	}{
		{Pace{Concurrency: 8}, 5 * time.Second},
		{Pace{Concurrency: 8, Delay: 250 * time.Millisecond}, 39*250*time.Millisecond + time.Second},
		{Pace{Concurrency: 1, Delay: 250 * time.Millisecond}, 40 * time.Second},
	} {
		synctest.Test(t, func(t *testing.T) {
			f := New(&Hosts{}, Config{Pages: 16, Pace: c.pace})
			push(f, "a", 1, 40)
			began := time.Now()
			drain(t, f, lasting(time.Second))
			if time.Since(began) != c.want {
				t.Errorf("%+v took %v, want %v", c.pace, time.Since(began), c.want)
			}
		})
	}
}

func TestJitterNeverUndercutsTheFloor(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 8, Pace: Pace{Concurrency: 4, Delay: time.Second, Jitter: true}})
		f.Slot("floored").SetFloor(time.Second)
		push(f, "floored", 1, 100)
		push(f, "free", 101, 100)
		transfers := drain(t, f, lasting(time.Millisecond))
		floored, free := leastGap(ofSlot(transfers, "floored")), leastGap(ofSlot(transfers, "free"))
		if floored < time.Second || free < time.Second/2 || free >= time.Second {
			t.Errorf("least gaps: %v with a floor, %v without", floored, free)
		}
	})
}

func TestCrawlsThatShareHostsShareLimits(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := &Hosts{}
		results := make(chan []*transfer)
		for range 2 {
			f := New(hosts, Config{Pages: 8, Pace: Pace{Concurrency: 3}})
			push(f, "a", 1, 20)
			go func() { results <- drain(t, f, lasting(time.Second)) }()
		}
		if both := append(<-results, <-results...); len(both) != 40 || mostAtOnce(both) != 3 {
			t.Errorf("%d transfers, %d at once", len(both), mostAtOnce(both))
		}
	})
}

func TestAnOverloadedHostIsEasedAndRecovers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 32, Pace: Pace{Concurrency: 8}})
		push(f, "a", 1, 100)
		transfers := drain(t, f, func(l Lease) {
			time.Sleep(time.Second)
			if l.ID <= 20 {
				f.Slot("a").Slow(time.Minute)
				l.Permit.Answered(false)
				l.Permit.Release()
			}
		})
		if eased, recovered := mostAtOnce(transfers[17:20]), mostAtOnce(transfers[70:]); eased != 1 || recovered != 8 {
			t.Errorf("%d at once when overloaded, %d afterwards", eased, recovered)
		}
	})
}

func TestFetchInsideAPageAtConcurrencyOne(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 4, Pace: Pace{Concurrency: 1, Delay: time.Second}})
		push(f, "a", 1, 5)
		began := time.Now()
		drain(t, f, func(l Lease) {
			l.Permit.Yield()
			fetch := f.Permit()
			if err := fetch.Start(t.Context(), "a"); err != nil {
				t.Error(err)
			}
			fetch.Release()
		})
		if took := time.Since(began); took != 9*time.Second {
			t.Errorf("ten requests a second apart took %v", took)
		}
	})
}

func TestACancelledWaitFreesTheHost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 1, Pace: Pace{Concurrency: 1}})
		f.Slot("a").Hold(time.Minute)
		ctx, cancel := context.WithTimeout(t.Context(), time.Second)
		defer cancel()
		failed := make(chan error, 1)
		go func() { failed <- f.Permit().Start(ctx, "a") }()
		synctest.Wait()
		push(f, "a", 1, 1)
		began := time.Now()
		if made := drain(t, f, lasting(0)); <-failed == nil || made[0].start.Sub(began) != time.Minute {
			t.Errorf("the queued request went after %v", made[0].start.Sub(began))
		}
	})
}

func TestPause(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 4, Pace: Pace{Concurrency: 4}})
		f.SetPaused(true)
		push(f, "a", 1, 4)
		time.AfterFunc(time.Minute, func() { f.SetPaused(false) })
		began := time.Now()
		drain(t, f, lasting(time.Second))
		if time.Since(began) != time.Minute+time.Second {
			t.Errorf("took %v", time.Since(began))
		}
	})
}

func TestStartRequestsAreReadOnlySoFarAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := New(&Hosts{}, Config{Pages: 4, Pace: Pace{Concurrency: 4}})
		push(f, "a", 1, 1)
		var most int64
		go func() {
			for id := 2; id <= 5000 && f.WaitForRoom(t.Context()) == nil; id++ {
				push(f, "a", id, 1)
				queued, _ := f.Size()
				most = max(most, queued)
			}
		}()
		transfers := drain(t, f, lasting(10*time.Millisecond))
		synctest.Wait()
		if len(transfers) != 5000 || most != minBacklog {
			t.Errorf("%d transfers, with up to %d queued", len(transfers), most)
		}
	})
}

func TestABroadCrawlForgetsOnlyHostsThatAskNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		hosts := &Hosts{}
		f := New(hosts, Config{Pace: Pace{Concurrency: 1}, Slots: map[string]Pace{"slow": {Concurrency: 1, Delay: time.Hour}}})
		ask := func(slot string) time.Time {
			permit := f.Permit()
			defer permit.Release()
			if err := permit.Start(t.Context(), slot); err != nil {
				t.Fatal(err)
			}
			return time.Now()
		}
		f.Slot("crawl-delay").SetFloor(time.Second)
		ask("crawl-delay")
		slow := ask("slow")
		for host := range 10_000 {
			ask(fmt.Sprint(host))
			time.Sleep(100 * time.Millisecond)
		}
		if len(hosts.byName) > 2500 {
			t.Errorf("%d hosts are remembered", len(hosts.byName))
		}
		if first := ask("crawl-delay"); ask("crawl-delay").Sub(first) < time.Second {
			t.Error("a Crawl-delay was forgotten")
		}
		if gap := ask("slow").Sub(slow); gap < time.Hour {
			t.Errorf("a delay of an hour was cut to %v", gap)
		}
	})
}
