// Package queue runs named jobs in the background. It has two bugs, for the
// walk-through in docs/flakes.md; fix.patch mends them.
package queue

type Queue struct {
	names map[string]bool
	jobs  chan func()
	quit  chan bool
}

func New() *Queue {
	q := &Queue{map[string]bool{}, make(chan func(), 8), make(chan bool)}
	go q.work()
	return q
}

func (q *Queue) work() {
	for {
		select {
		case job := <-q.jobs:
			job()
		case <-q.quit:
			return
		}
	}
}

func (q *Queue) Add(name string, job func()) {
	q.names[name] = true
	q.jobs <- job
}

// Close lets the jobs that were added finish.
func (q *Queue) Close() { close(q.quit) }

// Names lists the jobs in alphabetical order.
func (q *Queue) Names() (names []string) {
	for name := range q.names {
		names = append(names, name)
	}
	return names
}
