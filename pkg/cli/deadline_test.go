package cli

import (
	"io"
	"strings"
	"testing"
)

func TestTheTimeoutEndsACommandThatWaitsForItsInput(t *testing.T) {
	silent, writer := io.Pipe()
	t.Cleanup(func() { _ = writer.Close() })
	var stderr strings.Builder
	code := Main([]string{"kubectl-openstack", "check", "--snapshot", "-", "--timeout", "1ms"}, silent, io.Discard, &stderr)
	if code != 1 || stderr.String() != "error: gave up after 1ms; raise --timeout\n" {
		t.Errorf("exit %d: %s", code, &stderr)
	}
}
