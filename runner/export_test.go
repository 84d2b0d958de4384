package runner

// LeastPending lets a test give a pending job up at once.
var LeastPending = &leastPending

// FirstAnswer lets a test give a silent dashboard up sooner.
var FirstAnswer = &firstAnswer
