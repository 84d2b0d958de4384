package main

import (
	"os"
	"os/signal"
	"syscall"
)

// catchSignals returns the signals that stop a run.
func catchSignals() <-chan os.Signal {
	// A closed console must not end the run. Catching, unlike ignoring, is not inherited by the suites.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	stops := make(chan os.Signal, 2)
	signal.Notify(stops, syscall.SIGINT, syscall.SIGTERM, syscall.SIGQUIT, syscall.SIGABRT)
	if !signal.Ignored(syscall.SIGHUP) { // as nohup asks
		signal.Notify(stops, syscall.SIGHUP)
	}
	return stops
}
