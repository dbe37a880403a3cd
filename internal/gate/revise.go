package gate

import "slices"

// withoutVouched drops the questions that a rule would have answered, if a check vouches for the call.
func withoutVouched(findings []Finding) []Finding {
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Vouches }) {
		return findings
	}
	return slices.DeleteFunc(findings, func(f Finding) bool { return f.Verdict == Ask && len(f.Rules) > 0 })
}

// revision returns the finding that gives a call other arguments. What is forbidden cannot be reworded.
func revision(findings []Finding) *Finding {
	i := slices.IndexFunc(findings, func(f Finding) bool { return f.Arguments != nil })
	if i < 0 || slices.ContainsFunc(findings, func(f Finding) bool { return f.Verdict == Deny }) {
		return nil
	}
	return new(findings[i])
}
