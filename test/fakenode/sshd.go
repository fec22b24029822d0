package fakenode

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

const sshdProgram = "/usr/sbin/sshd"

// StartSSHD starts a real sshd on loopback, for as long as the test lasts, and returns the ssh
// command that reaches every node through it. The forced command is the fake, so no remote command
// is ever run. It needs openssh-server and openssh-client.
func (c *Cluster) StartSSHD() []string {
	c.t.Helper()
	dir := c.t.TempDir()
	hostKey, userKey := filepath.Join(dir, "host"), filepath.Join(dir, "user")
	for _, key := range []string{hostKey, userKey} {
		if out, err := exec.Command("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key).CombinedOutput(); err != nil {
			c.t.Fatalf("fakenode: ssh-keygen: %v: %s", err, out)
		}
	}
	if os.Geteuid() == 0 {
		c.must(os.MkdirAll("/run/sshd", 0o755)) // as root, sshd does not start without it
	}
	port := c.freePort()
	serverConfig := filepath.Join(dir, "sshd_config")
	c.must(os.WriteFile(serverConfig, fmt.Appendf(nil, serverTemplate, port, hostKey, userKey+".pub", nodeVariable, JoinWords(c.SSH())), 0o600))
	c.startServer(serverConfig)

	public, err := os.ReadFile(hostKey + ".pub")
	c.must(err)
	known, clientConfig := filepath.Join(dir, "known"), filepath.Join(dir, "ssh_config")
	c.must(os.WriteFile(known, append([]byte("fakenode "), public...), 0o600))
	c.must(os.WriteFile(clientConfig, fmt.Appendf(nil, clientTemplate, port, userKey, known, nodeVariable), 0o600))
	// The name is exported and sent, because SetEnv takes no %n in most releases of OpenSSH.
	return []string{"sh", "-c", fmt.Sprintf(`export %s="$1"; exec ssh -F "$0" "$@"`, nodeVariable), clientConfig}
}

// Both sides name the cheap key exchange: the default one takes most of a call's time. With no
// HOME, the login shell reads no .bashrc, which can take as long again.
const serverTemplate = `ListenAddress 127.0.0.1:%d
HostKey "%s"
AuthorizedKeysFile "%s"
AuthenticationMethods publickey
KexAlgorithms curve25519-sha256
PidFile none
StrictModes no
UsePAM no
DisableForwarding yes
PermitTTY no
PermitUserRC no
MaxStartups 200
SetEnv HOME=/nonexistent
AcceptEnv %s
ForceCommand exec %s
`

const clientTemplate = `HostName 127.0.0.1
Port %d
IdentityFile "%s"
IdentitiesOnly yes
IdentityAgent none
KexAlgorithms curve25519-sha256
BatchMode yes
HostKeyAlias fakenode
UserKnownHostsFile "%s"
SendEnv %s
`

func (c *Cluster) freePort() int {
	c.t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	c.must(err)
	defer listener.Close()
	return int(listener.Addr().(*net.TCPAddr).AddrPort().Port())
}

// startServer returns once sshd says that it listens.
func (c *Cluster) startServer(config string) {
	c.t.Helper()
	cmd := exec.Command(sshdProgram, "-D", "-e", "-f", config)
	log, err := cmd.StderrPipe()
	c.must(err)
	c.must(cmd.Start())
	c.t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var said []string
	for lines := bufio.NewScanner(log); lines.Scan(); said = append(said, lines.Text()) {
		if strings.HasPrefix(lines.Text(), "Server listening") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	c.t.Fatalf("fakenode: sshd did not start: %s", strings.Join(said, "\n"))
}
