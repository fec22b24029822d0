package fakenode

import (
	"maps"
	"path"
	"slices"
)

// Run answers one program within the test's own process, where a process for each would cost too much.
// The peers are the other nodes of an NCCL run.
func (n *Node) Run(argv []string, root bool, peers ...Node) (reply Reply, installed bool) {
	if slices.Contains(n.Missing, argv[0]) {
		return Reply{}, false
	}
	hosts := mpiHosts(argv)
	peers = slices.DeleteFunc(slices.Clone(peers), func(peer Node) bool { return peer.Name == n.Name || !slices.Contains(hosts, peer.Name) })
	return n.imitate(request{root: root, argv: argv, peers: peers}, Options{})
}

// Read gives the files that match the patterns, within the test's own process.
func (n *Node) Read(patterns ...string) map[string]string {
	files := n.files()
	maps.DeleteFunc(files, func(name, _ string) bool {
		return !slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, name)
			return matches
		})
	})
	return files
}
