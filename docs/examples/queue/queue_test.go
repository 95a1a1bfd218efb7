package queue

import (
	"strings"
	"testing"
)

func TestNames(t *testing.T) {
	q := New()
	defer q.Close()
	q.Add("build", func() {})
	q.Add("test", func() {})
	if got := strings.Join(q.Names(), " "); got != "build test" {
		t.Errorf("got %q", got)
	}
}

func TestCloseFinishesJobs(t *testing.T) {
	q := New()
	done := make(chan bool)
	q.Add("last", func() { close(done) })
	q.Close()
	<-done
}
