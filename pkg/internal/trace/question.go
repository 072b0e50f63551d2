// Package trace reads the two ends of a connection, and asks the policies whether traffic passes between them.
package trace

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
)

// Forms tells the user what an end can be.
const Forms = "write FROM and TO as an IP address, node/NAME, pod/NAMESPACE/NAME, service/NAMESPACE/NAME or internet"

// Kind is the form of an end.
type Kind string

// The forms.
const (
	Address  Kind = "address"
	Node     Kind = "node"
	Pod      Kind = "pod"
	Service  Kind = "service"
	Internet Kind = "internet"
)

// kinds has kubectl's spellings.
var kinds = map[string]Kind{
	"node": Node, "nodes": Node, "no": Node,
	"pod": Pod, "pods": Pod, "po": Pod,
	"service": Service, "services": Service, "svc": Service,
}

// End is one end of a connection.
type End struct {
	Kind Kind `json:"kind"`
	// Name is an address, a Node's name or NAMESPACE/NAME.
	Name string `json:"name"`
	// LookUpPod fills in the rest.
	Node        string   `json:"node,omitempty"`
	Addresses   []string `json:"addresses,omitempty"`
	HostNetwork bool     `json:"host_network,omitempty"`
}

func (e End) String() string {
	switch e.Kind {
	case Address, bareName:
		return e.Name
	case Internet:
		return string(Internet)
	default:
		return string(e.Kind) + "/" + e.Name
	}
}

// Question is one connection. An empty Protocol and a Port of 0 are the defaults.
type Question struct {
	From     End    `json:"from"`
	To       End    `json:"to"`
	Protocol string `json:"protocol"`
	Port     int    `json:"port"`
}

// Parse reads a question as the user typed it.
func Parse(from, to, protocol, port string) (*Question, error) {
	var (
		question Question
		err      error
	)
	if question.From, err = parseEnd(from); err != nil {
		return nil, err
	}
	if question.To, err = parseEnd(to); err != nil {
		return nil, err
	}
	if question.Protocol, err = parseProtocol(protocol); err != nil {
		return nil, err
	}
	switch {
	case question.From.Kind == Service:
		return nil, errors.New("a Service sends nothing; give one of its pods as FROM, or swap FROM and TO")
	case question.From.Kind == Internet && question.To.Kind == Internet:
		return nil, errors.New("FROM and TO are both the internet; one must be in the project")
	case port == "":
		return &question, nil
	case !slices.Contains([]string{"", "tcp", "udp", "sctp"}, question.Protocol):
		return nil, fmt.Errorf("protocol %s has no ports; leave out --port", question.Protocol)
	}
	if question.Port, err = strconv.Atoi(port); err != nil || question.Port < 1 || question.Port > 65535 {
		return nil, fmt.Errorf("--port %q is not a port; give a number from 1 to 65535", port)
	}
	return &question, nil
}

func parseProtocol(text string) (string, error) {
	name := strings.ToLower(text)
	if number, err := strconv.ParseUint(name, 10, 8); err == nil {
		if known, ok := map[uint64]string{1: "icmp", 6: "tcp", 17: "udp", 58: "icmp", 132: "sctp"}[number]; ok {
			return known, nil
		}
		return strconv.FormatUint(number, 10), nil
	}
	switch name {
	case "icmpv6", "ipv6-icmp":
		return "icmp", nil
	case "", "tcp", "udp", "sctp", "icmp", "ipip", "gre", "esp", "ah", "vrrp":
		return name, nil
	}
	return "", fmt.Errorf("--protocol %q is not known; give tcp, udp, sctp, icmp, ipip, gre, esp, ah, vrrp or a number up to 255", text)
}

func parseEnd(text string) (End, error) {
	text = strings.TrimSpace(text)
	if address, err := netip.ParseAddr(strings.Trim(text, "[]")); err == nil {
		address = address.Unmap()
		if !address.IsGlobalUnicast() || address.Zone() != "" {
			return End{}, fmt.Errorf("%s is not an address that is routed between servers; %s", text, Forms)
		}
		return End{Kind: Address, Name: address.String()}, nil
	}
	if withPort, err := netip.ParseAddrPort(text); err == nil {
		return End{}, fmt.Errorf("%q includes a port; give %s and --port %d", text, withPort.Addr(), withPort.Port())
	}
	if strings.EqualFold(text, string(Internet)) {
		return End{Kind: Internet}, nil
	}
	prefix, name, _ := strings.Cut(text, "/")
	kind, known := kinds[strings.ToLower(prefix)]
	parts := strings.Split(name, "/")
	switch {
	case !known && text != "" && !strings.Contains(text, "/"):
		return End{Kind: bareName, Name: text}, nil
	case !known || slices.Contains(parts, "") || len(parts) > 2 || kind == Node && len(parts) > 1:
		return End{}, fmt.Errorf("cannot trace from or to %q; %s", text, Forms)
	}
	return End{Kind: kind, Name: name}, nil
}

// bareName is refused once the cluster is read, when the ends that it may mean can be listed.
const bareName Kind = "name"
