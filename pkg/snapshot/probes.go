package snapshot

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
)

// ProbesSource is the source that holds the results of `probe`. No other command collects it.
const ProbesSource = "probes"

// Probe is one connection that a pod tried.
type Probe struct {
	Kind ProbeKind `json:"kind"`
	// From is the Node of the pod that sent, and Source an address of its pods.
	From   string `json:"from"`
	Source string `json:"source,omitempty"`
	// To is the Node that was to receive, and Service the NAMESPACE/NAME of the Service.
	To      string `json:"to,omitempty"`
	Service string `json:"service,omitempty"`
	// Family is 4 or 6.
	Family  int    `json:"family,omitempty"`
	Address string `json:"address,omitempty"`
	Port    int    `json:"port,omitempty"`

	Status ProbeStatus `json:"status"`
	// Detail says why the status is unknown.
	Detail string `json:"detail,omitempty"`
	// Retried is set if the connection failed from one pod, and was tried again from another.
	Retried bool `json:"retried,omitempty"`
	// Policy says of a connection that failed whether a NetworkPolicy may apply. It is none, present or unknown.
	Policy string `json:"policy,omitempty"`
	// Endpoints says of a failed connection to a Service where that has a ready endpoint, if they could be listed.
	// It is none, local (on the Node that takes the connection) or remote.
	Endpoints string `json:"endpoints,omitempty"`
}

// ProbeKind says what a connection was made to.
type ProbeKind string

// The kinds of connections.
const (
	// ProbeStart is no connection. It stands for a Node on which the pods did not run.
	ProbeStart    ProbeKind = "start"
	ProbePod      ProbeKind = "pod"
	ProbeAPI      ProbeKind = "api"
	ProbeDNS      ProbeKind = "dns"
	ProbeService  ProbeKind = "service"
	ProbeNodePort ProbeKind = "node-port"
	// ProbeNode and ProbeGateway go to the kubelet's port, at a Node's own address and at the first address of its pod range.
	// They show how far packets get after a loss, and are no fault by themselves.
	ProbeNode    ProbeKind = "node"
	ProbeGateway ProbeKind = "gateway"
)

// ProbeStatus is how a connection ended.
type ProbeStatus string

// The statuses.
const (
	ProbePassed ProbeStatus = "passed"
	// ProbeStalled means that a small transfer passed, and a large one back to the sender did not.
	ProbeStalled ProbeStatus = "stalled"
	// ProbeRefused means that something answered, and not as the target would.
	ProbeRefused ProbeStatus = "refused"
	ProbeLost    ProbeStatus = "lost"
	ProbeUnknown ProbeStatus = "unknown"
)

// Failed is false for a connection that passed, and for one that was not checked.
func (p Probe) Failed() bool { return p.Status != ProbePassed && p.Status != ProbeUnknown }

// IsWitness reports whether the connection was tried only to explain another.
func (p Probe) IsWitness() bool { return p.Kind == ProbeNode || p.Kind == ProbeGateway }

// SetProbes records the results of a probe. The next change to the snapshot drops them.
func (s *Snapshot) SetProbes(probes []Probe) {
	s.Probes, s.Sources[ProbesSource] = append([]Probe{}, probes...), Source{State: Complete}
}

// forgetProbes is for every change, since packets say nothing about a state that they did not cross.
func (s *Snapshot) forgetProbes() {
	s.Probes = nil
	delete(s.Sources, ProbesSource)
}

func (s *Snapshot) validateProbes() error {
	if isComplete := s.Source(ProbesSource).State == Complete; isComplete != (s.Probes != nil) {
		return errors.New("the list probes does not agree with its entry in sources")
	}
	if i := slices.IndexFunc(s.Probes, func(p Probe) bool { return !p.isWhole() }); i >= 0 {
		return fmt.Errorf("item %d of probes is not a result that the plugin wrote", i)
	}
	return nil
}

func (p Probe) isWhole() bool {
	isAddress := func(text string) bool { _, err := netip.ParseAddr(text); return err == nil }
	switch {
	case p.From == "" || !slices.Contains([]ProbeStatus{ProbePassed, ProbeStalled, ProbeRefused, ProbeLost, ProbeUnknown}, p.Status):
		return false
	case p.Status == ProbeUnknown:
		return true
	case !isAddress(p.Source) || p.Family != 4 && p.Family != 6:
		return false
	}
	hasTarget := map[ProbeKind]bool{
		ProbePod: p.To != "", ProbeNode: p.To != "", ProbeGateway: p.To != "", ProbeAPI: true,
		ProbeService: p.Service != "", ProbeNodePort: p.To != "" && p.Service != "",
	}
	return p.Kind == ProbeDNS || hasTarget[p.Kind] && isAddress(p.Address) && p.Port > 0
}
