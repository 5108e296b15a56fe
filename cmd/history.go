package cmd

import "github.com/spf13/cobra"

// historyCommand is already listed in root.go, so writing it needs no edit there.
func (a *app) historyCommand() *cobra.Command { return &cobra.Command{Use: "history", Hidden: true} }
