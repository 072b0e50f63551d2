package watch

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/apply"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/plan"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/policy"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func (c *cluster) prefix() string {
	return time.Now().UTC().Format(time.RFC3339) + " " + c.label + ": "
}

func (c *cluster) note(line string) { c.watcher.options.Note(c.prefix() + line) }

// warn tells of a problem once, however many cycles it lasts.
func (c *cluster) warn(topic string, err error) {
	if err == nil {
		delete(c.warnings, topic)
	} else if text := ownWords(err); c.warnings[topic] != text {
		c.warnings[topic] = text
		c.note("warning: " + text)
	}
}

func (c *cluster) logFindings(changes []change, rules []*policy.Rule) {
	for _, change := range changes {
		f := change.finding
		c.watcher.options.Print(fmt.Sprintf("%s%-8s %-7s %s: %s [%s]", c.prefix(), change.what, f.Severity, f.Subject, causeOf(f, rules), f.Rule))
	}
}

func (c *cluster) logUnread(state *snapshot.Snapshot, unread []string) {
	var sources []string
	for _, name := range unread {
		sources = append(sources, fmt.Sprintf("%s (%s)", name, state.Source(name).State))
	}
	if len(unread) > 0 {
		c.warn("read", ownErrorf("the check is not complete, since these sources were not read: %s. For the details, run: %s",
			strings.Join(sources, ", "), c.status.checkCommand()))
	} else if c.warnings["read"] != "" {
		c.warn("read", nil)
		c.note("The check is complete again.")
	}
}

func (c *cluster) logSkips(skips []policy.Skip) {
	skipped := map[string]bool{}
	for _, skip := range skips {
		skipped[skip.Rule] = true
	}
	if rules := onlyIn(skipped, c.skipped); rules != "" {
		c.note(fmt.Sprintf("warning: these rules are now skipped, so their problems may be unseen: %s. For the reasons, run: %s", rules, c.status.checkCommand()))
	}
	if rules := onlyIn(c.skipped, skipped); rules != "" {
		c.note("These rules run again: " + rules + ".")
	}
	c.skipped = skipped
}

func onlyIn(set, other map[string]bool) string {
	return strings.Join(slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(name string) bool { return other[name] }), ", ")
}

// logHeld names each action once, for as long as it is held for the same reason.
func (c *cluster) logHeld(actions []plan.Held) {
	held := map[string]bool{}
	for _, action := range actions {
		line := apply.Outcome{Step: action.Step, Status: apply.Held, Detail: withoutAnswers(action.Reason, c.session.State)}.Line()
		if held[line] = true; !c.held[line] {
			c.note(line)
		}
	}
	c.held = held
}

func (c *cluster) logOutcome(outcome apply.Outcome) {
	if outcome.Detail = withoutAnswers(outcome.Detail, c.session.State); outcome.Err != nil && outcome.Detail != "" {
		outcome.Detail = ownWords(outcome.Err)
	}
	c.note(outcome.Line())
}
