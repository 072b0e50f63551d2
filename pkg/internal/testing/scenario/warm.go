package scenario

import (
	"bytes"
	"fmt"
	"io"
	"log"
	"net"
	"net/rpc"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"testing"

	"k8s.io/client-go/tools/clientcmd"
)

// Most of a short run of the binary goes to compiling the policies. A warm process is a copy of the test binary that
// runs one command line after another through the same cli.Main, and so compiles them once.
// The lab's scenarios, `exec`, World.Command and everything under SCENARIO_COLD=1 still start the real binary.
const (
	serveArgument = "-serve-commands"
	relayArgument = "-relay-command"
)

// Program is cli.Main.
type Program func(args []string, in io.Reader, out, errOut io.Writer) int

// Main is the TestMain of a package whose runs of the plugin may use warm processes.
func Main(m *testing.M, program Program) {
	debug.SetGCPercent(400)
	switch arguments := os.Args[1:]; {
	case slices.Index(arguments, serveArgument) == 0:
		log.Fatal(serve(arguments[1], program))
	case slices.Index(arguments, relayArgument) == 0:
		os.Exit(relay(arguments[1], arguments[2:]))
	}
	dir, err := os.MkdirTemp("", "warm")
	if err != nil {
		log.Fatal(err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	if os.Getenv("SCENARIO_COLD") == "" {
		warm.dir = dir
	}
	m.Run()
}

// Invocation is one run of the plugin.
type Invocation struct {
	Args, Env []string
	Dir       string
	Stdin     []byte
}

// isCold reports whether the run sets a variable that Go reads only once in a process.
func (i Invocation) isCold() bool {
	return slices.ContainsFunc(i.Env, func(setting string) bool {
		name, _, _ := strings.Cut(strings.ToUpper(setting), "=")
		return strings.HasSuffix(name, "_PROXY") || strings.HasPrefix(name, "SSL_CERT_") || slices.Contains([]string{"TZ", "GOMAXPROCS", "GOGC", "GOMEMLIMIT"}, name)
	})
}

// Run is what a warm process serves.
func (p Program) Run(invocation Invocation, result *Result) error {
	os.Clearenv()
	for _, setting := range invocation.Env {
		// testscript defines some variables that no process can have.
		name, value, _ := strings.Cut(setting, "=")
		_ = os.Setenv(name, value)
	}
	clientcmd.RecommendedHomeFile = filepath.Join(os.Getenv("HOME"), clientcmd.RecommendedHomeDir, clientcmd.RecommendedFileName)
	if err := os.Chdir(invocation.Dir); err != nil {
		return err
	}
	var stdout, stderr bytes.Buffer
	code := p(append([]string{"kubectl-openstack"}, invocation.Args...), bytes.NewReader(invocation.Stdin), &stdout, &stderr)
	*result = Result{code, stdout.String(), stderr.String()}
	return nil
}

// serve ends when the test binary does, which closes standard input.
func serve(socket string, program Program) error {
	listener, err := net.Listen("unix", socket)
	if err != nil {
		return err
	}
	if err := rpc.Register(program); err != nil {
		return err
	}
	go rpc.Accept(listener)
	fmt.Println("ready")
	_, _ = io.Copy(io.Discard, os.Stdin)
	os.Exit(0)
	return nil
}

func callWarm(socket string, invocation Invocation) (result Result, err error) {
	client, err := rpc.Dial("unix", socket)
	if err != nil {
		return result, err
	}
	defer func() { _ = client.Close() }()
	err = client.Call("Program.Run", invocation, &result)
	return result, err
}

// relay stands in for the binary in a script, which gives its environment and standard input only to a process.
func relay(socket string, args []string) int {
	dir, _ := os.Getwd()
	invocation := Invocation{Args: args, Env: os.Environ(), Dir: dir}
	if invocation.isCold() {
		command := exec.Command("kubectl-openstack", args...)
		command.Stdin, command.Stdout, command.Stderr = os.Stdin, os.Stdout, os.Stderr
		_ = command.Run()
		return command.ProcessState.ExitCode()
	}
	invocation.Stdin, _ = io.ReadAll(os.Stdin)
	result, err := callWarm(socket, invocation)
	if err != nil {
		log.Printf("the warm process failed: %v; try SCENARIO_COLD=1", err)
		return 70
	}
	fmt.Print(result.Stdout)
	fmt.Fprint(os.Stderr, result.Stderr)
	return result.Code
}

// warmPool starts a process whenever all the others are busy.
type warmPool struct {
	// dir holds the sockets. It is empty if the pool is off.
	dir   string
	mutex sync.Mutex
	idle  []string
	// inputs keeps each process's standard input open.
	inputs []io.Closer
}

var warm warmPool

// with lends the socket of an idle process.
func (p *warmPool) with(use func(socket string) error) error {
	socket, err := p.take()
	if err != nil {
		return err
	}
	err = use(socket)
	// A process that crashed is not used again.
	if connection, dialErr := net.Dial("unix", socket); dialErr == nil {
		_ = connection.Close()
		p.mutex.Lock()
		defer p.mutex.Unlock()
		p.idle = append(p.idle, socket)
	}
	return err
}

func (p *warmPool) take() (string, error) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if last := len(p.idle) - 1; last >= 0 {
		socket := p.idle[last]
		p.idle = p.idle[:last]
		return socket, nil
	}
	socket := filepath.Join(p.dir, fmt.Sprint(len(p.inputs)))
	command := exec.Command(testBinary(), serveArgument, socket)
	command.Env, command.Stderr = []string{"HOME=" + p.dir}, os.Stderr
	input, err := command.StdinPipe()
	if err != nil {
		return "", err
	}
	p.inputs = append(p.inputs, input)
	output, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err == nil {
		_, err = fmt.Fscanln(output, new(string))
	}
	return socket, err
}

var testBinary = sync.OnceValue(func() string {
	path, err := os.Executable()
	if err != nil {
		log.Fatal(err)
	}
	return path
})

// Exec is TestScript.Exec, with a warm process in place of the binary where there is one.
func (s *script) Exec(program string, args ...string) error {
	if program != "kubectl-openstack" || warm.dir == "" || s.World != nil && s.lab != nil {
		return s.TestScript.Exec(program, args...)
	}
	return warm.with(func(socket string) error {
		return s.TestScript.Exec(testBinary(), slices.Concat([]string{relayArgument, socket}, args)...)
	})
}
