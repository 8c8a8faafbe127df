package plainjson

import "testing"

func TestARoundTripChangesNothing(t *testing.T) {
	const text = `{"id":12345678901234567890,"name":"<a> & b","price":1.50}`
	var value any
	if err := Decode([]byte(text), &value); err != nil {
		t.Fatal(err)
	}
	if got, err := Append([]byte("x"), value); string(got) != "x"+text || err != nil {
		t.Errorf("got %s, %v", got, err)
	}
}
