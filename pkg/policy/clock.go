package policy

import (
	"context"
	"errors"
	"fmt"
	"time"
)

// errAbandoned ends the attempt to evaluate the whole of a partial rule for a query that may want only one key.
var errAbandoned = errors.New("the whole partial rule takes too long")

// clock stops a query that runs away, which must leave time for the others. It does not run while the query waits for a document.
// The documents of one rule share its time. A document of the library has its own, because any rule may be the first to need it.
type clock struct {
	query   *query
	spent   *time.Duration
	limit   time.Duration
	reason  func() error
	resumed time.Time
	timer   *time.Timer
}

func (q *query) startClock(ctx context.Context) *clock {
	t, limit := q.task, q.task.timeout
	if deadline, ok := ctx.Deadline(); ok {
		limit = min(limit, time.Until(deadline)/2)
	}
	spent := new(time.Duration)
	if q.ofRule {
		if t.limit == 0 {
			t.limit = limit
		}
		spent, limit = &t.spent, t.limit
	}
	c := &clock{query: q, spent: spent, limit: limit, reason: func() error {
		return fmt.Errorf("it did not finish in %s; make it quicker, or raise --timeout and the config's ruleTimeout", limit.Round(time.Millisecond))
	}}
	if q.isAttempt {
		c.limit, c.reason = *spent+(limit-*spent)/4, func() error { return errAbandoned }
	}
	c.timer = time.AfterFunc(limit, c.expire)
	c.resume()
	return c
}

func (c *clock) expire() { c.query.stop(c.reason()) }

func (c *clock) pause() {
	c.timer.Stop()
	ran := time.Since(c.resumed)
	*c.spent += ran
	c.query.task.busy += ran
}

func (c *clock) resume() {
	if c.resumed = time.Now(); *c.spent >= c.limit {
		c.expire()
	}
	c.timer.Reset(c.limit - *c.spent)
}
