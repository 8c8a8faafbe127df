package main

func Example() {
	main()
	// Unordered output:
	// {"title":"Tea at Home","price":18.75}
	// {"title":"Atlas of Rivers","price":1560}
}
