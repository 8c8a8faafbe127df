package main

func Example() {
	main()
	// Unordered output:
	// {"text":"Tea at Home","source":"titles"}
	// {"text":"food","source":"tags"}
	// {"text":"drink","source":"tags"}
	// titles gave 1
	// tags gave 2
}
