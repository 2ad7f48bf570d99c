.PHONY: demo

demo: build ## Join a shop's orders, payments and customers (no Redis, no Docker)
	@examples/shop/demo
