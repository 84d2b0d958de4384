// Package reports holds the record of a run and everything made from it.
//
// A run is a sequence of [Event] values, appended to a [Journal] as they
// happen. [Result.Apply] folds them into a [Result], and every report is
// rendered from that alone, so a run that was killed can still be reported.
package reports
