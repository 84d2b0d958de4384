// Package runner plans a run and drives it: it chooses devices, has each suite
// supervised, judges the attempts, and is the only source of a run's events.
//
// A program that calls [Run] is started again as its own supervisor, so its
// main function must begin with [ServeChild].
package runner
