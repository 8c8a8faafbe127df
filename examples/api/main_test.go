package main

func Example() {
	main()
	// Unordered output:
	// {"sku":"B-1","title":"Tea at Home","stock":{"count":10}}
	// {"sku":"B-2","title":"Atlas of Rivers","stock":{"count":20}}
	// {"sku":"B-3","title":"Spring Catalogue","stock":{"count":30}}
}
