package main

import "testing"

func TestRecallOnTheCodingSetHolds(t *testing.T) {
	sets, err := codingSet()
	if err != nil {
		t.Fatal(err)
	}
	var got score
	if err := measure(t.Context(), sets[0], &got); err != nil {
		t.Fatal(err)
	}
	if got.at5*100 < got.asked*94 || got.briefed*100 < got.asked*88 || got.silent*100 < got.unrelated*90 {
		t.Error(got)
	}
}
