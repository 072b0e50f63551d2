package cli

import (
	"fmt"
	"io"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/textfile"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/snapshot"
)

func isDocument(format string) bool { return format == "json" || format == "yaml" }

func (a *app) style(format string) report.Style {
	style := report.StyleOf(a.out)
	style.Wide = format == "wide"
	return style
}

// print gives a program the document, and a person what forPeople writes.
func (a *app) print(format string, document any, forPeople func(io.Writer, report.Style) error) error {
	a.deadline.liftDefault()
	if isDocument(format) {
		return report.Document(a.out, format, document)
	}
	return forPeople(a.out, a.style(format))
}

// document is the result of a member that is alone, or else the list of all results.
func (o *outcomes[T]) document() any {
	if o.alone {
		return o.Clusters[0].Result
	}
	return struct {
		APIVersion string `json:"apiVersion"`
		Kind       string `json:"kind"`
		*outcomes[T]
	}{snapshot.APIVersion, "FleetResults", o}
}

// printPages is print for a command whose result is a page that names its cluster.
func (o *outcomes[T]) printPages(a *app, format string, page func(outcome[T], io.Writer, report.Style) error) error {
	defer o.noteLeftOut(a)
	return a.print(format, o.document(), func(out io.Writer, style report.Style) error {
		for i, one := range o.succeeded() {
			if i > 0 {
				_, _ = fmt.Fprintln(out)
			}
			if err := page(one, out, style); err != nil {
				return err
			}
		}
		return nil
	})
}

// save writes a snapshot or a plan to a file that --out names.
func save(what, path, format string, document any) error {
	if err := textfile.Write(path, func(out io.Writer) error { return report.Document(out, format, document) }); err != nil {
		return fmt.Errorf("cannot write the %s to %s: %w; give --out a file in a directory that you can write to", what, path, err)
	}
	return nil
}
