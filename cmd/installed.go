package cmd

import "github.com/spf13/cobra"

// installedCommand is already listed in root.go, so writing it needs no edit there.
func (a *app) installedCommand() *cobra.Command { return &cobra.Command{Use: "installed", Hidden: true} }
