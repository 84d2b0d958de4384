// Package reports holds the record of a run and everything made from it.
//
// A run is a sequence of [Event] values, which a [Recorder] appends to a
// journal as they happen. They fold into a [Result], and every report is
// rendered from that alone, so [ReadJournal] can report a run that was killed.
// [HistoryAround], [SummarizeRuns] and [DiffRuns] read the folders of past runs.
package reports
