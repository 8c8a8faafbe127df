package main

func Example() {
	main()
	// Output:
	// batch 1: north has 3 books
	// batch 1: south has 3 books
	// batch 2: outlet has 3 books
}
