package cmd

import "github.com/spf13/cobra"

// recheckCommand is already listed in root.go, so writing it needs no edit there.
func (a *app) recheckCommand() *cobra.Command { return &cobra.Command{Use: "recheck", Hidden: true} }
