package verbs

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strconv"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// adminStateVerbs has RESOURCE.enable for rules, and RESOURCE.disable, with which undo reverses it.
var adminStateVerbs = slices.Concat(
	adminState[noParams]{name: "port", kind: "Port", service: networkService, path: topLevel("ports")}.verbs(),
	adminState[noParams]{name: "router", kind: "Router", service: networkService, path: topLevel("routers")}.verbs(),
	adminState[noParams]{name: "loadbalancer", kind: "LoadBalancer", service: octaviaService, path: topLevel(loadBalancersPath)}.verbs(),
	adminState[noParams]{name: "listener", kind: "Listener", service: octaviaService, path: topLevel("lbaas/listeners")}.verbs(),
	adminState[noParams]{name: "pool", kind: "Pool", service: octaviaService, path: topLevel("lbaas/pools")}.verbs(),
	adminState[inPool]{name: "member", kind: "Member", service: octaviaService, path: memberPath, complete: poolOfMember}.verbs(),
)

// administered is what is read of a resource that has admin_state_up.
type administered struct {
	AdminStateUp       bool   `json:"admin_state_up"`
	ProvisioningStatus string `json:"provisioning_status"`
	// PoolID is a member's, and only a snapshot has it.
	PoolID string `json:"pool_id"`
}

// adminState describes one such resource. Its name is also the key that wraps it in requests and replies.
type adminState[P any] struct {
	name, kind string
	service    Service
	path       func(id string, params P) (string, error)
	complete   func(*administered, P) P
}

func topLevel(collection string) func(string, noParams) (string, error) {
	return func(id string, _ noParams) (string, error) { return pathOf(collection, id), nil }
}

// inPool is taken from the snapshot if a rule leaves it out.
type inPool struct {
	PoolID string `json:"pool_id,omitempty"`
}

func poolOfMember(member *administered, _ inPool) inPool { return inPool{member.PoolID} }

func memberPath(id string, p inPool) (string, error) {
	if p.PoolID == "" {
		return "", errors.New("the action does not name the member's pool")
	}
	return pathOf("lbaas/pools", p.PoolID, "members", id), nil
}

func (s adminState[P]) verbs() []verb {
	return []verb{
		s.verb(true, "enable", about{
			summary: "Sets admin_state_up to true.", sign: Edits, stage: stageEnable, reversedBy: s.name + ".disable",
		}),
		s.verb(false, "disable", about{
			summary: "Sets admin_state_up to false. Only undo uses this verb.", sign: Edits, stage: stageDisable,
			reversedBy: s.name + ".enable", reserved: true,
		}),
	}
}

func (s adminState[P]) verb(up bool, word string, traits about) verb {
	traits.name, traits.gates = s.name+"."+word, []string{Disruptive}
	return &definition[administered, P]{
		about:    traits,
		on:       resource[administered]{kind: s.kind, busy: func(o *administered) string { return ifPending(o.ProvisioningStatus) }},
		describe: func(P) string { return word },
		complete: s.complete,
		find: func(ctx context.Context, clients *Clients, ref snapshot.Ref, params P) (json.RawMessage, error) {
			path, err := s.path(ref.ID, params)
			if err != nil {
				return nil, err
			}
			return clients.OpenStack.Get(ctx, s.service, path, s.name)
		},
		done: func(o *administered, _ P) bool { return o.AdminStateUp == up },
		relations: func(*administered, P) Relations {
			return Relations{Sets: map[string]string{"admin state": strconv.FormatBool(up)}}
		},
		effect: func(state *snapshot.Snapshot, target object[administered], _ []P) error {
			return state.SetFields(target.ref, s.predicted(up))
		},
		write: func(ctx context.Context, clients *Clients, target object[administered], batch []P) error {
			path, err := s.path(target.ref.ID, batch[0])
			if err != nil {
				return err
			}
			// One flag needs no If-Match, and with that header Zed answers 500 to enabling a router.
			_, err = clients.OpenStack.Do(ctx, Request{
				Service: s.service, Method: http.MethodPut, Path: path,
				Body: updateField(s.name, "admin_state_up", up),
			})
			return err
		},
		inverse: sameParams[administered, P],
	}
}

type predictedState struct {
	AdminStateUp    bool   `json:"admin_state_up"`
	Status          string `json:"status,omitempty"`
	OperatingStatus string `json:"operating_status,omitempty"`
}

// predicted lets the status follow. Otherwise the proof would see an enabled resource that is down, and call that a new error.
func (s adminState[P]) predicted(up bool) predictedState {
	switch {
	case !up:
		return predictedState{}
	case s.service == octaviaService:
		return predictedState{AdminStateUp: true, OperatingStatus: "ONLINE"}
	}
	return predictedState{AdminStateUp: true, Status: "ACTIVE"}
}
