// Two goroutines that spend most of their time holding one sync.Mutex.
package main

import (
	"os"
	"strconv"
	"sync"
	"time"
)

var book sync.Mutex

//go:noinline
func spend(length time.Duration) {
	for start := time.Now(); time.Since(start) < length; {
	}
}

//go:noinline
func post() {
	book.Lock()
	spend(3 * time.Millisecond)
	book.Unlock()
}

func main() {
	rounds, _ := strconv.Atoi(os.Args[1])
	var group sync.WaitGroup
	for i := 0; i < 2; i++ {
		group.Add(1)
		go func() {
			defer group.Done()
			for round := 0; round < rounds; round++ {
				post()
				spend(300 * time.Microsecond)
			}
		}()
	}
	group.Wait()
}
