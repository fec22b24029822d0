package cli

import (
	"errors"
	"io"
	"os"
	"slices"

	"github.com/mattn/go-isatty"
	"github.com/spf13/cobra"

	"github.com/nodemend/nodemend/internal/cli/render"
	"github.com/nodemend/nodemend/internal/lib/text"
)

const colourFlag = "color"

var colourChoices = []string{"auto", "always", "never"}

type colourChoice string

func (c *colourChoice) String() string { return string(*c) }

func (*colourChoice) Type() string { return "when" }

func (c *colourChoice) Set(value string) error {
	if !slices.Contains(colourChoices, value) {
		return errors.New("want auto, always or never")
	}
	*c = colourChoice(value)
	return nil
}

func addColourFlag(root *cobra.Command) {
	root.PersistentFlags().Var(new(colourChoice("auto")), colourFlag, "always, never, or auto: on a terminal, unless NO_COLOR is set")
	completeFlag(root, colourFlag, cobra.FixedCompletions(colourChoices, cobra.ShellCompDirectiveNoFileComp))
}

// unescaped returns the writer behind a command's output, which lets a terminal's control codes through.
func unescaped(w io.Writer) io.Writer {
	if escaper, escapes := w.(*text.Escaper); escapes {
		return escaper.Unwrap()
	}
	return w
}

func isTerminal(w io.Writer) bool {
	file, isFile := unescaped(w).(*os.File)
	return isFile && isatty.IsTerminal(file.Fd())
}

func wantsColour(cmd *cobra.Command, w io.Writer) bool {
	if choice := cmd.Flag(colourFlag).Value.String(); choice != "auto" {
		return choice == "always"
	}
	return isTerminal(w) && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// forPeople is standard output, for lines that may be coloured.
func forPeople(cmd *cobra.Command) io.Writer {
	if wantsColour(cmd, cmd.OutOrStdout()) {
		return render.Coloured(cmd.OutOrStdout())
	}
	return cmd.OutOrStdout()
}
