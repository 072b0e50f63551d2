package watch

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/collect"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/httpapi"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/client/openstack"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/verbs"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

// The log, the metrics and what is published reach more people than a report does, and no filter knows every secret.
// So they never hold a finding's message or an API's answer, both of which can quote other programs.

// ownError holds no text of another program.
type ownError struct{ error }

func (e ownError) Unwrap() error { return e.error }

func ownErrorf(format string, arguments ...any) error {
	return ownError{fmt.Errorf(format, arguments...)}
}

// ownWords says what is known of an error from its type alone.
func ownWords(err error) string {
	_, isOwn := errors.AsType[ownError](err)
	_, isRefusal := errors.AsType[*verbs.RefusedError](err)
	switch request := httpapi.Brief(err); {
	case errors.Is(err, openstack.ErrPasswordHeldBack):
		return "OpenStack rejected the password; " + openstack.ErrPasswordHeldBack.Error() + ". New credentials are used at once"
	case httpapi.Status(err) == http.StatusUnauthorized:
		return "the credentials were rejected (" + request + ")"
	case request != "":
		return request
	case isOwn, isRefusal, errors.Is(err, collect.ErrSettings), errors.Is(err, collect.ErrDuplicate):
		return err.Error()
	case errors.Is(err, collect.ErrNoCluster):
		return "the cluster cannot be reached"
	case errors.Is(err, context.DeadlineExceeded):
		return "there was no answer within --timeout"
	}
	return "the reason may quote an API, so it is not logged"
}

// withoutAnswers takes what the APIs said about unread sources out of one of our sentences.
func withoutAnswers(text string, state *snapshot.Snapshot) string {
	answers := []string{state.Cluster.Unreachable}
	for _, source := range state.Sources {
		answers = append(answers, source.Detail)
	}
	for _, lookup := range state.Lookups {
		answers = append(answers, lookup.Detail)
	}
	for _, peer := range state.Peers {
		for _, source := range peer.Sources {
			answers = append(answers, source.Detail)
		}
	}
	// One answer may be a part of another.
	slices.SortFunc(answers, func(a, b string) int { return len(b) - len(a) })
	for _, answer := range answers {
		if answer != "" {
			text = strings.ReplaceAll(text, answer, "...")
		}
	}
	return text
}

// causeOf is a finding's short and stable sentence. A rule that gives none is named by its title.
func causeOf(finding policy.Finding, rules []*policy.Rule) string {
	if finding.Cause != finding.Message {
		return finding.Cause
	}
	if i := slices.IndexFunc(rules, func(rule *policy.Rule) bool { return rule.Name == finding.Rule }); i >= 0 {
		return "This does not hold: " + rules[i].Title
	}
	return "The rule " + finding.Rule + " fails"
}
