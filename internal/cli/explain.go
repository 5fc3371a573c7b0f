package cli

import "github.com/spf13/cobra"

func (a *app) explainCommands() []*cobra.Command { return nil }
