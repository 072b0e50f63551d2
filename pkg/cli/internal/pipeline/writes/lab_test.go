//go:build e2e && unix

package writes_test

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/scenario"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

func TestLabOutcomeIsAsPredicted(t *testing.T) {
	r := newRig(t, scenario.Lab(t).Cloud)
	r.addForeignItems()
	r.breakEveryWay()
	r.provePlanAndUndo()
}

func TestLabTwoAppliesAtOnce(t *testing.T) { twoAppliesAtOnce(t, scenario.Lab(t)) }

func TestLabAClosedPipeStopsAnApply(t *testing.T) { closedPipe(t, scenario.Lab(t)) }

func TestLabAdminStateAndAttachment(t *testing.T) { enableAndAttach(newRig(t, scenario.Lab(t).Cloud)) }

func TestLabAVolumeThatComesIntoUseDuringAnApplyStays(t *testing.T) {
	volumeComesIntoUse(newRig(t, scenario.Lab(t).Cloud))
}

func TestLabEveryKindTakesAMark(t *testing.T) { markEveryKind(newRig(t, scenario.Lab(t).Cloud)) }

func TestLabAnotherWriterBetweenOurReadAndWrite(t *testing.T) {
	r := newRig(t, scenario.Lab(t).Cloud)
	r.RemovePair("alpha-2", "10.244.2.0/24")
	r.RemoveRoute("alpha", "10.244.2.0/24")
	r.Intercept(anyOf(
		before(`^PUT network .*/ports/`, 1, func() { r.AddPair("alpha-2", "10.0.1.200") }),
		before(`^PUT network .*/routers/`, 1, func() { r.AddRoute("alpha", "192.168.50.0/24", "10.0.1.250") }),
	))
	r.reconcile()
	if !r.has("pair alpha-2 10.0.1.200") || !r.has("route 192.168.50.0/24") {
		t.Errorf("the other writer's items are lost: %v", r.items())
	}
}

// alongside sends another writer's request at the same moment as ours.
func alongside(pattern string, other func()) testcloud.Hook {
	return testcloud.On(pattern, 1, func(e testcloud.Exchange) {
		var both sync.WaitGroup
		both.Go(other)
		reply := e.Perform()
		both.Wait()
		e.Writer.WriteHeader(reply.Code)
		_, _ = e.Writer.Write(reply.Body.Bytes())
	})
}

// Two writes to a port that overlap inside Neutron can both be accepted, and the other writer's may then be lost.
// So the test wants only what we can promise: our items, every route, and the other writer's pairs that a read has shown.
func TestLabAnotherWriterAtTheSameMoment(t *testing.T) {
	const trials = 5
	r := newRig(t, scenario.Lab(t).Cloud)
	lostSilently, kept := 0, []string{"pair alpha-2 10.244.2.0/24", "route 10.244.2.0/24"}
	for i := range trials {
		pair, route := fmt.Sprint("10.0.1.20", i), fmt.Sprintf("192.168.5%d.0/24", i)
		r.RemovePair("alpha-2", "10.244.2.0/24")
		r.RemoveRoute("alpha", "10.244.2.0/24")
		port, router, status := r.Find("port", "alpha-2"), r.Find("router", "alpha"), 0
		r.Intercept(anyOf(
			alongside(`^PUT network .*/ports/`, func() {
				status = r.Call(testcloud.Spec{
					Method: "PUT", Path: "network/ports/" + port.Text("id"),
					Header: http.Header{"If-Match": {"revision_number=" + port.Text("revision_number")}},
					Body:   object{"port": object{"allowed_address_pairs": append(port.Objects("allowed_address_pairs"), object{"ip_address": pair})}},
				}).Status
			}),
			alongside(`^PUT network .*/routers/`, func() {
				r.Call(testcloud.Spec{
					Method: "PUT", Path: "network/routers/" + router.Text("id") + "/add_extraroutes",
					Body: object{"router": object{"routes": []object{{"destination": route, "nexthop": "10.0.1.250"}}}},
				})
			}),
		))
		r.reconcile()
		if kept = append(kept, "route "+route); r.has("pair alpha-2 " + pair) {
			kept = append(kept, "pair alpha-2 "+pair)
		} else if status == http.StatusOK {
			lostSilently++
		}
		for _, item := range kept {
			if !r.has(item) {
				t.Fatalf("trial %d lost %s", i, item)
			}
		}
	}
	t.Logf("of %d writes to the port at the same moment as ours, %d were accepted and lost", trials, lostSilently)
}
