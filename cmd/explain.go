package cmd

import "github.com/spf13/cobra"

// explainCommand is already listed in root.go, so writing it needs no edit there.
func (a *app) explainCommand() *cobra.Command { return &cobra.Command{Use: "explain", Hidden: true} }
