package runner

// LeastPending lets a test give a pending job up at once.
var LeastPending = &leastPending
