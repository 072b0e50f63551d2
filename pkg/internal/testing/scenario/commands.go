package scenario

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/itchyny/gojq"
	"sigs.k8s.io/yaml"

	"github.com/kubectl-openstack/kubectl-openstack/pkg/internal/testing/testcloud"
)

var scriptCommands = map[string]command{
	"exits":   {usage: "CODE,... PROGRAM [ARG...]", run: (*script).exits, offline: true},
	"fires":   {usage: "RULE...", run: (*script).fires, offline: true},
	"shows":   {usage: "FILE", run: (*script).shows, offline: true},
	"json":    {usage: "[-file=FILE] QUERY [WANT...]", run: (*script).json, offline: true, negatable: true},
	"capture": {usage: "[-file=FILE] VARIABLE QUERY", run: (*script).capture, offline: true},
	"render":  {usage: "FILE...", run: (*script).render, offline: true},

	"closed-port": {usage: "VARIABLE", run: (*script).closedPort, offline: true},

	"api":       {usage: "[-as=USER] [-status=CODE] [-header=NAME:VALUE] METHOD PATH [BODY]", run: (*script).api},
	"await":     {usage: "PATH QUERY|gone [WANT...]", run: (*script).await},
	"create":    {usage: "KIND FIELD...", run: func(s *script, a []string) { s.print(s.Create(a[0], s.fields(a[1:]))) }},
	"update":    {usage: "KIND NAME FIELD...", run: (*script).update},
	"apply":     {usage: "CONTEXT FILE", run: func(s *script, a []string) { s.each(a[1], func(o object) { s.print(s.Apply(a[0], o)) }) }},
	"define":    {usage: "CONTEXT APIVERSION KIND PLURAL [cluster]", run: func(s *script, a []string) { s.DefineKind(a[0], a[1], a[2], a[3], len(a) == 4) }},
	"add-route": {usage: "ROUTER DESTINATION NEXTHOP", run: func(s *script, a []string) { s.AddRoute(a[0], a[1], a[2]) }},
	"rm-route":  {usage: "ROUTER DESTINATION", run: func(s *script, a []string) { s.RemoveRoute(a[0], a[1]) }},
	"add-pair":  {usage: "PORT ADDRESS", run: func(s *script, a []string) { s.AddPair(a[0], a[1]) }},
	"rm-pair":   {usage: "PORT ADDRESS", run: func(s *script, a []string) { s.RemovePair(a[0], a[1]) }},
	"add-group": {usage: "PORT GROUP", run: func(s *script, a []string) { s.AttachGroup(a[0], a[1]) }},
	"rm-group":  {usage: "PORT GROUP", run: func(s *script, a []string) { s.DetachGroup(a[0], a[1]) }},
	"add-rule":  {usage: "GROUP [FIELD...]", run: func(s *script, a []string) { s.print(s.AddRule(a[0], s.fields(a[1:]))) }},
	"rm-rule":   {usage: "GROUP FIELD...", run: func(s *script, a []string) { s.RemoveRules(a[0], s.fields(a[1:])) }},

	"no-writes": {run: (*script).noWrites},
	"requests":  {run: (*script).requests},
	"fault":     {usage: "[-times=N] KIND|off [PATTERN]", run: (*script).fault},
	"delivered": {usage: "[-protocol=P] [-port=N] [-via=ADDRESS] SENDER SOURCE DESTINATION [RECEIVER]", run: (*script).delivered, negatable: true},
	"page-size": {usage: "N", run: (*script).pageSize},

	"cloud": {usage: "OPTION...", run: (*script).cloud},
	"put":   {usage: "CONTEXT|PLURAL FILE", run: (*script).put},
	"edit":  {usage: "PLURAL NAME FIELD...", run: (*script).edit},
	"drop":  {usage: "PLURAL NAME", run: func(s *script, a []string) { s.Remove(a[0], a[1]) }},
}

func (s *script) exits(args []string) {
	for i, arg := range args {
		args[i] = s.expand(arg)
	}
	code, err := exitCode(s.Exec(args[1], args[2:]...))
	s.Check(err)
	s.expect(slices.Contains(strings.Split(args[0], ","), strconv.Itoa(code)), "exit code %d, want %s", code, args[0])
	// A Rego template prints this for a value that is missing, where any other expression would fail.
	s.expect(!strings.Contains(s.ReadFile("stdout"), "<undefined>"), "the output has <undefined> in it")
}

// shows wants the file's words in the last output. In the file, "..." stands for any text.
func (s *script) shows(args []string) {
	unwrapped := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	rest := unwrapped(s.ReadFile("stdout") + s.ReadFile("stderr"))
	for part := range strings.SplitSeq(s.ReadFile(args[0]), "...") {
		var found bool
		_, rest, found = strings.Cut(rest, unwrapped(part))
		s.expect(found, "the output lacks this, or has it in another place:\n%s", part)
	}
}

// fires wants a finding of each rule in the last output, which is a report or a plan in JSON.
func (s *script) fires(rules []string) {
	fired := s.query(s.ReadFile("stdout"), `[.. | objects | select(.fingerprint).rule, (.why | strings | capture("\\[(?<rule>\\S+)\\]$").rule)] | unique[]`)
	silent := slices.DeleteFunc(slices.Clone(rules), func(rule string) bool { return slices.Contains(fired, rule) })
	s.expect(len(silent) == 0, "%q did not fire; these did: %q", silent, fired)
}

// query runs jq on a JSON or YAML document. Strings come out bare, and other values as compact JSON.
func (s *script) query(document, query string) []string {
	parsed, err := gojq.Parse(s.expand(query))
	s.Check(err)
	code, err := gojq.Compile(parsed)
	s.Check(err)
	var input any
	if json.Unmarshal([]byte(document), &input) != nil {
		s.Check(yaml.Unmarshal([]byte(document), &input))
	}
	var results []string
	outputs := code.Run(input)
	for value, more := outputs.Next(); more; value, more = outputs.Next() {
		switch value := value.(type) {
		case error:
			s.Fatalf("%v", value)
		case string:
			results = append(results, value)
		default:
			compact, _ := gojq.Marshal(value)
			results = append(results, string(compact))
		}
	}
	return results
}

func (s *script) wanted(words []string) []string {
	if len(words) == 0 {
		return []string{"true"}
	}
	for i, word := range words {
		words[i] = s.expand(word)
	}
	return words
}

func (s *script) json(args []string) {
	given, args := options(args)
	got, want := s.query(s.ReadFile(cmp.Or(given["file"], "stdout")), args[0]), s.wanted(args[1:])
	s.expect(slices.Equal(got, want), "got %q, compared with %q", got, want)
}

func (s *script) capture(args []string) {
	given, args := options(args)
	got := s.query(s.ReadFile(cmp.Or(given["file"], "stdout")), args[1])
	s.expect(len(got) == 1 && got[0] != "null", "got %q, want one value", got)
	s.Setenv(args[0], got[0])
}

var variable = regexp.MustCompile(`\$\{\w+\}`)

// rendered is a file with ${VARIABLE} and {KIND:NAME} filled in.
func (s *script) rendered(file string) string {
	return s.expand(variable.ReplaceAllStringFunc(s.ReadFile(file), func(name string) string { return s.Getenv(name[2 : len(name)-1]) }))
}

func (s *script) render(files []string) {
	for _, file := range files {
		s.Check(os.WriteFile(s.MkAbs(file), []byte(s.rendered(file)), 0o600))
	}
}

func (s *script) each(file string, use func(object)) {
	for document := range strings.SplitSeq(s.rendered(file), "\n---\n") {
		var o object
		s.Check(yaml.Unmarshal([]byte(document), &o))
		use(o)
	}
}

// fields reads name=text and name:=JSON words, or @FILE.
func (s *script) fields(words []string) object {
	fields := object{}
	for _, word := range words {
		if file, isFile := strings.CutPrefix(word, "@"); isFile {
			s.each(file, func(o object) { maps.Copy(fields, o) })
			continue
		}
		name, text, _ := strings.Cut(s.expand(word), "=")
		var value any = text
		if strings.HasSuffix(name, ":") {
			s.Check(json.Unmarshal([]byte(text), &value))
		}
		fields[strings.TrimSuffix(name, ":")] = value
	}
	return fields
}

func (s *script) print(o object) { s.Check(json.NewEncoder(s.Stdout()).Encode(o)) }

func (s *script) api(args []string) {
	given, args := options(args)
	spec := testcloud.Spec{Method: args[0], Path: args[1], User: given["as"], Header: http.Header{}}
	if name, value, set := strings.Cut(given["header"], ":"); set {
		spec.Header.Set(name, value)
	}
	if len(args) > 2 {
		spec.Body = args[2]
		if strings.HasPrefix(args[2], "@") {
			spec.Body = s.fields(args[2:])
		}
	}
	response := s.Call(spec)
	_, _ = s.Stdout().Write(response.Raw)
	if want, exact := given["status"]; exact {
		s.expect(response.Status == s.number(want), "status %d, want %s", response.Status, want)
	} else {
		s.expect(response.Status < http.StatusMultipleChoices, "status %d", response.Status)
	}
}

func (s *script) await(args []string) {
	spec, want := testcloud.Spec{Method: http.MethodGet, Path: s.expand(args[0])}, s.wanted(args[2:])
	s.Await(strings.Join(args, " "), func() bool {
		response := s.Call(spec)
		if args[1] == "gone" {
			return response.Status == http.StatusNotFound
		}
		return slices.Equal(s.query(string(response.Raw), args[1]), want)
	})
}

func (s *script) update(args []string) { s.print(s.Update(args[0], args[1], s.fields(args[2:]))) }

func (s *script) noWrites([]string) {
	s.expect(len(s.Writes()) == 0, "writes were made: %v", s.Writes())
}

// requests prints the log, one request and its status a line, and empties it.
func (s *script) requests([]string) {
	out := s.Stdout()
	for _, request := range s.Requests() {
		fmt.Fprintln(out, request, request.Status)
	}
	s.ResetLog()
}

var faults = map[string]testcloud.Fault{
	"401": testcloud.ExpiredToken, "403": testcloud.Forbidden, "429": testcloud.Throttled, "500": testcloud.ServerError,
	"503": testcloud.Unavailable, "hang": testcloud.Hang, "lost": testcloud.LostReply, "short": testcloud.ShortPage,
}

func (s *script) fault(args []string) {
	given, args := options(args)
	if args[0] == "off" {
		s.Intercept(nil)
		return
	}
	s.expect(faults[args[0]] != nil && len(args) == 2, "want one of %v and a pattern", slices.Sorted(maps.Keys(faults)))
	s.Intercept(testcloud.On(s.expand(args[1]), s.number(cmp.Or(given["times"], "0")), faults[args[0]]))
}

func (s *script) delivered(args []string) {
	given, args := options(args)
	got := s.Trace(Flow{args[0], args[1], args[2], given["protocol"], s.number(cmp.Or(given["port"], "0")), given["via"]})[0]
	s.expect(got != "" && (len(args) == 3 || got == args[3]), "the packet reached %q", got)
}

func (s *script) pageSize(args []string) {
	if s.lab != nil {
		s.RestartLab("LAB_PAGE_SIZE="+args[0], "neutron", "nova", "octavia", "cinder")
		return
	}
	size := s.number(args[0])
	s.Configure(func(o *testcloud.Options) { o.PageSize = size })
}

// cloud starts afresh with testcloud.Options, given as fields.
func (s *script) cloud(args []string) {
	s.expect(s.lab == nil, "only scripts in fake/ can choose their cloud")
	fields := s.fields(args)
	if file, given := fields["Snapshot"].(string); given {
		fields["Snapshot"] = []byte(s.ReadFile(file))
	}
	var chosen testcloud.Options
	encoded, err := json.Marshal(fields)
	s.Check(err)
	s.Check(yaml.UnmarshalStrict(encoded, &chosen))
	s.use(Fake(s.t, chosen), s.Setenv)
}

func (s *script) put(args []string) {
	s.each(args[1], func(o object) {
		if isCluster(args[0]) {
			s.PutKubernetes(args[0], o)
		} else {
			s.Put(args[0], o)
		}
	})
}

func (s *script) edit(args []string) {
	fields := s.fields(args[2:])
	s.Edit(args[0], args[1], func(o object) { maps.Copy(o, fields) })
}

// closedPort sets a variable to a loopback HOST:PORT that was ours a moment ago, and on which nothing listens now.
func (s *script) closedPort(args []string) {
	listener, err := new(net.ListenConfig).Listen(s.t.Context(), "tcp", "127.0.0.1:0")
	s.Check(err)
	s.Setenv(args[0], listener.Addr().String())
	s.Check(listener.Close())
}
