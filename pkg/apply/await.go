package apply

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
)

// In pauses of 250 ms: a controller has 20 seconds to start or to go on with its work, and 5 minutes in all.
const (
	controllerQuiet = 80
	controllerLimit = 1200
)

// awaitControllers checks again and again until the controllers have done what the apply asked them to do.
// It stops early if the load balancers do not change, since then no controller is at work.
func (r *run) awaitControllers(ctx context.Context, replan Replan) error {
	asked := map[string]bool{}
	for _, outcome := range r.result.Outcomes {
		if outcome.Status == Done && outcome.NotProven != "" {
			for _, fingerprint := range outcome.Findings {
				asked[fingerprint] = true
			}
		}
	}
	if len(asked) == 0 {
		return nil
	}
	pause := cmp.Or(r.Pause, defaultPause)
	start, lastChange := time.Now(), time.Now()
	for polls := 1; ; polls++ {
		latest := r.result.After
		remains := slices.ContainsFunc(latest.Before.Findings, func(finding policy.Finding) bool { return asked[finding.Fingerprint] })
		// A rule may be silent about a load balancer that is being changed, so silence does not yet mean success.
		busy := slices.ContainsFunc(loadBalancersOf(latest), func(lb json.RawMessage) bool { return bytes.Contains(lb, []byte(`"PENDING_UPDATE"`)) })
		if busy && remains {
			lastChange = time.Now()
		}
		switch {
		case !remains && !busy:
			return nil
		case time.Since(lastChange) > controllerQuiet*pause, time.Since(start) > controllerLimit*pause:
			if remains {
				latest.Warnings = append(latest.Warnings, fmt.Sprintf("the cloud controller did not make the change within %s of the request. "+
					"Asking again will probably not help: read the Service's Events and the controller's log", time.Since(start).Round(time.Second)))
			}
			return nil
		case polls == 1:
			r.note("Waiting for the cloud controller to make the change.")
		}
		if r.sleep(ctx, polls+2, nil); ctx.Err() != nil {
			return errInterrupted
		}
		fresh, err := replan(ctx, nil)
		if err != nil {
			return err
		}
		if !slices.EqualFunc(loadBalancersOf(latest), loadBalancersOf(fresh), func(a, b json.RawMessage) bool { return bytes.Equal(a, b) }) {
			lastChange = time.Now()
		}
		r.result.After = fresh
	}
}

func loadBalancersOf(latest *plan.Plan) []json.RawMessage {
	if latest.Predicted == nil {
		return nil
	}
	return latest.Predicted.Items("openstack.loadbalancers")
}
