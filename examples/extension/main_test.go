package main

func Example() {
	main()
	// Output:
	// on finished: 2 scraped, 1 dropped
}
