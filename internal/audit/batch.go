package audit

import (
	"context"
	"iter"
	"sync"

	"github.com/mcpassay/mcpassay/internal/limits"
	"github.com/mcpassay/mcpassay/report"
)

// Each audits the jobs concurrently, and passes their reports to emit in the
// jobs' order. Only a bounded number wait at a time, so memory stays flat however
// long the list. It stops at emit's first error, or when ctx ends.
func (a *Auditor) Each(ctx context.Context, jobs iter.Seq[Job], emit func(*report.Report) error) error {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	defer running.Wait()
	defer cancel()

	inOrder := make(chan chan *report.Report, limits.PendingReports)
	running.Go(func() {
		defer close(inOrder)
		workers := make(chan struct{}, limits.Targets)
		for job := range jobs {
			result := make(chan *report.Report, 1)
			if !send(ctx, workers, struct{}{}) || !send(ctx, inOrder, result) {
				return
			}
			running.Go(func() {
				result <- a.Audit(ctx, job).Report
				<-workers
			})
		}
	})

	for result := range inOrder {
		r := <-result
		if ctx.Err() != nil { // what was cut short is no result
			break
		}
		if err := emit(r); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func send[T any](ctx context.Context, channel chan<- T, value T) bool {
	select {
	case channel <- value:
		return ctx.Err() == nil
	case <-ctx.Done():
		return false
	}
}
