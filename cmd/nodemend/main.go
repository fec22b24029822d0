// Command nodemend is the server and its command line.
package main

import (
	"os"

	"github.com/nodemend/nodemend/internal/cli"
)

func main() { os.Exit(cli.Main()) }
