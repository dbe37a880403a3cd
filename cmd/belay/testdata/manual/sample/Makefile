.PHONY: test lint
test:
	grep -q hello greeting.txt
lint:
	test -s greeting.txt
