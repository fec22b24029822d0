//go:build e2e

package fakekube

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"syscall"
	"time"

	"github.com/gorilla/websocket"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/nodemend/nodemend/test/fakenode"
)

// ShellPod is the one pod whose programs really run, on this machine. Those of an agent's pod never
// do, and those of any other go to the fake node that is [Inside] its host.
const ShellPod = "slurm-login-shell"

// startKubelet serves the exec requests that the API server passes on, for every host.
func (c *Cluster) startKubelet() (port int) {
	mux := http.NewServeMux()
	mux.HandleFunc("/exec/{namespace}/{pod}/{container}", c.exec)
	server := httptest.NewTLSServer(mux)
	c.t.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

// stream writes to one of an exec's numbered streams.
type stream struct {
	number   byte
	messages chan<- []byte
}

func (s stream) Write(data []byte) (int, error) {
	s.messages <- append([]byte{s.number}, data...)
	return len(data), nil
}

func (c *Cluster) exec(w http.ResponseWriter, r *http.Request) {
	pod, err := c.server.Admin.Of("pods", r.PathValue("namespace")).Get(r.Context(), r.PathValue("pod"), metav1.GetOptions{})
	if err != nil || r.PathValue("container") == "logfile" {
		http.Error(w, "no such container", http.StatusNotFound)
		return
	}
	conn, err := (&websocket.Upgrader{Subprotocols: []string{"v4.channel.k8s.io"}}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	argv, host := r.URL.Query()["command"], field(pod, "spec", "nodeName")
	messages := make(chan []byte)
	go func() {
		defer close(messages)
		stdout, stderr, status := stream{1, messages}, stream{2, messages}, `{"status": "Success"}`
		if r.PathValue("container") == "agent" {
			c.execInAgent(host, argv, stdout)
		} else if err := c.execInPod(pod.GetName(), host, argv, stdout, stderr); err != nil {
			status = fmt.Sprintf(`{"status": "Failure", "message": %q}`, err)
		}
		fmt.Fprint(stream{3, messages}, status)
	}()
	for message := range messages {
		_ = conn.WriteMessage(websocket.BinaryMessage, message) // the client may have heard enough
	}
}

func (c *Cluster) execInPod(pod, host string, argv []string, stdout, stderr stream) error {
	if pod != ShellPod {
		argv = append(c.Hardware.SSH(), Inside(host), fakenode.JoinWords(argv))
	}
	cmd := exec.Command(argv[0], argv[1:]...)
	cmd.Stdout, cmd.Stderr = stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	cmd.WaitDelay = time.Minute
	return cmd.Run()
}

// execInAgent knows one command.
func (c *Cluster) execInAgent(host string, argv []string, stdout stream) {
	const mark, program = 4, 7 // in sh -c SCRIPT NAME MARK LIMIT USER PROGRAM...
	if len(argv) <= program || !slices.Equal(argv[program:], []string{"nsenter", "-t", "1", "-a", "reboot"}) {
		c.t.Errorf("fakekube: %q was run in the agent's pod on %s", argv, host)
		return
	}
	c.mu.Lock()
	c.rebooting[host] = true
	c.mu.Unlock()
	fmt.Fprintf(stdout, "%s\n\n%[1]s exit 0\n", argv[mark])
}
