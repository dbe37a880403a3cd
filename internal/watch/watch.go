// Package watch hears of changes in folders. The kernel queues each before the
// call that made it returns, so none is late, and no goroutine is needed.
package watch
