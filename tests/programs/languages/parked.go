// The main goroutine waits in two places, while another one sleeps on its behalf.
package main

import "time"

func answerLater() chan bool {
	answer := make(chan bool)
	go func() {
		time.Sleep(30 * time.Millisecond)
		answer <- true
	}()
	return answer
}

//go:noinline
func first() { <-answerLater() }

//go:noinline
func second() { <-answerLater() }

func main() {
	for round := 0; round < 3; round++ {
		first()
		second()
	}
}
