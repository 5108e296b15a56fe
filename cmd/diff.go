package cmd

import "github.com/spf13/cobra"

// diffCommand is already listed in root.go, so writing it needs no edit there.
func (a *app) diffCommand() *cobra.Command { return &cobra.Command{Use: "diff", Hidden: true} }
