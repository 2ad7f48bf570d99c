.PHONY: ui-test screenshot alerts-test

PAGE_CHECK = $(MAVEN) --projects src/test --also-make -Dtest=PageCheck

ui-test: build ## Test the page at /ui in Chromium; needs chromium and chromedriver on PATH
	$(PAGE_CHECK) test

screenshot: build ## Take docs/ui.png anew, after two minutes of traffic
	$(PAGE_CHECK) -Dpage.screenshot="$(CURDIR)/docs/ui.png" -Dpage.seconds=120 test

alerts-test: ## Test the example alert rules with promtool
	"$$(scripts/tool promtool)" test rules examples/prometheus/alerts-test.yaml
