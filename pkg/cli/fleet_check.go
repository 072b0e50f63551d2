package cli

import (
	"context"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

func (f *fleetFlags) check(ctx context.Context, needs compilation, request pipeline.Request, format string, flags *ruleFlags) error {
	runner, members, err := f.open(ctx, needs)
	if err != nil {
		return err
	}
	entries := make([]report.FleetCluster, len(members))
	failures, err := f.forEach(ctx, runner, members, request, func(i int, s *pipeline.Session) error {
		result, err := s.Check(ctx)
		if err != nil {
			return err
		}
		entry := report.FleetCluster{
			Exit: int(pipeline.Judge(result, flags.threshold())), Report: report.New(s.State, result), Fixes: pipeline.FixesOf(s.Engine, result),
		}
		if format == "html" {
			if entry.Topology, err = s.Topology(ctx, result, len(flags.rules) > 0); err != nil {
				return err
			}
		}
		entries[i] = entry
		return nil
	})
	if err != nil {
		return err
	}
	engine, err := runner.Engine(pipeline.Target{}, request.Rules)
	if err != nil {
		return err
	}
	document, verdict := fleetReport(members, entries, failures)
	if err := f.app.printFleet(report.FleetExport{Fleet: document, Rules: engine.Rules(), Version: pluginVersion()}, format, flags); err != nil {
		return err
	}
	return exitWith(verdict)
}

func (a *app) printFleet(export report.FleetExport, format string, flags *ruleFlags) error {
	if format == "table" || format == "wide" {
		return export.Table(a.out, a.style(format), a.sameFlags()...)
	}
	a.noteFailures(export.Fleet)
	switch format {
	case "sarif":
		return export.SARIF(a.out)
	case "junit":
		return export.JUnit(a.out, flags.threshold())
	case "prometheus":
		return export.Prometheus(a.out)
	case "html":
		return export.HTML(a.out)
	default:
		return report.Document(a.out, format, export.Fleet)
	}
}

// noteFailures explains exit code 1 where standard output goes to a program.
func (a *app) noteFailures(fleet *report.Fleet) {
	for _, cluster := range fleet.Clusters {
		if cluster.Error != "" {
			a.note("error: %s: %s", cluster.Name, cluster.Error)
		}
	}
}
