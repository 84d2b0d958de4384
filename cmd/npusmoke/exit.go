package main

import (
	"fmt"

	"github.com/npusmoke/npusmoke/reports"
)

// exitError gives a command another exit code than that of bad usage. Without a cause, nothing is printed.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return fmt.Sprintf("exit %d", e.code)
	}
	return e.cause.Error()
}

// unfit keeps an error of the host, if there is one, from passing as bad usage.
func unfit(err error) error {
	if err == nil {
		return nil
	}
	return exitError{code: reports.ExitUnfit, cause: err}
}
