package cli

import (
	"context"
	"fmt"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/views"
)

// audit lists each project of the fleet once. The project's clusters are its peers.
func (f *fleetFlags) audit(ctx context.Context, format string) error {
	runner, members, err := f.open(ctx, withViews)
	if err != nil {
		return err
	}
	var projects pipeline.FleetAudit
	failures, err := f.forEach(ctx, runner, members, pipeline.AuditRequest(), func(i int, s *pipeline.Session) error {
		return projects.Add(ctx, members[i].Name, s)
	})
	if err != nil {
		return err
	}
	verdict, unread := pipeline.Clean, []string{}
	for i, failure := range failures {
		if failure != nil && !pipeline.IsDuplicate(failure) {
			f.app.note("error: %s: %s", members[i].Name, failure)
			verdict, unread = pipeline.Failed, append(unread, fmt.Sprintf("the cluster %s could not be read", members[i].Name))
		}
	}
	var audits []*views.Audit
	for _, project := range projects.Sorted() {
		project.Unknown = append(project.Unknown, unread...)
		f.app.completeCommands(project.Audit, f.peerFlags(runner, project.Clusters)...)
		audits, verdict = append(audits, project.Audit), pipeline.Worst(verdict, pipeline.JudgeAudit(project.Audit))
	}
	if len(audits) > 0 {
		if err := f.app.printAudits(format, audits...); err != nil {
			return err
		}
	}
	return exitWith(verdict)
}

// peerFlags name the clusters of one project to another command, with the cloud that the config gives for them.
// Only the contexts of a kubeconfig can be named so.
func (f *fleetFlags) peerFlags(runner *pipeline.Runner, clusters []string) (flags []string) {
	if !f.allContexts && len(f.contexts) == 0 {
		return nil
	}
	if cloud := runner.Config().For(clusters[0]).Cloud; cloud != "" && f.app.flags.cluster.Cloud == "" {
		flags = append(flags, "--os-cloud", shellWord(cloud))
	}
	for _, name := range clusters {
		flags = append(flags, "--peer-context", shellWord(name))
	}
	return flags
}
