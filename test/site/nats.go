//go:build bench || e2e

package site

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/nodemend/nodemend/test/lab"
)

// NATSCluster is three nats-server processes, set up by deploy/nats.
type NATSCluster struct {
	t       testing.TB
	dir     string
	program string
	urls    []string
	servers map[string]*Process
}

// StartNATSCluster builds the nats-server of go.mod, and waits until the three have a leader.
func StartNATSCluster(t testing.TB) *NATSCluster {
	t.Helper()
	c := &NATSCluster{t: t, dir: filepath.Join(t.TempDir(), "nats"), program: filepath.Join(t.TempDir(), "nats-server"), servers: map[string]*Process{}}
	prepare := exec.Command("../../deploy/nats/prepare", c.dir)
	prepare.Env = append(os.Environ(), "NATS_CONFIG_DIR=.", "NATS_STORE_DIR=store")
	first := lab.ClaimPorts(t, 6)
	for i := range 3 {
		address := fmt.Sprint("127.0.0.1:", first+2*i)
		prepare.Args = append(prepare.Args, address)
		c.urls = append(c.urls, "tls://"+address)
	}
	build := exec.Command("go", "build", "-trimpath", "-o", c.program, "github.com/nats-io/nats-server/v2")
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	for _, cmd := range []*exec.Cmd{prepare, build} {
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", cmd, err, out)
		}
	}
	for i := range 3 {
		c.Start(fmt.Sprint("nats-", i+1))
	}
	Eventually(t, "the NATS servers have a leader", func() bool {
		for name, server := range c.servers {
			if !server.Running() {
				t.Fatalf("%s did not start", name)
			}
			if strings.Contains(server.Log(), "metadata leader") {
				return true
			}
		}
		return false
	})
	return c
}

// Start starts a server, or starts it again.
func (c *NATSCluster) Start(name string) {
	c.t.Helper()
	cmd := exec.Command(c.program, "-c", "nats-server.conf")
	cmd.Dir = filepath.Join(c.dir, name)
	c.servers[name] = spawn(c.t, cmd)
}

// Kill is kill -9.
func (c *NATSCluster) Kill(name string) { c.servers[name].Kill() }

// Use configures a nodemend as deploy/nats/prepare says to.
func (c *NATSCluster) Use(n *Nodemend) {
	c.t.Helper()
	must(c.t, os.CopyFS(n.Dir, os.DirFS(filepath.Join(c.dir, "nodemend"))))
	n.Configure(c.read("nats.yaml"))
}

func (c *NATSCluster) read(name string) string {
	c.t.Helper()
	data, err := os.ReadFile(filepath.Join(c.dir, name))
	must(c.t, err)
	return strings.TrimSpace(string(data))
}

// Connect logs in as nodemend, reader or publisher.
func (c *NATSCluster) Connect(user string, options ...nats.Option) *nats.Conn {
	c.t.Helper()
	file := user + ".password"
	if user == "nodemend" {
		file = "nodemend/nats.password"
	}
	conn, err := nats.Connect(strings.Join(c.urls, ","), append(options,
		nats.UserInfo(user, c.read(file)), nats.RootCAs(filepath.Join(c.dir, "ca.pem")), nats.CustomInboxPrefix(nats.InboxPrefix+user))...)
	must(c.t, err)
	c.t.Cleanup(conn.Close)
	return conn
}

// Leader waits until a stream has three replicas that are current, and names the server that leads them.
func (c *NATSCluster) Leader(stream string) (name string) {
	c.t.Helper()
	js, err := jetstream.New(c.Connect("nodemend"))
	must(c.t, err)
	Eventually(c.t, "the replicas of "+stream+" are current", func() bool {
		found, err := js.Stream(c.t.Context(), stream)
		if err != nil {
			return false
		}
		cluster := found.CachedInfo().Cluster
		name = cluster.Leader
		return name != "" && len(cluster.Replicas) == 2 && !slices.ContainsFunc(cluster.Replicas, func(p *jetstream.PeerInfo) bool { return !p.Current })
	})
	return name
}
