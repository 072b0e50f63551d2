package watch

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/cli/internal/pipeline"
	"github.com/kubectl-openstack/kubectl-openstack/pkg/report"
)

// view is a copy of all that the handlers show, taken at one moment.
type view struct {
	version            string
	clusters           []status
	notices            []string
	reloadErr, listErr error
	cycles             int
}

func (w *Watcher) view() view {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	v := view{version: w.options.Version, reloadErr: w.reloadErr, listErr: w.listErr, cycles: w.cycles}
	for _, err := range []error{w.reloadErr, w.listErr} {
		if err != nil {
			v.notices = append(v.notices, err.Error())
		}
	}
	for _, c := range w.sorted() {
		if pipeline.IsDuplicate(c.status.err) {
			v.notices = append(v.notices, c.name+" is left out: "+c.status.err.Error()+".")
		} else {
			v.clusters = append(v.clusters, c.status)
		}
	}
	return v
}

var errNotChecked = ownErrorf("the first check has not ended yet")

// single is the report of the one cluster, if there is a report.
func (v view) single() (report.Export, bool) {
	if len(v.clusters) == 0 || v.clusters[0].report == nil {
		return report.Export{}, false
	}
	document := *v.clusters[0].report
	document.Notices = append(slices.Clone(document.Notices), v.notices...)
	return report.Export{Report: &document, Rules: v.clusters[0].rules, Version: v.version, Name: v.clusters[0].name}, true
}

func (v view) fleet() report.FleetExport {
	export, entries := report.FleetExport{Version: v.version}, []report.FleetCluster{}
	for _, s := range v.clusters {
		entry := report.FleetCluster{Name: s.name, Exit: int(s.verdict), Report: s.report}
		if s.err != nil || s.report == nil {
			entry.Exit, entry.Error = int(pipeline.Failed), cmp.Or(s.err, errNotChecked).Error()
		} else {
			export.Rules = s.rules
		}
		if export.Rules == nil {
			export.Rules = s.rules
		}
		entries = append(entries, entry)
	}
	export.Fleet = report.NewFleet(entries, v.notices...)
	return export
}

// problem says why there is no current report. A shard that has no clusters has no problem.
func (v view) problem() error {
	if slices.ContainsFunc(v.clusters, func(s status) bool { return s.report != nil && s.err == nil }) {
		return nil
	}
	if len(v.clusters) > 0 {
		return cmp.Or(v.clusters[0].err, errNotChecked)
	}
	if v.cycles == 0 {
		return errNotChecked
	}
	return v.listErr
}

// Handler serves the metrics, the probes and the reports. It takes only GET, and no request makes it ask an API.
func (w *Watcher) Handler() http.Handler {
	mux := http.NewServeMux()
	serve := func(pattern, contentType string, write func(io.Writer, view) error) {
		mux.HandleFunc(pattern, func(response http.ResponseWriter, _ *http.Request) {
			var body bytes.Buffer
			response.Header().Set("Cache-Control", "no-store")
			if err := write(&body, w.view()); err != nil {
				http.Error(response, report.Escape(err.Error()), http.StatusServiceUnavailable)
				return
			}
			response.Header().Set("Content-Type", contentType)
			_, _ = body.WriteTo(response)
		})
	}
	ok := func(out io.Writer, _ view) error { _, err := io.WriteString(out, "ok\n"); return err }
	mux.Handle("GET /metrics", promhttp.HandlerFor(w.gatherer(), promhttp.HandlerOpts{}))
	serve("GET /healthz", "text/plain", ok)
	serve("GET /readyz", "text/plain", func(out io.Writer, v view) error {
		if err := v.problem(); err != nil {
			return errors.New(ownWords(err))
		}
		return ok(out, v)
	})
	if w.options.HideReports {
		refuse := func(response http.ResponseWriter, _ *http.Request) {
			http.Error(response, "Reports are served off loopback only with --serve-reports, because there is no login.", http.StatusForbidden)
		}
		mux.HandleFunc("GET /report.json", refuse)
		mux.HandleFunc("GET /{$}", refuse)
		return mux
	}
	serve("GET /report.json", "application/json", w.writeJSON)
	serve("GET /{$}", "text/html; charset=utf-8", w.writeHTML)
	return mux
}

// OnlyForLoopback keeps a web page, whose name has been pointed at 127.0.0.1, from reading a server on loopback.
// Name is the host that the user gave to listen on.
func OnlyForLoopback(next http.Handler, name string) http.Handler {
	return http.HandlerFunc(func(response http.ResponseWriter, request *http.Request) {
		host := (&url.URL{Host: request.Host}).Hostname()
		if !net.ParseIP(host).IsLoopback() && !strings.EqualFold(host, "localhost") && !strings.EqualFold(host, name) {
			http.Error(response, "This server listens on loopback. Ask for it as localhost or 127.0.0.1.", http.StatusForbidden)
			return
		}
		next.ServeHTTP(response, request)
	})
}

func (w *Watcher) writeJSON(out io.Writer, v view) error {
	if w.options.Members != nil && (len(v.clusters) > 0 || v.problem() == nil) {
		return report.Document(out, "json", v.fleet().Fleet)
	}
	export, checked := v.single()
	if !checked {
		return v.problem()
	}
	return report.Document(out, "json", export.Report)
}

func (w *Watcher) writeHTML(out io.Writer, v view) (err error) {
	if w.options.Members != nil && (len(v.clusters) > 0 || v.problem() == nil) {
		export := v.fleet()
		for i, entry := range export.Clusters {
			if s := v.clusters[slices.IndexFunc(v.clusters, func(s status) bool { return s.name == entry.Name })]; s.report != nil {
				if export.Clusters[i].Topology, err = s.topology(); err != nil {
					return err
				}
			}
		}
		return export.HTML(out)
	}
	export, checked := v.single()
	if !checked {
		return v.problem()
	}
	topology, err := v.clusters[0].topology()
	if err != nil {
		return err
	}
	return export.HTML(out, topology)
}
