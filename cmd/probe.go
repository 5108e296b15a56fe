package cmd

import "github.com/spf13/cobra"

// probeCommand is already listed in root.go, so writing it needs no edit there.
func (a *app) probeCommand() *cobra.Command { return &cobra.Command{Use: "probe", Hidden: true} }
