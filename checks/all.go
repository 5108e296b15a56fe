package checks

// All returns the eleven checks of the method, in the order of every report.
func All() []Checker {
	return []Checker{
		sourceRepository{},
		repositoryMatch{},
		provenance{},
		license{},
		maintenance{},
		scorecard{},
		packageName{},
		advisories{},
		hiddenInstructions{},
		destructiveTools{},
		handshake{},
	}
}
