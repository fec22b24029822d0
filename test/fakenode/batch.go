package fakenode

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
)

const batchScript = "nodemend-batch"

// splitBatch gives the arguments of each program in a batch. Those of the batch are the script that runs
// one program, and then for each a count and that many arguments.
func splitBatch(args []string) (programs [][]string, _ error) {
	for args = args[1:]; len(args) > 0; {
		count, err := strconv.Atoi(args[0])
		if err != nil || count < 4 || count >= len(args) {
			return nil, fmt.Errorf("a batch has the count %q", args[0])
		}
		programs = append(programs, args[1:count+1])
		args = args[count+1:]
	}
	return programs, nil
}

// answerBatch imitates the script that runs several programs over one connection.
func (n *Node) answerBatch(batch request, args []string, opts Options) Reply {
	programs, err := splitBatch(args)
	if err != nil {
		return failure(exitSyntax, "fakenode: %v", err)
	}
	all := Reply{Stdout: batch.mark + "\n"}
	for _, p := range programs {
		reply := n.answer(request{mark: p[0], root: p[2] == "root", argv: p[3:], dir: batch.dir}, opts)
		all.Stdout += reply.Stdout
		all.Stderr += p[0] + "\n" + reply.Stderr
		all.Exit = reply.Exit
		if all.Exit != 0 {
			return all
		}
	}
	all.Stdout += fmt.Sprintf("\n%s exit 0\n", batch.mark)
	return all
}

// Unbatched gives remote commands with each batch replaced by a command for each of its programs.
func Unbatched(t testing.TB, commands []string) (apart []string) {
	t.Helper()
	for _, command := range commands {
		req, err := parseRequest(command)
		if err != nil {
			t.Fatal(err)
		}
		args, batched := scriptArgs(req.argv, batchScript)
		if !batched {
			apart = append(apart, command)
			continue
		}
		programs, err := splitBatch(args)
		if err != nil {
			t.Fatal(err)
		}
		for _, p := range programs {
			apart = append(apart, JoinWords(slices.Concat([]string{"sh", "-c", args[0], "nodemend-run"}, p)))
		}
	}
	return apart
}
